//! The last look at every command's result, independent of how it was made.

use super::mended_text::check_only_checks_differ;
use super::note::Note;
use super::tester::Tester;
use crate::error::{Error, Result, ToolFailure};
use crate::filecheck::Pattern;
use crate::mending::{Edit, Evidence};
use crate::review::Review;
use crate::syntax::{Line, NOTE, OldChecks, Source, TRAILER_NOTE, without_prefix_options};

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

pub fn approve(tester: &mut Tester, old: &[u8], proposal: Proposal) -> Result<Outcome> {
    if proposal.bytes != old {
        check_text_is_kept(tester, old, &proposal)?;
    }
    Ok(Outcome::Done(Approved(proposal)))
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
    let may_go = |index: usize, line: &Line| {
        let is_dead = || dead.as_ref().is_some_and(|old| old.is_generated(index));
        let is_check =
            |prefix| prefixes.contains(&prefix) || Pattern::new(line.pattern()).matches_anything() || is_dead();
        let is_filler = matches!(line.code(), "" | ";" | ";." | "//" | "//." | "#" | "#.");
        line.prefix().is_some_and(is_check)
            || is_filler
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
    let mut lines = old.lines.iter().enumerate().take(licence.rewrites_code_from.unwrap_or(usize::MAX));
    let mut rest = new.lines.iter();
    match lines.find(|&(index, line)| !may_go(index, line) && !rest.any(|other| is_same(line, other))) {
        Some((index, _)) => Err(Error::WouldLoseText { line: index + 1 }),
        None => Ok(()),
    }
}
