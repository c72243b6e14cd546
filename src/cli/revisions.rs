//! The files that differ between two git revisions, or between one and the working copy.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::git::{blobs, from_top, git};
use crate::error::{Error, Result};
use crate::run::path_from_bytes;

/// Where one side of a changed file is.
enum Stored {
    /// Or not a regular file.
    Nowhere,
    Blob(String),
    OnDisk,
}

pub struct Difference {
    /// Relative to the current folder. That of a renamed file is the new one.
    pub path: PathBuf,
    stored: [Stored; 2],
}

/// `words` are revisions and then paths, which git tells apart. With no revision, `HEAD` is meant.
pub fn differences(words: &[OsString], paths: &[OsString]) -> Result<Vec<Difference>> {
    let relative = from_top()?;
    let question: Vec<OsString> =
        ["rev-parse".into(), "--revs-only".into()].into_iter().chain(words.to_vec()).collect();
    let revisions = git(&question, &[])?.iter().filter(|&&byte| byte == b'\n').count();
    let options = ["diff", "--raw", "-z", "--no-abbrev", "--no-relative", "--find-renames", "--end-of-options"];
    let mut arguments: Vec<&OsStr> = options.map(OsStr::new).into();
    arguments.extend((revisions == 0).then_some(OsStr::new("HEAD")));
    arguments.extend(words.iter().map(OsString::as_os_str));
    arguments.extend((!paths.is_empty() || words.is_empty()).then_some(OsStr::new("--")));
    arguments.extend(paths.iter().map(OsString::as_os_str));

    let listing = git(&arguments, &[])?;
    let (mut fields, mut differences) = (listing.split(|&byte| byte == 0), Vec::new());
    while let Some(entry) = fields.next().filter(|entry| !entry.is_empty()).map(String::from_utf8_lossy) {
        let [old_mode, new_mode, old, new, status] = entry[1..].split(' ').collect::<Vec<_>>()[..] else {
            return Err(Error::Usage("utc diff compares two revisions at most".into()));
        };
        let path =
            relative(path_from_bytes(fields.nth(usize::from(status.starts_with(['R', 'C']))).unwrap_or_default()));
        let in_git =
            |mode: &str, id: &str| if mode.starts_with("100") { Stored::Blob(id.into()) } else { Stored::Nowhere };
        // Git may give a file in the working copy an id without storing it. In a sparse checkout, only git has it.
        let new = match in_git(new_mode, new) {
            Stored::Blob(_) if revisions < 2 && path.is_file() => Stored::OnDisk,
            other => other,
        };
        differences.push(Difference { path, stored: [in_git(old_mode, old), new] });
    }
    Ok(differences)
}

/// The old and the new bytes of each, from one run of git.
pub fn contents(differences: &[Difference]) -> Result<Vec<[Vec<u8>; 2]>> {
    let stored = differences.iter().flat_map(|it| &it.stored);
    let ids: Vec<&str> = stored.filter_map(|it| if let Stored::Blob(id) = it { Some(&id[..]) } else { None }).collect();
    let mut blobs = blobs(&ids)?.into_iter();
    let both = differences.iter().map(|Difference { path, stored }| {
        let [old, new] = stored.each_ref().map(|stored| match stored {
            Stored::Nowhere => Ok(Vec::new()),
            Stored::Blob(_) => Ok(blobs.next().unwrap_or_default()),
            Stored::OnDisk => std::fs::read(path).map_err(Error::io("read", path)),
        });
        Ok([old?, new?])
    });
    both.collect()
}
