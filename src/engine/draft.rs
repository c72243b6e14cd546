//! One attempt at a test's next text, and what was seen while making it.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::coverage::Fates;
use super::note::Note;
use super::request::Request;
use crate::filecheck::{Check, Piece};
use crate::generate::Gap;

#[derive(Default)]
pub struct Draft {
    pub bytes: Vec<u8>,
    pub notes: Vec<Note>,
    pub gaps: Vec<Gap>,
    /// For each group.
    pub fates: Vec<Fates>,
    pub generated_runs: Vec<usize>,
    /// Runs that upstream skips, with no checks or only ones in generated form.
    pub adoptable: Vec<usize>,
    /// Those of them that the draft takes checks from, through a prefix that they share.
    pub runs_losing_checks: Vec<usize>,
    /// The indices of the lines with old checks.
    pub kept_checks: Vec<usize>,
    /// Each run's blocks stand in the order of its output.
    pub is_in_order: bool,
    /// The options ask for instructions to be sorted, removed or spelled out.
    pub moves_code: bool,
    /// Prefixes that the groups so far have left without checks.
    pub unused_prefixes: BTreeSet<String>,
    /// Those that had some.
    pub emptied_prefixes: BTreeSet<String>,
    pub has_renamed_function: bool,
}

impl Draft {
    pub fn loses(&self, request: &Request) -> bool {
        !self.losses(request).is_empty() || !self.runs_losing_checks.is_empty()
    }

    /// FileCheck's time grows as the fourth power of the `.*` variables that one line defines.
    pub fn would_stall_filecheck(&self) -> bool {
        const MAX_VARIABLES: usize = 100;
        let mut long = self.bytes.lines().filter(|line| line.len() > 8 * MAX_VARIABLES);
        let is_greedy = |piece: &Piece| matches!(piece, Piece::Definition { regex: "%.*", .. });
        let has_too_many = |check: Check| check.pattern.pieces().filter(is_greedy).count() > MAX_VARIABLES;
        long.any(|line| Check::in_comment(&line.to_str_lossy()).is_some_and(has_too_many))
    }

    /// How many hand-written checks were kept only because no new check stands for them.
    pub fn unpinned(&self) -> usize {
        self.fates.iter().map(|fates| fates.unpinned).sum()
    }

    /// What the user is told of the hand-written checks. Those that were kept are news only in a conversion.
    pub fn notes_on_fates(&self, is_new: bool) -> Vec<Note> {
        let sorted = |lines: fn(&Fates) -> &Vec<usize>| BTreeSet::from_iter(self.fates.iter().flat_map(lines).copied());
        let (replaced, kept) = (sorted(|fates| &fates.replaced), sorted(|fates| &fates.kept));
        let dropped = self.fates.iter().flat_map(|fates| fates.dropped.clone());
        let replaced = (!replaced.is_empty()).then(|| Note::ReplacedHandWritten(replaced.into_iter().collect()));
        let kept = (is_new && !kept.is_empty()).then(|| Note::KeptHandWritten(kept.into_iter().collect()));
        dropped.map(|(line, check)| Note::Dropped { line, check }).chain(replaced).chain(kept).collect()
    }

    /// The gaps that the user has not accepted.
    pub fn losses(&self, request: &Request) -> Vec<&Gap> {
        self.gaps.iter().filter(|gap| request.split_prefixes || (gap.is_loss && !request.allow_gaps)).collect()
    }
}
