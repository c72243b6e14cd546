//! Finds the `-NOT` checks that a mend leaves behind.

use rustc_hash::FxHashSet;

use super::bytes::text_of;
use crate::engine::{Note, Proposal, Tester};
use crate::error::Result;
use crate::filecheck::{Check, Directive, Settings};
use crate::mending::EditKind;

/// A `-NOT` that has a word which the compiler no longer prints, as the edits show, can no longer fail.
pub fn outdated_exclusions(tester: &mut Tester, proposal: &Proposal) -> Result<Vec<Note>> {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)).filter(|word| word.len() > 3)
    }
    let changed = proposal.edits.iter().filter(|edit| edit.kind == EditKind::Changed);
    let gone: FxHashSet<&str> =
        changed.flat_map(|edit| words(&edit.before).filter(|word| !edit.after.contains(word))).collect();
    if gone.is_empty() {
        return Ok(Vec::new());
    }
    let (execution, text) = (tester.execution(&proposal.bytes)?, text_of(&proposal.bytes));
    let is_printed = |word: &str| {
        (0..execution.outputs.len())
            .filter_map(|run| execution.output(run))
            .any(|it| memchr::memmem::find(it, word.as_bytes()).is_some())
    };
    let prefixes = execution.plan.runs.iter().flat_map(|run| run.filecheck.prefixes.clone()).collect();
    let any_run = Settings { prefixes, ..Settings::of([]) };
    let note = |(index, line): (usize, &str)| {
        let check: Check = any_run.check_in(line).filter(|check| check.directive == Directive::Not)?;
        let word = words(check.pattern.spelling()).find(|word| gone.contains(word) && !is_printed(word))?;
        Some(Note::OutdatedExclusion { line: index + 1, word: word.into() })
    };
    Ok(crate::text::lines_holding(&text, &["-NOT"]).into_iter().filter_map(note).collect())
}
