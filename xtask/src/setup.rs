//! Finds LLVM 22, which the fixtures are generated with, and installs it on Debian.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::{stdout_of, succeed};

const PACKAGES: [&str; 6] = ["clang-22", "llvm-22", "llvm-22-tools", "mlir-22-tools", "git", "procps"];
const TOOLS: [&str; 10] =
    ["clang", "opt", "llc", "llvm-mc", "llvm-mca", "llvm-stress", "mlir-opt", "FileCheck", "split-file", "lit"];
const USUAL_FOLDERS: [&str; 3] =
    ["/usr/lib/llvm-22/bin", "/opt/homebrew/opt/llvm@22/bin", "/usr/local/opt/llvm@22/bin"];

fn is_complete(folder: &Path) -> bool {
    TOOLS.iter().all(|tool| folder.join(tool).is_file())
        && stdout_of(Command::new(folder.join("opt")).arg("--version")).is_ok_and(|text| text.contains("version 22."))
}

pub fn llvm_bin() -> Result<PathBuf> {
    if let Some(folder) = std::env::var_os("UTC_LLVM_BIN").map(PathBuf::from) {
        ensure!(is_complete(&folder), "UTC_LLVM_BIN must name LLVM 22, with {}", TOOLS.join(", "));
        return Ok(folder);
    }
    let path = std::env::var_os("PATH").unwrap_or_default();
    let find =
        || USUAL_FOLDERS.map(PathBuf::from).into_iter().chain(std::env::split_paths(&path)).find(|it| is_complete(it));
    if let Some(folder) = find() {
        return Ok(folder);
    }
    install()?;
    find().context("LLVM 22 is still not complete after installing it")
}

fn install() -> Result<()> {
    if !Path::new("/etc/debian_version").exists() {
        bail!(
            "LLVM 22 is missing. Install it with {} (Homebrew: `brew install llvm@22 lit`), \
             and set UTC_LLVM_BIN to a folder that holds them all",
            TOOLS.join(", ")
        );
    }
    eprintln!("LLVM 22 is missing. It comes in the packages {}.", PACKAGES.join(" "));
    if std::io::stdin().is_terminal() {
        eprint!("Install them with apt-get? [y/N] ");
        let mut answer = String::new();
        std::io::stdin().read_line(&mut answer)?;
        ensure!(answer.trim().to_lowercase().starts_with('y'), "nothing was installed");
    }
    let is_root = stdout_of(Command::new("id").arg("-u"))?.trim() == "0";
    for arguments in [&["update"][..], &[&["install", "--yes"][..], &PACKAGES].concat()] {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        succeed(command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get"]).args(arguments).stdout(std::io::stderr()))?;
    }
    Ok(())
}
