//! The steps of `utc mend`: run the test, repair its text, and let FileCheck and the guard judge the result.

use rustc_hash::FxHashSet;

use super::bytes::{bytes_of, shown, text_of};
use super::repair::{Mended, repair};
use super::runs::{Breakage, Run, Standing};
use crate::engine::{Licence, Note, Outcome, Proposal, Request, Test, Tester, approve, generated_checks};
use crate::error::{Error, Result};
use crate::filecheck::{Check, Directive, Settings};
use crate::lit::Expectation;
use crate::mending::{Edit, EditKind};
use crate::run::Rejection;
use crate::text::regex;

/// New lines of checks move the code, and so may break the checks that spell out its line numbers.
const ROUNDS: usize = 3;

pub fn mend(request: &Request, test: Test) -> Result<Outcome> {
    if !request.verifies {
        return Err(Error::Usage("only FileCheck can tell what needs mending, so --no-verify does not apply".into()));
    }
    let mut tester = Tester::new(request, test)?;
    match tester.expectation(test.bytes)? {
        Expectation::Unsupported(reason) => return Ok(Outcome::Skipped(reason)),
        Expectation::Fail => return Ok(Outcome::Skipped("XFAIL applies, so it is meant to fail".into())),
        Expectation::Pass => {}
    }
    let licence = Licence { edits_hand_written_checks: true, ..Licence::default() };
    let mut proposal =
        Proposal { licence, notes: unverified_runs(&mut tester, test.bytes)?, ..Proposal::of(test.bytes.to_vec()) };
    let mut may_mend = true;
    for round in 0.. {
        unverified_runs(&mut tester, &proposal.bytes)?;
        let rejections = tester.rejections(&proposal.bytes, &proposal.bytes, None)?;
        let Some(first) = rejections.first().cloned() else { break };
        let mended =
            if may_mend && round < ROUNDS { mend_once(&mut tester, &proposal.bytes, &rejections)? } else { None };
        let Some(Mended { text, edits, evidence }) = mended else {
            return Err(Error::NotMended {
                line: tester.line_of(first.run),
                failure: first.failure,
                has_tried: round > 0,
            });
        };
        may_mend = edits.iter().any(|edit| edit.kind != EditKind::Changed);
        (proposal.bytes, proposal.evidence) = (bytes_of(&text), evidence);
        add_edits(&mut proposal.edits, edits);
    }
    if proposal.edits.iter().any(may_vary) && tester.execute_again(&proposal.bytes)? {
        let rejection = tester.rejections(&proposal.bytes, &proposal.bytes, None)?.into_iter().next();
        rejection.map_or(Ok(()), |it| {
            Err(Error::NotMended { line: tester.line_of(it.run), failure: it.failure, has_tried: true })
        })?;
    }
    // The lines without FileCheck have not run yet, and the test is only green if they pass too.
    if tester.execution(&proposal.bytes)?.plan.lines.iter().any(|line| !line.is_needed) {
        let whole = tester.run_every_line(&proposal.bytes)?;
        whole.failure.map_or(Ok(()), Err)?;
        proposal.notes = whole.unverified;
    }
    proposal.notes.extend(outdated_exclusions(&mut tester, &proposal)?);
    approve(&mut tester, test.bytes, proposal)
}

/// Checks are never fitted to the output of a tool that failed.
fn unverified_runs(tester: &mut Tester, text: &[u8]) -> Result<Vec<Note>> {
    let execution = tester.execution(text)?;
    let errors = execution.outputs.iter().enumerate().filter_map(|(run, it)| Some((run, it.as_ref()?.as_ref().err()?)));
    let has_output = (0..execution.outputs.len()).any(|run| execution.output(run).is_some());
    let note = |(run, error): (usize, &Error)| match error {
        Error::UnknownSubstitution { .. } | Error::MissingTool { .. } if has_output => {
            Ok(Note::NotVerified { line: tester.line_of(run), reason: error.to_string() })
        }
        _ => Err(error.clone()),
    };
    errors.map(note).collect()
}

/// Nothing if FileCheck objects to something else than where the test's checks match.
fn mend_once(tester: &mut Tester, bytes: &[u8], rejections: &[Rejection]) -> Result<Option<Mended>> {
    let execution = tester.execution(bytes)?;
    let (plan, text) = (&execution.plan, text_of(bytes));
    for &Rejection { run, .. } in rejections {
        if !plan.runs[run].filecheck.checks_the_test() {
            return Ok(None);
        } else if execution.output(run).is_some_and(|output| output.trim_ascii().is_empty()) {
            return Err(Error::NoOutput { line: tester.line_of(run) });
        }
    }
    let own: Vec<usize> = (0..plan.runs.len()).filter(|&run| plan.runs[run].filecheck.checks_the_test()).collect();
    let outputs: Vec<Option<String>> = own.iter().map(|&run| execution.output(run).map(|it| text_of(it))).collect();
    let runs = own.iter().zip(&outputs).map(|(&run, output)| Run {
        line: tester.line_of(run),
        settings: tester.filecheck_settings(&execution, run),
        output: output.as_deref().unwrap_or_default(),
        standing: match output {
            None => Standing::Unknown,
            Some(_) if rejections.iter().any(|it| it.run == run) => Standing::Fails,
            Some(_) => Standing::Passes,
        },
    });
    let (runs, file_name, Request { allow_drops, evidence, .. }) = (runs.collect(), tester.file_name(), tester.request);
    let generated = generated_checks(tester, bytes)?;
    let breakage =
        Breakage { text: &text, file_name: &file_name, runs, generated, allows_drops: *allow_drops, evidence };
    let mut mended = repair(&breakage).map_err(|mut refusal| {
        refusal.output.iter_mut().for_each(|(_, line)| *line = shown(line));
        Error::Unmendable(refusal)
    })?;
    mended.edits.iter_mut().for_each(|edit| (edit.before, edit.after) = (shown(&edit.before), shown(&edit.after)));
    Ok((!mended.edits.is_empty()).then_some(mended))
}

/// A line that is edited again has one edit.
fn add_edits(all: &mut Vec<Edit>, new: Vec<Edit>) {
    let earlier = all.len();
    for edit in new {
        match all[..earlier]
            .iter_mut()
            .find(|it| it.line == edit.line && it.after == edit.before && !edit.after.is_empty())
        {
            Some(first) => first.after = edit.after,
            None => all.push(edit),
        }
    }
    all.sort_by_key(|edit| (edit.kind != EditKind::Removed, edit.line));
}

/// Whether the edit brings in what may be a time, an address or the name of a temporary file.
fn may_vary(edit: &Edit) -> bool {
    let suspects = regex!(r"(?-u)[0-9]\.[0-9]{2,}\b|[0-9a-f]{9}|-[0-9a-f]{6}\b|[0-9]:[0-9]{2}:[0-9]|[0-9] ?[mnu]?s\b");
    suspects.find_iter(&edit.after).any(|found| !edit.before.contains(found.as_str()))
}

/// A `-NOT` that has a word which the compiler no longer prints, as the edits show, can no longer fail.
fn outdated_exclusions(tester: &mut Tester, proposal: &Proposal) -> Result<Vec<Note>> {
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
