//! The steps of `utc tidy`.

use super::tidier::Tidier;
use crate::engine::{Licence, Note, Outcome, Proposal, Request, Test, Tester, approve, best_trial};
use crate::error::{Error, Result};
use crate::formats::Kind;
use crate::lit::Expectation;
use crate::syntax::Preamble;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tidying {
    /// Only prefixes that have no checks go, from any test, as with `update_test_prefix.py`.
    Prefixes,
    Remove,
    RemoveAndMerge,
}

pub fn tidy(request: &Request, test: Test, tidying: Tidying) -> Result<Outcome> {
    let preamble = Preamble::of(test.bytes);
    let (generated, merges) =
        (Kind::of_test(&preamble).filter(|_| !preamble.opts_out), tidying == Tidying::RemoveAndMerge);
    if generated.is_none() && tidying != Tidying::Prefixes {
        return Ok(Outcome::Skipped("its checks are not generated".into()));
    }
    let mut tester = Tester::new(request, test)?;
    let tidier = Tidier { arrangement: tester.kind.about().arrangement, language: tester.language };
    let licence = Licence { edits_prefixes: true, removes_dead_checks: true, ..Licence::default() };
    let mut notes = Vec::new();
    let without_dead = if tidying == Tidying::Prefixes {
        test.bytes.to_vec()
    } else {
        tidier.without_dead_checks(&tester, test.bytes, &mut notes)?
    };
    let bytes = tidier.without_unused_prefixes(&without_dead, &mut notes)?;
    if notes.is_empty() && bytes == test.bytes && !merges {
        return approve(&mut tester, test.bytes, Proposal::of(bytes));
    }

    if let Expectation::Unsupported(reason) = tester.expectation(&bytes)? {
        return Ok(Outcome::Skipped(reason));
    }
    let regenerated = generated.map(|_| tidier.regenerated(&mut tester, &bytes, &bytes)).transpose()?;
    let mut bytes = match regenerated.flatten() {
        Some(regenerated) => regenerated,
        // A stale test that still passes keeps its checks as they are.
        None => match tester.rejections(&bytes, &bytes, None)?.into_iter().next() {
            Some(rejection) if tester.expectation(&bytes)? == Expectation::Pass => {
                let message = "the test fails here; run `utc update` on it first".into();
                return Err(Error::Malformed { line: tester.line_of(rejection.run), message });
            }
            _ => return approve(&mut tester, test.bytes, Proposal { notes, licence, ..Proposal::of(bytes) }),
        },
    };
    for merge in [Tidier::with_equal_runs_merged, Tidier::with_common_prefixes].into_iter().filter(|_| merges) {
        let Some(edited) = merge(&tidier, &mut tester, &bytes)? else { continue };
        let edited = tidier.without_dead_checks(&tester, &edited, &mut Vec::new())?;
        let Some(merged) = tidier.regenerated(&mut tester, &edited, &bytes)? else { continue };
        let trimmed = tidier.without_unused_prefixes(&merged, &mut Vec::new())?;
        let Some(merged) = tidier.regenerated(&mut tester, &trimmed, &bytes)? else { continue };
        // What needs a repair, upstream's scripts would break.
        if merged.len() < bytes.len() && best_trial(&mut tester, &merged, false)?.repairs.is_empty() {
            bytes = merged;
            notes.extend((!notes.contains(&Note::MergedPrefixes)).then_some(Note::MergedPrefixes));
        }
    }
    approve(&mut tester, test.bytes, Proposal { notes, licence, ..Proposal::of(bytes) })
}
