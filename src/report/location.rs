//! A test's path as git and GitHub know it.

use std::path::{Path, PathBuf};

/// From the top of the repository that `utc` runs in, or else of the test's own, or else from the current folder.
pub fn from_top(path: &Path) -> PathBuf {
    let real = path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned());
    let here = std::env::current_dir().unwrap_or_default();
    let top_of = |start: &Path| start.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned);
    let within = |top: PathBuf| real.strip_prefix(top).ok().map(Path::to_owned);
    let relative = top_of(&here).and_then(within).or_else(|| within(here.clone())).or_else(|| within(top_of(&real)?));
    relative.unwrap_or_else(|| path.strip_prefix("/").unwrap_or(path).to_owned())
}
