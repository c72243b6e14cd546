//! The last look at every command's result, independent of how it was made.

use super::coverage::{bypassed_not, lost_check, vacuous_run};
use super::elsewhere::try_elsewhere;
use super::mended_text::check_only_checks_differ;
use super::note::Note;
use super::tester::Tester;
use crate::error::{Error, Result, ToolFailure};
use crate::filecheck::Pattern;
use crate::lit::{Expectation, Plan};
use crate::mending::{Edit, Evidence};
use crate::review::Review;
use crate::run::Rejection;
use crate::syntax::{Line, NOTE, OldChecks, Preamble, Source, TRAILER_NOTE, without_prefix_options};

/// What a command would have a test hold.
#[derive(Default)]
pub struct Proposal {
    /// It may be what the test holds already.
    pub bytes: Vec<u8>,
    pub licence: Licence,
    pub notes: Vec<Note>,
    pub review: Option<Box<Review>>,
    /// To hand-written checks.
    pub edits: Vec<Edit>,
    pub evidence: Evidence,
    /// The number of a RUN line whose hand-written checks fail, and FileCheck's message.
    pub hand_written_failure: Option<(usize, ToolFailure)>,
}

/// What the user has asked to have changed, beyond the checks that the RUN lines read.
#[derive(Clone, Copy, Default)]
pub struct Licence {
    pub edits_prefixes: bool,
    pub removes_dead_checks: bool,
    pub edits_hand_written_checks: bool,
    pub drops_hand_written_checks: bool,
    /// It is written even if the test then fails.
    pub may_fail: bool,
    /// The index of a line.
    pub rewrites_code_from: Option<usize>,
}

pub enum Outcome {
    Skipped(String),
    Done(Approved),
}

/// Only the guard makes one, and nothing else gets written.
pub struct Approved(Proposal);

impl Proposal {
    pub fn of(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }
}

impl Approved {
    pub fn proposal(&self) -> &Proposal {
        &self.0
    }

    pub fn with_note(mut self, note: Note) -> Self {
        self.0.notes.push(note);
        self
    }

    /// `next` was made from this one's bytes, and has the last word on them.
    pub fn followed_by(self, Self(next): Self) -> Self {
        let mut notes = self.0.notes;
        notes.extend(next.notes.into_iter().filter(|note| !notes.contains(note)).collect::<Vec<_>>());
        Self(Proposal { notes, review: self.0.review, ..next })
    }

    pub fn into_proposal(self) -> Proposal {
        self.0
    }
}

pub fn approve(tester: &mut Tester, old: &[u8], mut proposal: Proposal) -> Result<Outcome> {
    if proposal.bytes != old {
        check_text_is_kept(tester, old, &proposal)?;
        if !proposal.licence.may_fail {
            check_test_is_no_worse(tester, old, &mut proposal)?;
        }
    }
    if tester.request.verifies && !proposal.licence.may_fail {
        check_inline_filechecks(tester, old, &mut proposal)?;
    }
    Ok(Outcome::Done(Approved(proposal)))
}

/// A FileCheck that is no run gives its verdict only as part of its line.
fn check_inline_filechecks(tester: &Tester, old: &[u8], proposal: &mut Proposal) -> Result<()> {
    let applies = |plan: &Plan| plan.expectation == Expectation::Pass && plan.has_inline_filecheck();
    if proposal.hand_written_failure.is_some() || !tester.first_plan().is_some_and(applies) {
        return Ok(());
    }
    match tester.run_every_line(&proposal.bytes)?.failure {
        Some(Error::Tool { line, failure, .. }) => {
            let failed_before = proposal.bytes == old || tester.run_every_line(old)?.failure.is_some();
            if !failed_before || Preamble::of(old).headers.len() != Preamble::of(&proposal.bytes).headers.len() {
                return Err(Error::WouldFail { line, failure, failed_before });
            }
            proposal.hand_written_failure = Some((line, failure));
            Ok(())
        }
        other => other.map_or(Ok(()), Err),
    }
}

