//! The totals of a run, kept in constant space.

use std::path::PathBuf;
use std::time::Instant;

use super::{Report, State};
use crate::cli::Status;
use crate::cli::batch::{Batch, Task};
use crate::cli::select::{Candidate, Origin};
use crate::update::{Change, FunctionChange, Note, Severity, Tidying};

const MAX_GROWTHS: usize = 10;
const MAX_NAMED: usize = 20;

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
    pub fn new(batch: &Batch, candidates: &[Candidate]) -> Self {
        let command = match batch.task {
            Task::Update(..) => "utc update",
            Task::Tidy(Tidying::Remove) => "utc tidy",
            Task::Tidy(Tidying::RemoveAndMerge) => "utc tidy --merge",
            Task::Tidy(Tidying::Prefixes) => "utc tidy --prefixes-only",
            Task::Body | Task::BodyShell => "utc body",
        };
        let is_for_hook = candidates.first().is_some_and(|candidate| matches!(candidate.origin, Origin::Staged(_)));
        let verifies = !batch.common.tools.no_verify;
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
        counts.hand_kept_failures += usize::from(report.hand_kept_failure.is_some());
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
