//! Links named as upstream's scripts, and the reading of those scripts' command lines.

use std::ffi::OsString;
use std::path::Path;

use crate::error::{Error, Result};
use crate::formats::Kind;
use crate::report::Status;

/// The scripts that are not of one kind, each with the command that does its work.
const OTHERS: [(&str, &[&str]); 3] = [
    ("update_any_test_checks.py", &["update", "--as-script", "--update-only"]),
    ("update_test_body.py", &["body", "--quiet", "--no-verify"]),
    ("update_test_prefix.py", &["tidy", "--prefixes-only"]),
];

/// The arguments of `utc` that mean what these do under the name in the first.
pub fn translated(arguments: Vec<OsString>) -> Vec<OsString> {
    let name = arguments.first().and_then(|program| Path::new(program).file_name()?.to_str()).unwrap_or_default();
    let kind = Kind::all().find(|kind| kind.script_name() == Some(name));
    let start = match (&kind, OTHERS.iter().find(|(script, _)| *script == name)) {
        (Some(kind), _) => vec!["update", "--as-script", "--kind", kind.about().name],
        (_, Some((_, command))) => command.to_vec(),
        _ => return arguments,
    };
    let mut in_script_folders = false;
    let rest = arguments[1..].iter().filter_map(|argument| {
        let text = argument.to_string_lossy();
        // There are no scripts to look for.
        in_script_folders = text == "--utc-dir" || (in_script_folders && !text.starts_with('-'));
        match &*text {
            _ if in_script_folders || text.starts_with("--utc-dir=") => None,
            "-w" => Some("--quiet".into()),
            "-Werror" => Some("--deny-warnings".into()),
            _ => Some(argument.clone()),
        }
    });
    let rest: Vec<OsString> = rest.collect();
    // The scripts never take the current folder for granted.
    let rest = if rest.is_empty() { vec!["--help".into()] } else { rest };
    ["utc"].into_iter().chain(start).map(OsString::from).chain(rest).collect()
}

pub fn create(folder: &Path) -> Result<Status> {
    let binary = std::env::current_exe().map_err(Error::io("find", "utc"))?;
    let links: Vec<_> = Kind::all()
        .filter_map(Kind::script_name)
        .chain(OTHERS.map(|(script, _)| script))
        .map(|script| folder.join(script))
        .collect();
    let is_ours = |link: &Path| link.read_link().is_ok_and(|target| target.file_name() == binary.file_name());
    if let Some(taken) = links.iter().find(|link| link.symlink_metadata().is_ok() && !is_ours(link)) {
        return Err(Error::Usage(format!(
            "{} exists and is not a link to utc; choose another folder",
            taken.display()
        )));
    }
    std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    for link in &links {
        let removed = if is_ours(link) { std::fs::remove_file(link) } else { Ok(()) };
        removed.and_then(|()| crate::run::symlink(&binary, link)).map_err(Error::io("create", link))?;
    }
    crate::report::say(&format!("made {} links in {}", links.len(), folder.display()));
    Ok(Status::Done)
}
