//! Which of a test's checks an update writes, and which are its author's.

use rustc_hash::FxHashSet;

use super::search::best_trial;
use super::tester::Tester;
use crate::error::Result;
use crate::filecheck::Directive;
use crate::formats::Kind;
use crate::syntax::{Line, Preamble, Source};

/// The numbers of the lines with checks that an update of `text` would write afresh.
pub fn generated_checks(tester: &mut Tester, text: &[u8]) -> Result<FxHashSet<usize>> {
    let preamble = Preamble::of(text);
    if Kind::of_test(&preamble).is_none() || preamble.opts_out {
        return Ok(FxHashSet::default());
    }
    let (draft, execution) = (best_trial(tester, text, false)?.draft, tester.execution(text)?);
    let prefixes: Vec<&String> =
        draft.generated_runs.iter().flat_map(|&run| &execution.plan.runs[run].filecheck.prefixes).collect();
    let (old, new) = (Source::new(text), Source::new(&draft.bytes));
    let (old, new) = (old.parse(tester.language), new.parse(tester.language));
    // A check that is kept may have moved, and have another comment marker.
    fn parts<'a>(line: &Line<'a>) -> (Option<&'a str>, Option<Directive>, &'a str) {
        (line.prefix(), line.directive(), line.pattern())
    }
    let kept: FxHashSet<_> = draft.kept_checks.iter().filter_map(|&index| new.lines.get(index)).map(parts).collect();
    let is_generated = |line: &Line| {
        line.prefix().is_some_and(|prefix| prefixes.iter().any(|it| *it == prefix)) && !kept.contains(&parts(line))
    };
    Ok((1..).zip(&old.lines).filter(|(_, line)| is_generated(line)).map(|(number, _)| number).collect())
}
