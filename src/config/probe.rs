//! Asks lit itself what a configuration says.
//!
//! lit is given an empty suite whose configuration is `probe.py`. So any release serves, behind any wrapper, with its own
//! Python and its own parameters.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::inputs::Input;
use crate::error::{Ending, Error, Result};
use crate::lit::Expect;
use crate::run::{Environment, Job, Stage, Start};

pub const SCRIPT: &str = include_str!("probe.py");

#[derive(Hash, Serialize)]
pub struct Question<'a> {
    /// The `lit.site.cfg.py` or `lit.cfg.py` to start from.
    pub entry: &'a Path,
    /// As lit's `--path`.
    pub path: &'a [PathBuf],
    /// The users whose files may be loaded. With none, anyone's may.
    pub owners: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct Answer {
    /// Nothing if it does not load. For a folder, only those that differ from the suite's.
    pub values: Option<serde_json::Map<String, serde_json::Value>>,
    /// The last line of lit's complaint.
    pub failure: Option<String>,
    /// The file that was not loaded because of its owner.
    pub untrusted: Option<PathBuf>,
    pub loaded: Vec<PathBuf>,
    pub inputs: Vec<Input>,
    /// When the loading began, in nanoseconds.
    pub since: i64,
}

/// The suite's answer, and one for each of `folders` that is in the suite. Nothing if this lit does not work.
pub fn ask(
    lit: &Path,
    question: &Question,
    folders: &[&Path],
    timeout: Duration,
) -> Result<Option<(Answer, Vec<Option<Answer>>)>> {
    let Ok(mut text) = serde_json::to_value(question) else { return Ok(None) };
    text["folders"] = folders.iter().map(|folder| folder.to_string_lossy()).collect();
    let scratch = tempfile::Builder::new().prefix("utc-").tempdir();
    let scratch = scratch.map_err(Error::io("create a folder in", std::env::temp_dir()))?;
    let script = scratch.path().join("lit.cfg.py");
    std::fs::write(&script, SCRIPT).map_err(Error::io("write", script))?;
    let stage = Stage {
        program: lit.to_owned(),
        name: None,
        arguments: vec![scratch.path().into()],
        environment: Vec::new(),
        connections: Vec::new(),
        expect: Expect::Success,
    };
    let job = Job {
        stages: vec![stage],
        folder: ".".into(),
        environment: std::env::vars_os().collect::<Environment>().into(),
        timeout,
        start: Start::Cold,
    };
    let Ok(running) = job.start() else { return Ok(None) };
    if let Some(failure) = running.finish(text.to_string().as_bytes())?.failure
        && matches!(failure.ending, Ending::TimedOut(_))
    {
        return Err(Error::Config {
            path: question.entry.to_owned(),
            message: format!("its loading {}", failure.ending),
        });
    }
    let read = |name: String| serde_json::from_slice(&std::fs::read(scratch.path().join(name)).ok()?).ok();
    Ok(read("suite.json".into())
        .map(|suite| (suite, (0..folders.len()).map(|it| read(format!("{it}.json"))).collect())))
}
