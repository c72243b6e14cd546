//! `--minimal` and `--only`: puts old checks back into a finished update, as far as FileCheck allows.

use std::sync::Arc;

use rayon::prelude::*;

use super::drafting::draft;
use super::guard::Proposal;
use super::note::{Note, Severity};
use super::search::best_trial;
use super::tester::Tester;
use crate::error::{Error, Result};
use crate::filecheck::Matcher;
use crate::lit::Expectation;
use crate::review::{Keeping, Merged, demangled, merged};
use crate::run::Rejection;
use crate::syntax::{Preamble, Source};

/// A stale block may hide the next, where that uses its variables.
const MAX_ROUNDS: usize = 24;

/// The smallest change to `old` that passes and covers what `plain` does. At worst, that is `plain`.
pub fn minimised(tester: &mut Tester, old: &[u8], plain: Proposal, is_header_edited: bool) -> Result<Proposal> {
    if plain.bytes == old {
        return Ok(plain);
    }
    let has_verdict = has_verdict(tester, old)?;
    if has_verdict && plain.hand_written_failure.is_none() {
        // Another header asks for other checks.
        let blocks = !is_header_edited && has_same_header(old, &plain.bytes);
        let keeping = Keeping { blocks, layout: true, ..Keeping::default() };
        if let Ok((merged, rejections)) = search(tester, old, &plain, keeping)
            && rejections.is_empty()
        {
            return Ok(with_merge(plain, old, &merged));
        }
    }
    // Other names move no line, and change nothing that FileCheck matches.
    let renamed = merged(old, &plain.bytes, &Keeping::default());
    let mut failing = |text: &[u8]| tester.rejections(text, text, None).map(|it| it.len());
    let holds = !has_verdict || failing(&renamed.bytes)? <= failing(&plain.bytes)?;
    Ok(if holds { with_merge(plain, old, &renamed) } else { plain })
}

/// `old`, with the checks that `plain` has for the functions called `names`, mangled or not.
pub fn restricted(tester: &mut Tester, old: &[u8], plain: Proposal, names: &[String]) -> Result<Proposal> {
    let is_named = |function: &str| {
        let readable = demangled(function);
        names
            .iter()
            .any(|name| [function, &readable, readable.split('(').next().unwrap_or_default()].contains(&name.as_str()))
    };
    let blocks = tester.request.is_minimal(tester.test.config) && has_verdict(tester, old)?;
    let keeping = Keeping { blocks, layout: true, only: Some(&is_named), ..Keeping::default() };
    let (merged, rejections) = search(tester, old, &plain, keeping)?;
    if !merged.has_function {
        return Err(Error::NoSuchFunction(names.join("`, `")));
    }
    let mut proposal = with_merge(plain, old, &merged);
    if let Some(first) = rejections.first().filter(|_| proposal.hand_written_failure.is_none()) {
        let line = tester.line_of(first.run);
        let is_elsewhere =
            |index: usize| merged.kept.iter().any(|it| it.is_of_other_function && it.lines.contains(&index));
        let others_fail = rejections.iter().flat_map(Rejection::failing_checks).any(|(index, _)| is_elsewhere(index));
        if !others_fail || tester.rejections(old, old, None)?.is_empty() {
            return Err(Error::NotAlone { line, failure: first.failure.clone() });
        }
        proposal.notes.push(Note::OtherFunctionsFail { line });
    }
    Ok(proposal)
}

fn has_verdict(tester: &mut Tester, text: &[u8]) -> Result<bool> {
    Ok(tester.request.verifies && tester.expectation(text)? == Expectation::Pass)
}

fn has_same_header(old: &[u8], new: &[u8]) -> bool {
    let [old, new] = [old, new].map(|text| Preamble::of(text).headers);
    old.iter().map(|it| &it.arguments).eq(new.iter().map(|it| &it.arguments))
}

/// The notes are those of a plain update, and so tell of more than the merge has done.
fn with_merge(mut proposal: Proposal, old: &[u8], merged: &Merged) -> Proposal {
    let (stays, mut kept) = (|number: usize| merged.has_old_line(number - 1), Vec::new());
    proposal.notes.retain_mut(|note| match note {
        Note::Dropped { line, .. } => {
            kept.extend(stays(*line).then_some(*line));
            !stays(*line)
        }
        Note::ReplacedHandWritten(lines) => {
            kept.extend(lines.extract_if(.., |line| stays(*line)));
            !lines.is_empty()
        }
        Note::KeptHandWritten(lines) => {
            kept.append(lines);
            false
        }
        _ => true,
    });
    kept.sort_unstable();
    let is_conversion = Preamble::of(old).headers.is_empty();
    proposal.notes.extend((is_conversion && !kept.is_empty()).then_some(Note::KeptHandWritten(kept)));
    proposal.notes.retain(|note| merged.bytes != old || note.severity() != Severity::Info);
    Proposal { bytes: merged.bytes.clone(), ..proposal }
}

