//! What became of one test.

use std::path::PathBuf;

use crate::engine::Note;
use crate::error::{Error, ToolFailure};
use crate::mending::{Edit, Evidence};
use crate::review::Review;

pub enum State {
    UpToDate,
    Updated,
    Stale,
    Skipped(String),
    Refused(Error),
}

/// A test's new text, which waits for the answers.
pub struct Pending {
    pub path: PathBuf,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

pub struct Report {
    pub path: PathBuf,
    pub state: State,
    pub notes: Vec<Note>,
    pub hand_written_failure: Option<(usize, ToolFailure)>,
    pub review: Review,
    pub edits: Vec<Edit>,
    pub evidence: Evidence,
    pub pending: Option<Pending>,
    pub patch: Option<Vec<u8>>,
    /// The number of the first line that changes.
    pub first_change: Option<usize>,
    /// The text of the line that an error is about.
    pub quoted_line: Option<String>,
    pub commands: Vec<String>,
}

impl Report {
    pub fn new(path: PathBuf) -> Self {
        let state = State::UpToDate;
        Self {
            path,
            state,
            notes: Vec::new(),
            hand_written_failure: None,
            review: Review::default(),
            edits: Vec::new(),
            evidence: Evidence::default(),
            pending: None,
            patch: None,
            first_change: None,
            quoted_line: None,
            commands: Vec::new(),
        }
    }

    pub(super) fn line_at_fault(&self) -> Option<usize> {
        match &self.state {
            State::Refused(error) => error.line(),
            _ => self.hand_written_failure.as_ref().map(|(line, _)| *line),
        }
    }

    pub fn quote_line_from(&mut self, test: &[u8]) {
        let line = self.line_at_fault().and_then(|number| test.split(|&byte| byte == b'\n').nth(number - 1));
        self.quoted_line =
            line.map(|line| String::from_utf8_lossy(line).trim_start_matches('\u{feff}').trim_end().to_owned());
    }
}
