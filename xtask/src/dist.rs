//! The release archive: the binary, its manual pages, completions and docs.

use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::{build_utc, root, stdout_of, succeed, target_folder};

pub fn run() -> Result<()> {
    let utc = build_utc()?;
    let ask = |arguments: &[&str]| stdout_of(Command::new(&utc).args(arguments));
    let name = format!(
        "{}-{}-{}",
        ask(&["--version"])?.trim().replace(' ', "-"),
        std::env::consts::ARCH,
        std::env::consts::OS
    );
    let staging = tempfile::tempdir()?;
    let place = |path: &str| -> Result<_> {
        let path = staging.path().join(&name).join(path);
        path.parent().map(fs::create_dir_all).transpose()?;
        Ok(path)
    };

    fs::copy(&utc, place("bin/utc")?)?;
    fs::write(place("share/man/man1/utc.1")?, ask(&["man"])?)?;
    for command in ["update", "check", "tidy", "body", "hook", "shims"] {
        fs::write(place(&format!("share/man/man1/utc-{command}.1"))?, ask(&["man", command])?)?;
    }
    for (shell, path) in [
        ("bash", "bash-completion/completions/utc"),
        ("zsh", "zsh/site-functions/_utc"),
        ("fish", "fish/vendor_completions.d/utc.fish"),
    ] {
        fs::write(place(&format!("share/{path}"))?, ask(&["completions", shell])?)?;
    }
    let mut documents = ["README.md", "CHANGELOG.md", "LICENSE"].map(str::to_owned).to_vec();
    for page in fs::read_dir(root().join("docs"))? {
        documents.push(format!("docs/{}", page?.file_name().display()));
    }
    for document in documents {
        fs::copy(root().join(&document), place(&format!("share/doc/utc/{document}"))?)?;
    }

    let archive = target_folder().join(format!("dist/{name}.tar.gz"));
    fs::create_dir_all(target_folder().join("dist"))?;
    succeed(Command::new("tar").arg("-czf").arg(&archive).arg("-C").arg(staging.path()).arg(&name))?;
    println!("{}", archive.display());
    Ok(())
}