fn check_test_is_no_worse(tester: &mut Tester, old: &[u8], proposal: &mut Proposal) -> Result<()> {
    let Proposal { bytes, licence, notes, hand_written_failure, .. } = proposal;
    let new = &bytes[..];
    let is_conversion = Preamble::of(old).headers.is_empty() && !Preamble::of(new).headers.is_empty();
    let execution = tester.execution(new)?;
    if let Some(run) = is_conversion.then(|| vacuous_run(&execution.plan, new, tester.language)).flatten() {
        let prefixes = execution.plan.runs[run].filecheck.prefixes.join(", ");
        return Err(match &execution.outputs[run] {
            Some(Err(cannot_run)) => cannot_run.clone(),
            _ => Error::NoChecks { line: tester.line_of(run), prefixes },
        });
    }
    if !tester.request.verifies || tester.expectation(old)? != Expectation::Pass {
        return Ok(());
    }
    // A RUN line that passed must still pass. A test that gets its first header must pass whole.
    for Rejection { run, failure } in tester.rejections(new, new, None)? {
        let failed_before = !tester.rejections(old, old, Some(run))?.is_empty();
        if is_conversion || !failed_before {
            return Err(Error::WouldFail { line: tester.line_of(run), failure, failed_before });
        }
    }
    for (run, output) in execution.plan.runs.iter().zip(&execution.outputs) {
        let checks_in = |text| {
            let source = Source::new(text);
            let checks = source.parse(tester.language).checks(|it| run.filecheck.prefixes.iter().any(|own| own == it));
            Vec::from_iter(checks.iter().map(|it| (it.check.directive, it.check.pattern.spelling().to_owned())))
        };
        // Nothing can show that it would still pass.
        if let Some(Err(error)) = output
            && checks_in(old) != checks_in(new)
        {
            return Err(error.clone());
        }
    }
    let may_lose =
        licence.edits_hand_written_checks || licence.drops_hand_written_checks || licence.rewrites_code_from.is_some();
    if !may_lose && let Some(line) = lost_check(tester, old, new)? {
        return Err(Error::WouldLoseCheck { line });
    } else if !may_lose
        && !is_conversion
        && let Some(line) = bypassed_not(tester, old, new)?
    {
        return Err(Error::WouldBypassNot { line });
    }
    if hand_written_failure.is_none() {
        let line_of = |note: &Note| note.line().filter(|_| matches!(note, Note::NotVerified { .. }));
        let known: Vec<usize> = notes.iter().filter_map(line_of).collect();
        notes.extend(
            try_elsewhere(tester, old, new, is_conversion)?
                .into_iter()
                .filter(|it| line_of(it).is_none_or(|line| !known.contains(&line))),
        );
    }
    Ok(())
}

/// Every line of code and prose must still be there, in order, with its bytes.
fn check_text_is_kept(tester: &Tester, old: &[u8], Proposal { bytes: new, licence, .. }: &Proposal) -> Result<()> {
    let (old, new) = (Source::new(old), Source::new(new));
    let (old, new) = (old.parse(tester.language), new.parse(tester.language));
    let runs = tester.plan(old.script()?).map(|plan| plan.runs).unwrap_or_default();
    let prefixes: Vec<&str> = runs.iter().flat_map(|run| &run.filecheck.prefixes).map(String::as_str).collect();
    if licence.edits_hand_written_checks {
        return check_only_checks_differ(&old, &new, &prefixes);
    }
    let dead = licence.removes_dead_checks.then(|| OldChecks::new(&old, tester.kind.about().arrangement, |_| Some("")));
    let banner = crate::syntax::mlir::banner_lines(&old);
    let may_go = |index: usize, line: &Line| {
        let is_dead = || dead.as_ref().is_some_and(|old| old.is_generated(index));
        let is_check =
            |prefix| prefixes.contains(&prefix) || Pattern::new(line.pattern()).matches_anything() || is_dead();
        let is_filler = matches!(line.code(), "" | ";" | ";." | "//" | "//." | "#" | "#.");
        line.prefix().is_some_and(is_check)
            || is_filler
            || banner.contains(&index)
            || line.text.contains(NOTE)
            || line.text.ends_with(TRAILER_NOTE)
    };
    let is_same = |a: &Line, b: &Line| match a.context.starts_in_string || a.context.ends_in_string {
        true => a.bytes.trim_ascii_start() == b.bytes.trim_ascii_start(),
        false if licence.edits_prefixes && a.text.contains("RUN:") => {
            without_prefix_options(a.code()) == without_prefix_options(b.code())
        }
        false => a.code() == b.code(),
    };
    let mut rest = new.lines.iter();
    for (index, line) in old.lines.iter().enumerate().take(licence.rewrites_code_from.unwrap_or(usize::MAX)) {
        if !may_go(index, line) {
            let without_check = old.check_at(index, |prefix| prefixes.contains(&prefix)).and_then(|it| it.remainder);
            let is_kept = |other: &Line| {
                is_same(line, other) || without_check.is_some_and(|code| other.code().starts_with(code.trim()))
            };
            if without_check != Some("") && !rest.any(is_kept) {
                return Err(Error::WouldLoseText { line: index + 1 });
            }
        }
    }
    Ok(())
}
