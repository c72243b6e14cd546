//! Reads a test, and replaces it all at once or not at all.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

const MAX_TEST_SIZE: u64 = 256 << 20;

/// The path as lit would give it: absolute, with the test's own name even if that is a link.
pub fn located(path: &Path) -> Result<PathBuf> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // A staged test's folder may be gone from the working copy.
    let folder = folder.canonicalize().or_else(|_| std::path::absolute(folder)).map_err(Error::io("read", path))?;
    Ok(folder.join(path.file_name().unwrap_or_default()))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let metadata = path.metadata().map_err(Error::io("read", path))?;
    if !metadata.is_file() {
        return Err(Error::Usage("this is not a regular file".into()));
    } else if metadata.len() > MAX_TEST_SIZE {
        return Err(Error::Limit { what: "the test's size".into(), limit: "256 MB" });
    }
    let bytes = std::fs::read(path).map_err(Error::io("read", path))?;
    match wide_encoding(&bytes) {
        Some(name) => {
            Err(Error::Usage(format!("the file is in {name}, which lit and FileCheck cannot read; save it as UTF-8")))
        }
        None => Ok(bytes),
    }
}

fn wide_encoding(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Some("UTF-32"),
        [0xff, 0xfe, ..]
        | [0xfe, 0xff, ..]
        | [b' '..=b'~', 0, b' '..=b'~', 0, ..]
        | [0, b' '..=b'~', 0, b' '..=b'~', ..] => Some("UTF-16"),
        _ => None,
    }
}

/// Writes `new` beside the file and renames it into place, unless the file no longer holds `old`.
///
/// Gives the number of its other hard links, which keep the old text.
pub fn replace(path: &Path, old: &[u8], new: &[u8]) -> Result<u64> {
    let real = path.canonicalize().map_err(Error::io("write", path))?;
    let before = real.metadata().map_err(Error::io("write", path))?;
    // A rename needs no right to the file itself, and root needs none at all.
    if before.permissions().readonly() {
        return Err(Error::Usage("the file is read-only; make it writable to update it".into()));
    }
    File::options().write(true).open(&real).map_err(Error::io("write", path))?;
    let folder = real.parent().unwrap_or(&real);
    let mut temporary =
        tempfile::Builder::new().prefix(".utc-").tempfile_in(folder).map_err(Error::io("create a file in", folder))?;
    let is_replaced = (|| {
        temporary.as_file_mut().write_all(new)?;
        // Another utc holds this from its own comparison to its rename. Some file systems have no locks.
        let lock = File::open(&real)?;
        let _ = lock.lock();
        let (mut current, mut bytes) = (File::open(&real)?, Vec::with_capacity(old.len()));
        current.read_to_end(&mut bytes)?;
        if bytes != old {
            return Ok(bytes == new);
        }
        let metadata = current.metadata()?;
        crate::run::copy_ownership(&metadata, temporary.as_file());
        temporary.as_file().set_permissions(metadata.permissions())?;
        temporary.persist(&real).map(|_| true).map_err(|failure| failure.error)
    })();
    if is_replaced.map_err(Error::io("write", path))? {
        Ok(crate::run::link_count(&before) - 1)
    } else {
        Err(Error::EditedMeanwhile)
    }
}
