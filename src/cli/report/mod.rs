//! Reports on tests, in path order whatever order they finish in. The formats only render.

mod github;
mod json;
mod patch;
mod summary;
mod text;

use std::collections::BTreeMap;
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};

pub use patch::patch;

use super::Status;
use super::arguments::Format;
use super::batch::Batch;
use super::select::Candidate;
use crate::error::{Error, Result, ToolFailure};
use crate::run::{Toolchain, is_interrupted};
use crate::update::{FunctionChange, Note};
use summary::Summary;

pub enum State {
    UpToDate,
    Updated,
    Stale,
    Skipped(String),
    Refused(Error),
}

pub struct Report {
    pub path: PathBuf,
    pub state: State,
    pub notes: Vec<Note>,
    pub hand_kept_failure: Option<(usize, ToolFailure)>,
    pub changes: Vec<FunctionChange>,
    pub patch: Option<Vec<u8>>,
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
            hand_kept_failure: None,
            changes: Vec::new(),
            patch: None,
            quoted_line: None,
            commands: Vec::new(),
        }
    }

    fn line_at_fault(&self) -> Option<usize> {
        match &self.state {
            State::Refused(error) => error.line(),
            _ => self.hand_kept_failure.as_ref().map(|(line, _)| *line),
        }
    }

    pub fn quote_line_from(&mut self, test: &[u8]) {
        let line = self.line_at_fault().and_then(|number| test.split(|&byte| byte == b'\n').nth(number - 1));
        self.quoted_line =
            line.map(|line| String::from_utf8_lossy(line).trim_start_matches('\u{feff}').trim_end().to_owned());
    }
}

pub struct Reporter<'a> {
    batch: &'a Batch,
    sizes: Vec<u64>,
    /// Reports that wait for an earlier one.
    pending: BTreeMap<usize, Report>,
    next: usize,
    summary: Summary,
    progress: Option<ProgressBar>,
    stdout_error: Option<std::io::Error>,
}

/// Nothing can be done about a closed stderr.
pub fn say(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn fatal(error: &Error) {
    say(text::fatal(error).trim_end());
}

impl<'a> Reporter<'a> {
    pub fn new(batch: &'a Batch, candidates: &[Candidate]) -> Self {
        /// What starting the tools costs, in bytes of test, so that the estimate allows for tests' sizes.
        const COST_OF_ANY_TEST: u64 = 30_000;
        let sizes: Vec<u64> = candidates.iter().map(|candidate| candidate.size + COST_OF_ANY_TEST).collect();
        let shows_progress = candidates.len() > 1 && !batch.common.output.quiet && std::io::stderr().is_terminal();
        let style = || ProgressStyle::with_template("{wide_bar} {msg}, about {eta} left").expect("a valid template");
        let progress = shows_progress.then(|| ProgressBar::new(sizes.iter().sum()).with_style(style()));
        let summary = Summary::new(batch, candidates);
        let mut reporter =
            Self { batch, sizes, pending: BTreeMap::new(), next: 0, summary, progress, stdout_error: None };
        if batch.common.output.format == Format::Json {
            reporter.print(json::OPENING.as_bytes());
        }
        reporter
    }

    pub fn add(&mut self, index: usize, report: Report) {
        self.pending.insert(index, report);
        if let Some(progress) = &self.progress {
            progress.set_message(format!("{} of {} tests", self.next + self.pending.len(), self.sizes.len()));
            progress.inc(self.sizes[index]);
        }
        while let Some(report) = self.pending.remove(&self.next) {
            self.next += 1;
            self.show(&report);
        }
    }

    fn show(&mut self, report: &Report) {
        if matches!(report.state, State::Refused(Error::Interrupted)) {
            return;
        }
        let output = &self.batch.common.output;
        let (message, product) = match output.format {
            Format::Text => {
                (text::report(report, output), report.patch.as_deref().map(patch::for_stdout).unwrap_or_default())
            }
            Format::Json => (String::new(), json::report(report, self.summary.is_empty()).into_bytes()),
            Format::Github => (String::new(), github::report(report, self.summary.command).into_bytes()),
        };
        self.summary.count(report);
        let progress = self.progress.clone().filter(|_| !message.is_empty() || !product.is_empty());
        let mut write = || {
            message.strip_suffix('\n').into_iter().for_each(say);
            self.print(&product);
        };
        match progress {
            Some(progress) => progress.suspend(write),
            None => write(),
        }
    }

    fn print(&mut self, product: &[u8]) {
        if self.stdout_error.is_none() && !product.is_empty() {
            let mut stdout = std::io::stdout().lock();
            self.stdout_error = stdout.write_all(product).and_then(|()| stdout.flush()).err();
        }
    }

    pub fn finish(mut self, toolchain: Option<&Toolchain>) -> Result<Status> {
        self.progress.take().into_iter().for_each(|progress| progress.finish_and_clear());
        std::mem::take(&mut self.pending).values().for_each(|report| self.show(report));
        let output = &self.batch.common.output;
        let status = if is_interrupted() { Status::Interrupted } else { self.summary.status(output.deny_warnings) };
        if output.format == Format::Json {
            self.print(json::closing(&self.summary, toolchain, status).as_bytes());
        }
        if !output.quiet {
            say(&text::summary(&self.summary, toolchain, status, output.format == Format::Text));
        }
        // A reader that has seen enough is no error.
        match self.stdout_error.filter(|error| error.kind() != ErrorKind::BrokenPipe) {
            Some(error) => Err(Error::io("write", "stdout")(error)),
            None => Ok(status),
        }
    }
}
