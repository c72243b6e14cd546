//! The pre-commit hook for plain git.

use super::arguments::{Common, Generation};
use super::batch::Batch;
use super::git;
use super::select::{Candidate, Origin, is_test_path};
use super::task::{Mode, Task};
use crate::error::{Error, Result};
use crate::formats::Kind;
use crate::report::{self, GivenOptions, Status};
use crate::run::make_executable;
use crate::syntax::Preamble;
use crate::text::quoted;

/// Marks a hook as ours, and so as safe to replace.
const SIGNATURE: &str = "# Written by `utc hook install`: blocks commits of tests whose generated checks are stale.";

pub fn install() -> Result<Status> {
    let folder = git::hooks_folder()?;
    let hook = folder.join("pre-commit");
    let is_ours =
        std::fs::read(&hook).is_ok_and(|text| text.starts_with(format!("#!/bin/sh\n{SIGNATURE}\n").as_bytes()));
    if hook.symlink_metadata().is_ok() && !is_ours {
        let message =
            format!("{} is not utc's, and stays as it is; add the line `utc hook run || exit` to it", hook.display());
        return Err(Error::Usage(message));
    }
    // Editors and git clients often run hooks without the user's PATH.
    let binary = quoted(std::env::current_exe().map_err(Error::io("find", "utc"))?.as_os_str());
    let script = format!("#!/bin/sh\n{SIGNATURE}\nutc={binary}\n[ -x \"$utc\" ] || utc=utc\nexec \"$utc\" hook run\n");
    let written = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&hook, script));
    written.and_then(|()| make_executable(&hook)).map_err(Error::io("write", &hook))?;
    report::say(&format!("installed {}", hook.display()));
    Ok(Status::Done)
}

pub fn run(common: Common, options: GivenOptions) -> Result<Status> {
    let generated = git::staged_files()?
        .into_iter()
        .filter(|(path, bytes)| is_test_path(path) && Kind::of_test(&Preamble::of(bytes)).is_some());
    let candidates =
        generated.map(|(path, bytes)| Candidate { path, size: bytes.len() as u64, origin: Origin::Staged(bytes) });
    let candidates: Vec<Candidate> = candidates.collect();
    if candidates.is_empty() {
        return Ok(Status::Done);
    }
    Batch { common, task: Task::Update(Generation::default(), Vec::new()), mode: Mode::Check, options }.run(candidates)
}
