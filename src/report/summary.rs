//! The totals of a run.

use std::hash::BuildHasher;
use std::path::PathBuf;
use std::time::Instant;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::advice::Advice;
use super::record::{Report, State};
use crate::engine::{Note, Severity};
use crate::error::Error;
use crate::mending::Reason;
use crate::review::Digest;

const MAX_NAMED: usize = 20;

/// How a run ends. A worse status is a greater one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    #[default]
    Done = 0,
    Stale = 1,
    Failed = 2,
    Interrupted = 130,
}

#[derive(Default, serde::Serialize)]
pub struct Counts {
    pub updated: usize,
    pub stale: usize,
    pub up_to_date: usize,
    pub skipped: usize,
    pub refused: usize,
    pub hand_kept_failures: usize,
    pub unverified_run_lines: usize,
    pub warnings: usize,
    pub only_renamed: usize,
}

pub struct Failure {
    pub path: PathBuf,
    /// What to run on it next.
    pub command: String,
    pub cause: String,
}

pub struct Summary {
    pub counts: Counts,
    pub digest: Digest,
    /// The tests that are refused or still fail.
    pub failures: Vec<Failure>,
    /// Each option that had no effect, with the reason, and the number of tests.
    pub idle_options: Vec<(Note, usize)>,
    /// The hashes of those that have been shown.
    tool_warnings: FxHashSet<u64>,
    pub advice: Advice,
    /// The first stale tests, or all of them for the hook.
    pub stale_paths: Vec<PathBuf>,
    pub is_for_hook: bool,
    pub verifies: bool,
    pub start: Instant,
}

impl Summary {
    pub fn new(advice: Advice, is_for_hook: bool, verifies: bool) -> Self {
        Self {
            counts: Counts::default(),
            digest: Digest::default(),
            failures: Vec::new(),
            idle_options: Vec::new(),
            tool_warnings: FxHashSet::default(),
            advice,
            stale_paths: Vec::new(),
            is_for_hook,
            verifies,
            start: Instant::now(),
        }
    }

    pub fn total(&self) -> usize {
        let Counts { updated, stale, up_to_date, skipped, refused, .. } = self.counts;
        updated + stale + up_to_date + skipped + refused
    }

    pub fn is_empty(&self) -> bool {
        self.total() == 0
    }

    pub fn count(&mut self, report: Report) {
        let counts = &mut self.counts;
        *match report.state {
            State::UpToDate => &mut counts.up_to_date,
            State::Updated => &mut counts.updated,
            State::Stale => &mut counts.stale,
            State::Skipped(_) => &mut counts.skipped,
            State::Refused(_) => &mut counts.refused,
        } += 1;
        counts.hand_kept_failures += usize::from(report.hand_written_failure.is_some());
        counts.unverified_run_lines +=
            report.notes.iter().filter(|note| matches!(note, Note::NotVerified { .. })).count();
        counts.warnings += report.notes.iter().filter(|note| note.severity() == Severity::Warning).count();
        counts.only_renamed += usize::from(report.review.is_only_renamed());
        if matches!(report.state, State::Stale) && (self.is_for_hook || self.stale_paths.len() < MAX_NAMED) {
            self.stale_paths.push(report.path.clone());
        }
        self.failures.extend(self.failure(&report));
        if matches!(report.state, State::Updated | State::Stale) {
            self.digest.add(report.path, report.review);
        }
    }

    /// Takes out the warnings about options that an earlier test has had, as a folder would have thousands.
    pub fn drop_repeated_notes(&mut self, notes: &mut Vec<Note>) {
        notes.retain(|note| match note {
            Note::ToolWarning { text, .. } => self.tool_warnings.insert(FxBuildHasher.hash_one(text)),
            _ => true,
        });
        notes.retain(|note| match self.idle_options.iter_mut().find(|(known, _)| known == note) {
            Some((_, count)) => {
                *count += 1;
                false
            }
            None => {
                self.idle_options.extend(matches!(note, Note::NoEffect { .. }).then(|| (note.clone(), 1)));
                true
            }
        });
    }

    fn failure(&self, report: &Report) -> Option<Failure> {
        let others_fail = report.notes.iter().any(|note| matches!(note, Note::OtherFunctionsFail { .. }));
        let (command, cause) = match &report.state {
            State::Refused(Error::Conflicts(_)) => {
                (self.advice.again(&["--split-prefixes"]), "RUN lines that share a prefix disagree".into())
            }
            State::Refused(Error::Unmendable(refusal)) if refusal.reason == Reason::Gone => {
                (self.advice.with_same_tools("utc mend --allow-drops"), refusal.to_string())
            }
            State::Refused(Error::Unmendable(refusal)) if refusal.reason == Reason::Generated => {
                (self.advice.with_same_tools("utc update --mend"), "generated checks fail".into())
            }
            State::Refused(error @ Error::NotAlone { .. }) => {
                (self.advice.for_every_function(), error.to_string().lines().next()?.to_owned())
            }
            State::Refused(error) => (self.advice.again(&[]), error.to_string().lines().next()?.to_owned()),
            _ if report.hand_written_failure.is_some() => {
                (self.advice.with_same_tools("utc mend"), "hand-written checks fail".into())
            }
            _ if others_fail => (self.advice.for_every_function(), "the checks of other functions fail".into()),
            _ => return None,
        };
        Some(Failure { path: report.path.clone(), command, cause })
    }

    pub fn status(&self, denies_warnings: bool) -> Status {
        if self.counts.refused > 0 || (denies_warnings && self.counts.warnings > 0) {
            Status::Failed
        } else if self.counts.stale + self.failures.len() > 0 {
            Status::Stale
        } else {
            Status::Done
        }
    }
}
