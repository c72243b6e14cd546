//! What FileCheck says of a draft, and whether the generated or the hand-kept checks are at fault.

use super::Note;
use super::draft::Draft;
use super::session::Session;
use crate::error::Result;
use crate::lit::Expectation;
use crate::run::Rejection;
use crate::syntax::{Line, Source};

#[derive(Clone)]
pub enum Verdict {
    Accepted,
    /// The generated checks pass by themselves.
    HandKeptRejected(Rejection),
    Rejected(Rejection),
    /// FileCheck was not asked, as checks would be lost.
    Loses,
}

impl Verdict {
    /// Lower is better.
    pub fn rank(&self) -> u8 {
        match self {
            Self::Accepted => 0,
            Self::HandKeptRejected(_) => 1,
            Self::Rejected(_) => 2,
            Self::Loses => 3,
        }
    }
}

/// Judges the drafts of one text.
pub struct Judge<'t> {
    text: &'t [u8],
    /// The run whose generated checks failed last. It will most likely fail again, and one failure is enough.
    suspect: Option<usize>,
}

impl<'t> Judge<'t> {
    pub fn new(text: &'t [u8]) -> Self {
        Self { text, suspect: None }
    }

    /// Also gives the runs that upstream skips, that fail or lose checks, and whose checks we could generate.
    pub fn verdict(&mut self, session: &mut Session, draft: &mut Draft) -> Result<(Verdict, Vec<usize>)> {
        if draft.loses(session.request) {
            return Ok((Verdict::Loses, draft.bereft.clone()));
        } else if !session.request.verifies {
            // With no verdict to go by, what upstream skips is regenerated.
            return Ok((Verdict::Accepted, draft.adoptable.clone()));
        } else if let Some(suspect) = self.suspect {
            let rejections = session.rejections(&draft.bytes, &draft.bytes, Some(suspect))?;
            if let Some(rejection) = self.first_of_generated(session, draft, &rejections)? {
                return Ok((Verdict::Rejected(rejection), Vec::new()));
            }
        }
        let rejections = session.rejections(&draft.bytes, &draft.bytes, None)?;
        if session.expectation(self.text)? == Expectation::Fail {
            draft.notes.push(Note::ExpectedToFail { fails: !rejections.is_empty() });
            return Ok((Verdict::Accepted, Vec::new()));
        }
        let verdict = match (self.first_of_generated(session, draft, &rejections)?, rejections.first()) {
            (Some(rejection), _) => {
                self.suspect = Some(rejection.run);
                Verdict::Rejected(rejection)
            }
            (None, Some(first)) => Verdict::HandKeptRejected(first.clone()),
            (None, None) => Verdict::Accepted,
        };
        Ok((verdict, rejections.iter().map(|it| it.run).filter(|run| draft.adoptable.contains(run)).collect()))
    }

    /// The first of the rejections that stands even without the hand-kept checks.
    fn first_of_generated(
        &self,
        session: &mut Session,
        draft: &Draft,
        rejections: &[Rejection],
    ) -> Result<Option<Rejection>> {
        for rejection in rejections.iter().filter(|it| draft.generated_runs.contains(&it.run)) {
            let (source, execution) = (Source::new(&draft.bytes), session.execution(self.text)?);
            let file = source.parse(session.language);
            let prefixes = &execution.plan.runs[rejection.run].filecheck.prefixes;
            let is_kept = |index: usize, line: &Line| match line.directive() {
                Some(it) => {
                    prefixes.iter().any(|own| own == it.prefix) && draft.kept_checks.binary_search(&(index + 1)).is_ok()
                }
                // FileCheck also reads a check that follows code on its line.
                None => line.text.contains(':') && prefixes.iter().any(|prefix| line.text.contains(prefix.as_str())),
            };
            let alone = file.edited(|index, line| Some(if is_kept(index, line) { &[][..] } else { line.bytes }.into()));
            if alone == draft.bytes || rejection.lacks_checks() {
                return Ok(Some(rejection.clone()));
            } else if let Some(own) = session.rejections(&draft.bytes, &alone, Some(rejection.run))?.pop()
                && !own.lacks_checks()
            {
                return Ok(Some(own));
            }
        }
        Ok(None)
    }
}
