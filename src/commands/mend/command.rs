//! The steps of `utc mend`: run the test, repair its text, and let FileCheck and the guard judge the result.

use std::ops::Range;
use std::path::Path;

use super::bytes::{bytes_of, shown, text_of};
use super::outdated::outdated_exclusions;
use super::repair::{Mended, repair};
use super::runs::{Breakage, Part, Run, Standing};
use crate::engine::{Licence, Note, Outcome, Proposal, Request, Test, Tester, approve, generated_checks};
use crate::error::{Error, Result};
use crate::lit::{Expect, Expectation, FileCheck};
use crate::mending::{Edit, EditKind};
use crate::run::Rejection;
use crate::syntax::Source;
use crate::text::regex;

/// New lines of checks move the code, and so may break the checks that spell out its line numbers.
const ROUNDS: usize = 3;

pub fn mend(request: &Request, test: Test) -> Result<Outcome> {
    if !request.verifies {
        return Err(Error::Usage("only FileCheck can tell what needs mending, so --no-verify does not apply".into()));
    }
    let mut tester = Tester::new(request, test)?;
    tester.runs_every_line = true;
    match tester.expectation(test.bytes)? {
        Expectation::Unsupported(reason) => return Ok(Outcome::Skipped(reason)),
        Expectation::Fail => return Ok(Outcome::Skipped("XFAIL applies, so it is meant to fail".into())),
        Expectation::Pass => {}
    }
    let licence = Licence { edits_hand_written_checks: true, ..Licence::default() };
    let mut proposal =
        Proposal { licence, notes: unverified_lines(&mut tester, test.bytes)?, ..Proposal::of(test.bytes.to_vec()) };
    let mut may_mend = true;
    for round in 0.. {
        // Each line ran on the test as it was.
        unverified_lines(&mut tester, &proposal.bytes).map_err(|error| match error {
            Error::Tool { line, failure, .. } => Error::BrokenByEdits { line, failure },
            other => other,
        })?;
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
    proposal.notes.extend(outdated_exclusions(&mut tester, &proposal)?);
    approve(&mut tester, test.bytes, proposal)
}

/// The lines that cannot be run here. One that fails is an error: checks are never fitted to a failed tool's output.
fn unverified_lines(tester: &mut Tester, text: &[u8]) -> Result<Vec<Note>> {
    let (own, execution) = (tester.execution(tester.test.bytes)?, tester.execution(text)?);
    let has_run = execution.failures.len() < execution.plan.lines.len();
    let note = |(index, error): &(usize, Error)| {
        let line = own.plan.lines[*index].source.number();
        match error.clone() {
            Error::UnknownSubstitution { .. } | Error::MissingTool { .. } if has_run => {
                Ok(Note::NotVerified { line, reason: error.to_string() })
            }
            Error::Tool { failure, assumed, .. } => Err(Error::Tool { line, failure, assumed }),
            other => Err(other),
        }
    };
    execution.failures.iter().map(note).collect()
}

/// The lines of the test that a run's FileCheck reads its checks from, if any: all, or a part for `split-file`.
fn part_read_by(filecheck: &FileCheck, parts: &[(&str, Range<usize>)], keeps_numbers: bool) -> Option<Part> {
    if filecheck.checks_the_test() {
        return Some(Part::WHOLE);
    }
    let is_named =
        |name: &str| filecheck.command.arguments().any(|it| !it.starts_with('-') && Path::new(it).ends_with(name));
    let named = parts.iter().filter(|(name, _)| filecheck.command.expect == Expect::Success && is_named(name));
    let (_, indices) = named.max_by_key(|(name, _)| name.len())?;
    Some(Part {
        numbers: indices.start + 1..indices.end + 1,
        lines_before: if keeps_numbers { 0 } else { indices.start },
    })
}

/// Nothing if FileCheck objects to something else than where the test's checks match.
fn mend_once(tester: &mut Tester, bytes: &[u8], rejections: &[Rejection]) -> Result<Option<Mended>> {
    let execution = tester.execution(bytes)?;
    let (plan, text) = (&execution.plan, text_of(bytes));
    let source = Source::new(bytes);
    let parts = source.parse(tester.language).parts();
    let keeps_numbers = plan.commands().any(|command| command.has_flag("leading-lines"));
    let part = |run: usize| part_read_by(&plan.runs[run].filecheck, &parts, keeps_numbers);
    for &Rejection { run, .. } in rejections {
        if part(run).is_none() {
            return Ok(None);
        } else if execution.output(run).is_some_and(|output| output.trim_ascii().is_empty()) {
            return Err(Error::NoOutput { line: tester.line_of(run) });
        }
    }
    let own: Vec<(usize, Part)> = (0..plan.runs.len()).filter_map(|run| Some((run, part(run)?))).collect();
    let outputs: Vec<Option<String>> =
        own.iter().map(|(run, _)| execution.output(*run).map(|it| text_of(it))).collect();
    let runs = own.into_iter().zip(&outputs).map(|((run, part), output)| Run {
        part,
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
    let breakage = Breakage {
        text: &text,
        file_name: &file_name,
        language: tester.language,
        runs,
        generated,
        allows_drops: *allow_drops,
        evidence,
    };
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
