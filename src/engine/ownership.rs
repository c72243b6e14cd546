//! Which of a test's checks an update writes, and which are its author's.

use rustc_hash::FxHashSet;

use super::search::best_trial;
use super::tester::Tester;
use crate::error::Result;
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
    let kept: FxHashSet<&str> =
        draft.kept_checks.iter().filter_map(|number| Some(new.lines.get(number - 1)?.code())).collect();
    let is_generated = |line: &Line| {
        line.prefix().is_some_and(|prefix| prefixes.iter().any(|it| *it == prefix)) && !kept.contains(line.code())
    };
    Ok((1..).zip(&old.lines).filter(|(_, line)| is_generated(line)).map(|(number, _)| number).collect())
}
