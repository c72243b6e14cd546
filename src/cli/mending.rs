//! The parts of mending that span commands or tests.

use rayon::prelude::*;

use super::task::Mode;
use crate::commands;
use crate::engine::{Note, Outcome, Request, Test};
use crate::error::{Error, Result};
use crate::mending::{Evidence, is_general};
use crate::report::{Report, State};
use crate::syntax::Preamble;

/// The reports that wait for the end of the batch, and what its mends have shown.
#[derive(Default)]
pub struct Held {
    reports: Vec<(usize, Report)>,
    evidence: Evidence,
}

fn wants_evidence(report: &Report) -> bool {
    matches!(&report.state, State::Refused(Error::Unmendable(refusal)) if refusal.wants_evidence())
}

impl Held {
    pub fn unless_held(&mut self, index: usize, mut report: Report, mode: Mode) -> Option<Report> {
        self.evidence.extend(report.evidence.drain().filter(is_general));
        if mode != Mode::Ask && !wants_evidence(&report) {
            return Some(report);
        }
        self.reports.push((index, report));
        None
    }

    /// An edit that is certain in one test may settle a doubt in another.
    pub fn tried_again(mut self, report_on: impl Fn(usize, &Evidence) -> Report + Sync) -> Vec<(usize, Report)> {
        let may_help = |report: &Report| {
            let check = report.quoted_line.as_deref().unwrap_or_default();
            wants_evidence(report)
                && self.evidence.iter().any(|(old, _)| check.contains(old))
                && !crate::run::is_interrupted()
        };
        let doubtful = self.reports.par_iter_mut().filter(|(_, report)| may_help(report));
        doubtful.for_each(|(index, report)| *report = report_on(*index, &self.evidence));
        self.reports
    }
}

/// `utc update --mend`: one command's result goes on to the other.
pub fn update_and_mend(request: &Request, test: Test) -> Result<Outcome> {
    if Preamble::of(test.bytes).headers.is_empty() {
        return commands::mend(request, test);
    }
    let updated = match commands::update(request, test) {
        Ok(Outcome::Done(updated)) if updated.proposal().hand_written_failure.is_some() => updated,
        Err(Error::UnknownScript { .. }) => return commands::mend(request, test),
        other => return other,
    };
    let bytes = &updated.proposal().bytes;
    let is_on_disk = test.is_on_disk && bytes == test.bytes;
    Ok(Outcome::Done(match commands::mend(request, Test { bytes, is_on_disk, ..test }) {
        Ok(Outcome::Done(mended)) => updated.followed_by(mended),
        Ok(Outcome::Skipped(reason)) => updated.with_note(Note::NotMended { line: None, reason }),
        Err(error) if is_on_disk || matches!(error, Error::Interrupted) => return Err(error),
        // The generated checks are still worth writing.
        Err(error) => updated.with_note(Note::NotMended { line: error.line(), reason: error.to_string() }),
    }))
}
