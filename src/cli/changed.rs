//! The files that differ from a revision, in submodules too.

use std::path::{Path, PathBuf};

use super::git::{from_top, git_in};
use crate::error::{Error, Result};
use crate::run::path_from_bytes;

/// Those that differ from `revision` or are untracked, relative to the current folder.
pub fn changed_files(revision: &str) -> Result<Vec<PathBuf>> {
    let relative = from_top()?;
    let changed = changed_in(None, revision, &|path| Path::new(".").join(relative(path)));
    changed.map_err(|error| match Path::new(revision).exists() {
        true => Error::Usage(format!("`{revision}` is a path and not a revision; write `--changed HEAD {revision}`")),
        false => error,
    })
}

/// `placed` makes a path from the top of that repository into one from the current folder.
fn changed_in(submodule: Option<&Path>, revision: &str, placed: &dyn Fn(PathBuf) -> PathBuf) -> Result<Vec<PathBuf>> {
    let mut files = listed(submodule, &["--others"], placed)?;
    let options = ["--raw", "-z", "--no-abbrev", "--no-renames", "--no-relative", "--ignore-submodules=none"];
    let arguments = [&["diff"], &options[..], &["--diff-filter=d", "--end-of-options", revision, "--"]].concat();
    let listing = git_in(submodule, &arguments, &[])?;
    for entry in listing.split(|&byte| byte == 0).collect::<Vec<_>>().chunks_exact(2) {
        let (modes_and_ids, path) = (String::from_utf8_lossy(entry[0]), placed(path_from_bytes(entry[1])));
        let within = |file: PathBuf| path.join(file);
        match modes_and_ids.split(' ').collect::<Vec<_>>()[..] {
            [_, "160000", ..] if !path.join(".git").exists() => {}
            [":160000", "160000", commit, ..] => files.extend(changed_in(Some(&path), commit, &within)?),
            [_, "160000", ..] => {
                files.extend(listed(Some(&path), &["--others"], &within)?);
                files.extend(listed(Some(&path), &["--recurse-submodules"], &within)?);
            }
            _ => files.push(path),
        }
    }
    Ok(files)
}

fn listed(submodule: Option<&Path>, options: &[&str], placed: &dyn Fn(PathBuf) -> PathBuf) -> Result<Vec<PathBuf>> {
    let arguments = [&["ls-files", "-z", "--exclude-standard", "--full-name"], options, &[":/"]].concat();
    let names = git_in(submodule, &arguments, &[])?;
    Ok(names.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(path_from_bytes).map(placed).collect())
}
