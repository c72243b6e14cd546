//! What git knows: where its hooks are, and what is staged.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{Error, Result};
use crate::run::path_from_bytes;

pub fn git(arguments: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Vec<u8>> {
    git_in(None, arguments, input)
}

pub fn git_in(submodule: Option<&Path>, arguments: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    if let Some(folder) = submodule {
        // A hook is given these for the repository above.
        command.current_dir(folder).env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
    }
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(Error::io("start", "git"))?;
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        // Git answers as it reads, so writing everything first could block both.
        scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output().map_err(Error::io("read the output of", "git"))
    })?;
    let complaint = || {
        format!(
            "git {}: {}",
            arguments[0].as_ref().display(),
            String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("failed")
        )
    };
    if output.status.success() { Ok(output.stdout) } else { Err(Error::Usage(complaint())) }
}

fn path_answer(arguments: &[&str]) -> Result<PathBuf> {
    git(arguments, &[]).map(|answer| path_from_bytes(answer.strip_suffix(b"\n").unwrap_or(&answer)))
}

/// `core.hooksPath` is honoured.
pub fn hooks_folder() -> Result<PathBuf> {
    path_answer(&["rev-parse", "--git-path", "hooks"])
}

/// Turns a path from the top of the repository into one from the current folder.
pub fn from_top() -> Result<impl Fn(PathBuf) -> PathBuf> {
    let (top, here) = (path_answer(&["rev-parse", "--show-cdup"])?, path_answer(&["rev-parse", "--show-prefix"])?);
    Ok(move |path: PathBuf| path.strip_prefix(&here).map_or_else(|_| top.join(&path), PathBuf::from))
}

/// Each regular file below the current folder that the commit adds or changes, with its staged bytes.
pub fn staged_files() -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let listing = git(
        &["diff", "--cached", "--raw", "-z", "--relative", "--no-abbrev", "--no-renames", "--diff-filter=AMT"],
        &[],
    )?;
    let fields: Vec<&[u8]> = listing.split(|&byte| byte == 0).collect();
    let entries = fields.chunks_exact(2).filter_map(|entry| {
        let [_, mode, _, blob, _] = entry[0].split(|&byte| byte == b' ').collect::<Vec<_>>()[..] else { return None };
        mode.starts_with(b"100").then(|| (path_from_bytes(entry[1]), String::from_utf8_lossy(blob).into_owned()))
    });
    let (paths, ids): (Vec<PathBuf>, Vec<String>) = entries.unzip();
    Ok(paths.into_iter().zip(blobs(&ids)?).collect())
}

/// The bytes of each of these objects.
pub fn blobs(ids: &[impl AsRef<str>]) -> Result<Vec<Vec<u8>>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let request: String = ids.iter().flat_map(|id| [id.as_ref(), "\n"]).collect();
    let contents = git(&["cat-file", "--batch=%(objectsize)", "--buffer"], request.as_bytes())?;
    let mut rest = contents.as_slice();
    let blobs = ids.iter().map(|_| {
        let (size, after) = rest.split_at(memchr::memchr(b'\n', rest)?);
        let (bytes, after) = after[1..].split_at_checked(std::str::from_utf8(size).ok()?.parse().ok()?)?;
        rest = after.get(1..)?;
        Some(bytes.to_vec())
    });
    blobs.collect::<Option<_>>().ok_or_else(|| Error::Usage("git cat-file: a file cannot be read".into()))
}
