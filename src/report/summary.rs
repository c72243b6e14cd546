//! The totals of a run, kept in constant space.

use std::path::PathBuf;
use std::time::Instant;

use super::record::{Report, State};
use crate::engine::{Change, FunctionChange, Note, Severity};

const MAX_GROWTHS: usize = 10;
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

pub struct Summary {
    pub counts: Counts,
    /// The largest first.
    pub growths: Vec<(PathBuf, FunctionChange)>,
    /// What would mend a stale test, without its path.
    pub command: &'static str,
    /// The first stale tests, or all of them for the hook.
    pub stale_paths: Vec<PathBuf>,
    pub is_for_hook: bool,
    pub verifies: bool,
    pub start: Instant,
}

impl Summary {
    pub fn new(command: &'static str, is_for_hook: bool, verifies: bool) -> Self {
        Self {
            counts: Counts::default(),
            growths: Vec::new(),
            command,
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

    pub fn count(&mut self, report: &Report) {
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
        counts.only_renamed +=
            usize::from(!report.changes.is_empty() && report.changes.iter().all(|it| it.change == Change::Renamed));
        if matches!(report.state, State::Stale) && (self.is_for_hook || self.stale_paths.len() < MAX_NAMED) {
            self.stale_paths.push(report.path.clone());
        }
        let grown =
            report.changes.iter().filter(|it| it.change == Change::Changed && it.growth() > 0).take(MAX_GROWTHS);
        self.growths.extend(grown.map(|change| (report.path.clone(), change.clone())));
        self.growths.sort_by_key(|(_, change)| std::cmp::Reverse(change.growth()));
        self.growths.truncate(MAX_GROWTHS);
    }

    pub fn status(&self, denies_warnings: bool) -> Status {
        if self.counts.refused > 0 || (denies_warnings && self.counts.warnings > 0) {
            Status::Failed
        } else if self.counts.stale + self.counts.hand_kept_failures > 0 {
            Status::Stale
        } else {
            Status::Done
        }
    }
}
