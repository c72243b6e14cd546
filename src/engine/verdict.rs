//! What FileCheck says of a draft, and whether the generated or the hand-written checks are at fault.

use super::coverage::lost_check;
use super::draft::Draft;
use super::note::Note;
use super::tester::Tester;
use crate::error::Result;
use crate::lit::Expectation;
use crate::run::Rejection;
use crate::syntax::Source;

#[derive(Clone)]
pub enum Verdict {
    Accepted,
    /// The checks pass, but nothing stands for one that was written by hand.
    Uncovers,
    /// The generated checks pass by themselves.
    HandWrittenRejected(Rejection),
    Rejected(Rejection),
    /// FileCheck was not asked, as checks would be lost.
    Loses,
}

impl Verdict {
    /// Lower is better.
    pub fn rank(&self) -> u8 {
        match self {
            Self::Accepted => 0,
            Self::Uncovers => 1,
            Self::HandWrittenRejected(_) => 2,
            Self::Rejected(_) => 3,
            Self::Loses => 4,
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
    pub fn verdict(&mut self, tester: &mut Tester, draft: &mut Draft) -> Result<(Verdict, Vec<usize>)> {
        if draft.loses(tester.request) {
            return Ok((Verdict::Loses, draft.runs_losing_checks.clone()));
        } else if !tester.request.verifies {
            // With no verdict to go by, what upstream skips is regenerated.
            return Ok((Verdict::Accepted, draft.adoptable.clone()));
        } else if let Some(suspect) = self.suspect {
            let rejections = tester.rejections(&draft.bytes, &draft.bytes, Some(suspect))?;
            if let Some(rejection) = self.first_of_generated(tester, draft, &rejections)? {
                return Ok((Verdict::Rejected(rejection), Vec::new()));
            }
        }
        let rejections = tester.rejections(&draft.bytes, &draft.bytes, None)?;
        if tester.expectation(self.text)? == Expectation::Fail {
            draft.notes.push(Note::ExpectedToFail { fails: !rejections.is_empty() });
            return Ok((Verdict::Accepted, Vec::new()));
        }
        let verdict = match (self.first_of_generated(tester, draft, &rejections)?, rejections.first()) {
            (Some(rejection), _) => {
                self.suspect = Some(rejection.run);
                Verdict::Rejected(rejection)
            }
            (None, Some(first)) => Verdict::HandWrittenRejected(first.clone()),
            (None, None) if self.uncovers(tester, draft)? => Verdict::Uncovers,
            (None, None) => Verdict::Accepted,
        };
        Ok((verdict, rejections.iter().map(|it| it.run).filter(|run| draft.adoptable.contains(run)).collect()))
    }

    fn uncovers(&self, tester: &mut Tester, draft: &Draft) -> Result<bool> {
        let is_doubtful = draft.fates.iter().any(|fates| !fates.replaced.is_empty() || !fates.kept.is_empty());
        let may_lose = is_doubtful && draft.bytes != self.text && !tester.request.allow_drops && !draft.moves_code;
        Ok(may_lose && lost_check(tester, self.text, &draft.bytes)?.is_some())
    }

    /// The first of the rejections that stands even without the hand-written checks.
    fn first_of_generated(
        &self,
        tester: &mut Tester,
        draft: &Draft,
        rejections: &[Rejection],
    ) -> Result<Option<Rejection>> {
        for rejection in rejections.iter().filter(|it| draft.generated_runs.contains(&it.run)) {
            let source = Source::new(&draft.bytes);
            let (file, execution) = (source.parse(tester.language), tester.execution(self.text)?);
            let is_own =
                |prefix: &str| execution.plan.runs[rejection.run].filecheck.prefixes.iter().any(|it| it == prefix);
            let is_kept =
                |index| draft.kept_checks.binary_search(&index).is_ok() && file.check_at(index, is_own).is_some();
            let alone = file.edited(|index, line| Some(if is_kept(index) { &[][..] } else { line.bytes }.into()));
            if alone == draft.bytes || rejection.lacks_checks() {
                return Ok(Some(rejection.clone()));
            } else if let Some(own) = tester.rejections(&draft.bytes, &alone, Some(rejection.run))?.pop()
                && !own.lacks_checks()
            {
                return Ok(Some(own));
            }
        }
        Ok(None)
    }
}
