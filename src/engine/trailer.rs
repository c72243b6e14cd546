//! FileCheck rejects a prefix that has no check, so each gets one at the end that matches anything.

use rustc_hash::FxHashSet;

use super::draft::Draft;
use super::note::Note;
use crate::filecheck::{Check, Directive, Pattern};
use crate::generate::{Repair, Repairs};
use crate::lit::Plan;
use crate::syntax::TRAILER_NOTE;

pub fn add_trailer(draft: &mut Draft, plan: &Plan, marker: &str, newline: &[u8], repairs: &Repairs) {
    let prefixes = || draft.generated_runs.iter().flat_map(|&run| &plan.runs[run].filecheck.prefixes);
    if repairs.has(Repair::Trailer) {
        let text = String::from_utf8_lossy(&draft.bytes);
        let is_prefix = |word: &str| plan.runs.iter().any(|run| run.filecheck.prefixes.iter().any(|it| it == word));
        let present: FxHashSet<_> = text
            .lines()
            .filter_map(|line| Check::find(line, is_prefix, &["COM", "RUN"]))
            .map(|check| check.prefix)
            .collect();
        // A RUN line that is not generated needs a check of its own, or the trailer would be all that it has.
        let runs = plan.runs.iter().map(|run| &run.filecheck).enumerate().filter(|(run, filecheck)| {
            let has_check = || filecheck.prefixes.iter().any(|prefix| present.contains(prefix.as_str()));
            draft.generated_runs.contains(run) || (filecheck.checks_the_test() && has_check())
        });
        let absent = runs.flat_map(|(_, filecheck)| &filecheck.prefixes).filter(|it| !present.contains(it.as_str()));
        draft.unused_prefixes.extend(absent.cloned());
    }
    let is_all_unused = prefixes().all(|prefix| draft.unused_prefixes.contains(prefix));
    if is_all_unused && !draft.generated_runs.is_empty() && draft.kept_checks.is_empty() && draft.gaps.is_empty() {
        draft.notes.push(Note::ChecksNothing);
    }
    let note = (!draft.unused_prefixes.is_empty()).then(|| format!("{marker}{marker} {TRAILER_NOTE}"));
    let check = |prefix: &String| Check::new(marker, prefix, Directive::Plain, " ", Pattern::anything()).to_string();
    for line in note.into_iter().chain(draft.unused_prefixes.iter().map(check)) {
        draft.bytes.extend([line.as_bytes(), newline].concat());
    }
}
