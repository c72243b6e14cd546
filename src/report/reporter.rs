//! Prints reports in path order, whatever order the tests finish in.

use std::collections::BTreeMap;
use std::io::{ErrorKind, IsTerminal, Write};

use indicatif::{ProgressBar, ProgressStyle};

use super::record::{Report, State};
use super::style::{Medium, Output};
use super::summary::{Status, Summary};
use super::{closing, github, json, patch, text};
use crate::error::{Error, Result};
use crate::run::{Toolchain, is_interrupted};

/// With more tests than this, a list of functions for each would bury the summary.
const FEW_TESTS: usize = 5;

pub struct Reporter<'a> {
    output: &'a Output,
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
    /// `sizes` are those of the tests, in bytes.
    pub fn new(output: &'a Output, summary: Summary, sizes: impl Iterator<Item = u64>) -> Self {
        /// What starting the tools costs, in bytes of test, so that the estimate allows for tests' sizes.
        const COST_OF_ANY_TEST: u64 = 30_000;
        let sizes: Vec<u64> = sizes.map(|size| size + COST_OF_ANY_TEST).collect();
        let shows_progress = sizes.len() > 1 && !output.quiet && std::io::stderr().is_terminal();
        let style = || ProgressStyle::with_template("{wide_bar} {msg}, about {eta} left").expect("a valid template");
        let progress = shows_progress.then(|| ProgressBar::new(sizes.iter().sum()).with_style(style()));
        let mut reporter =
            Self { output, sizes, pending: BTreeMap::new(), next: 0, summary, progress, stdout_error: None };
        if output.format == Medium::Json {
            reporter.print(json::OPENING.as_bytes());
        }
        reporter
    }

    /// Clears the way for a question.
    pub fn end_progress(&mut self) {
        self.progress.take().into_iter().for_each(|progress| progress.finish_and_clear());
    }

    pub fn add(&mut self, index: usize, report: Report) {
        self.pending.insert(index, report);
        if let Some(progress) = &self.progress {
            progress.set_message(format!("{} of {} tests", self.next + self.pending.len(), self.sizes.len()));
            progress.inc(self.sizes[index]);
        }
        while let Some(report) = self.pending.remove(&self.next) {
            self.next += 1;
            self.show(report);
        }
    }

    fn show(&mut self, mut report: Report) {
        if matches!(report.state, State::Refused(Error::Interrupted)) {
            return;
        }
        let output = self.output;
        if output.format == Medium::Text && !output.verbose {
            self.summary.drop_repeated_notes(&mut report.notes);
        }
        let (message, product) = match output.format {
            Medium::Text => (
                text::report(&report, output, output.verbose || self.sizes.len() <= FEW_TESTS),
                report.patch.as_deref().map(patch::for_stdout).unwrap_or_default(),
            ),
            Medium::Json => (String::new(), json::report(&report, self.summary.is_empty()).into_bytes()),
            Medium::Github => {
                (String::new(), github::report(&report, &self.summary.advice.for_another_machine()).into_bytes())
            }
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
        self.end_progress();
        std::mem::take(&mut self.pending).into_values().for_each(|report| self.show(report));
        let output = self.output;
        let status = if is_interrupted() { Status::Interrupted } else { self.summary.status(output.deny_warnings) };
        if output.format == Medium::Json {
            self.print(json::closing(&self.summary, toolchain, status).as_bytes());
        }
        if !output.quiet {
            say(&closing::text(&self.summary, toolchain, status, output));
        }
        // A reader that has seen enough is no error.
        match self.stdout_error.filter(|error| error.kind() != ErrorKind::BrokenPipe) {
            Some(error) => Err(Error::io("write", "stdout")(error)),
            None => Ok(status),
        }
    }
}