/// Merges, and lets go of the old blocks that FileCheck rejects, until it rejects none of those.
fn search(tester: &mut Tester, old: &[u8], plain: &Proposal, mut keeping: Keeping) -> Result<(Merged, Vec<Rejection>)> {
    let (mut new, mut outputs) = (plain.bytes.clone(), tester.execution(&plain.bytes)?);
    // Where output holds line numbers, the new checks must be those for the lines as the merge leaves them.
    let mut follow_lines = |tester: &mut Tester, text: &[u8], new: &mut Vec<u8>| {
        let own = tester.execution(text)?;
        let have_moved = !Arc::ptr_eq(&own, &outputs);
        if have_moved {
            let repairs = best_trial(tester, &plain.bytes, false)?.repairs;
            (*new, outputs) = (draft(tester, text, false, &repairs)?.bytes, own);
        }
        Result::Ok(have_moved)
    };
    if has_same_header(old, &plain.bytes) && !plain.licence.edits_prefixes {
        follow_lines(tester, old, &mut new)?;
    }
    for _ in 0..MAX_ROUNDS {
        let merged = merged(old, &new, &keeping);
        if follow_lines(tester, &merged.bytes, &mut new)? {
            continue;
        } else if !has_verdict(tester, old)? {
            return Ok((merged, Vec::new()));
        }
        // FileCheck is slow to fail, as it looks for what was meant, so it is asked only once the matcher is content.
        let (mut stale, mut rejections) = (stale_blocks(&merged, &foreseen_failures(tester, &merged)?), Vec::new());
        if stale.is_empty() {
            rejections = tester.rejections(&merged.bytes, &merged.bytes, None)?;
            stale = stale_blocks(&merged, &Vec::from_iter(rejections.iter().flat_map(Rejection::failing_checks)));
        }
        if stale.is_empty() {
            return Ok((merged, rejections));
        }
        keeping.stale.extend(stale);
    }
    Err(Error::Unsettled)
}

/// The lines at which the runs will fail, as `Rejection::failing_checks` would give them.
fn foreseen_failures(tester: &mut Tester, merged: &Merged) -> Result<Vec<(usize, bool)>> {
    if merged.kept.iter().all(|it| it.is_of_other_function) {
        return Ok(Vec::new());
    }
    let (execution, source) = (tester.execution(&merged.bytes)?, Source::new(&merged.bytes));
    let runs = (0..execution.outputs.len())
        .filter_map(|run| Some((tester.filecheck_settings(&execution, run), execution.output(run)?)));
    let mut runs: Vec<_> = runs.collect();
    runs.dedup_by(|one, other| one.0.prefixes == other.0.prefixes && one.1[..] == other.1[..]);
    let failures = runs.par_iter().flat_map_iter(|(settings, output)| {
        let matcher = Matcher::new(settings, &String::from_utf8_lossy(output));
        let lines = source.text().lines().enumerate();
        let compiled =
            lines.filter_map(|(index, line)| Some((index, matcher.compile(&settings.check_in(line)?, index + 1))));
        let (indices, checks): (Vec<_>, Vec<_>) = compiled.unzip();
        matcher.failures(&checks).into_iter().map(move |(check, lacks_variable)| (indices[check], lacks_variable))
    });
    Ok(failures.collect())
}

/// A variable may be undefined only because an earlier block failed, so that counts only where nothing else does.
fn stale_blocks(merged: &Merged, failures: &[(usize, bool)]) -> Vec<usize> {
    let blocks = |lacks_variable: bool| {
        let blocks = failures.iter().filter(|it| it.1 == lacks_variable).filter_map(|&(index, _)| {
            let block = merged.kept.get(merged.kept.partition_point(|it| it.lines.end <= index))?;
            (block.lines.contains(&index) && !block.is_of_other_function).then_some(block.origin)
        });
        blocks.collect::<Vec<_>>()
    };
    Some(blocks(false)).filter(|blocks| !blocks.is_empty()).unwrap_or_else(|| blocks(true))
}
