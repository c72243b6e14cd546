//! One attempt at a test's next text, and what was seen while making it.

use std::collections::BTreeSet;

use super::note::Note;
use super::request::Request;
use crate::generate::Gap;

#[derive(Default)]
pub struct Draft {
    pub bytes: Vec<u8>,
    pub notes: Vec<Note>,
    pub gaps: Vec<Gap>,
    pub generated_runs: Vec<usize>,
    /// Runs that upstream skips, with no checks or only ones in generated form.
    pub adoptable: Vec<usize>,
    /// Those of them that the draft takes checks from, through a prefix that they share.
    pub runs_losing_checks: Vec<usize>,
    /// The numbers of the lines with checks that were kept as they were.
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

    /// The gaps that the user has not accepted.
    pub fn losses(&self, request: &Request) -> Vec<&Gap> {
        self.gaps.iter().filter(|gap| request.split_prefixes || (gap.is_loss && !request.allow_gaps)).collect()
    }
}
