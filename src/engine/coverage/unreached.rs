//! FileCheck stops at a check that fails. Those below it may be sound, and worth keeping.

use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::engine::tester::{Execution, Tester};
use crate::error::Result;
use crate::filecheck::Directive;
use crate::run::Matches;
use crate::syntax::WrittenCheck;

/// Each round gets past one failure in each function. A function with more has little left that is sound.
const MAX_ROUNDS: usize = 16;

/// As `Tester::matches`, but asks again without the checks that fail, and those that are chained to them.
pub fn matches_past_failures(
    tester: &Tester,
    execution: &Execution,
    text: &[u8],
    checks: &[WrittenCheck],
) -> Result<Vec<Option<Arc<Matches>>>> {
    let mut all = tester.matches(execution, text)?;
    let mut left_out = FxHashSet::default();
    for _ in 0..MAX_ROUNDS {
        let (known, mut is_in_chain) = (left_out.len(), false);
        for WrittenCheck { index, check, .. } in checks {
            is_in_chain &= matches!(check.directive, Directive::Next | Directive::Same | Directive::Empty);
            is_in_chain |= all.iter().flatten().any(|matches| matches.failed.contains(index));
            left_out.extend(is_in_chain.then_some(*index));
        }
        if left_out.len() == known {
            break;
        }
        let lines = text.lines_with_terminator().enumerate();
        let rest = bstr::concat(lines.map(|(index, line)| if left_out.contains(&index) { b"\n" } else { line }));
        // With no check left, FileCheck gives no verdict.
        let Ok(later) = tester.matches(execution, &rest) else { break };
        for (matches, later) in all.iter_mut().zip(later).filter_map(|(own, later)| own.as_mut().zip(later)) {
            Arc::make_mut(matches).add_unreached(&later);
        }
    }
    Ok(all)
}
