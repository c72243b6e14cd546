//! Looks for the fewest repairs with which a test passes and loses nothing.

use super::Note;
use super::draft::{Draft, draft};
use super::repair::{Repair, Repairs};
use super::session::Session;
use crate::error::{Error, Result};
use crate::run::Expectation;
use crate::testfile::{Line, Preamble, Source};
use crate::verify::Rejection;

#[derive(Clone)]
pub enum Verdict {
    Accepted,
    /// The generated checks pass by themselves.
    HandKeptRejected(Rejection),
    Rejected(Rejection),
    /// FileCheck was not asked, as checks would be lost.
    Loses,
}

/// A settled text and what FileCheck says of it.
pub struct Trial {
    pub repairs: Repairs,
    pub draft: Draft,
    pub verdict: Verdict,
    /// Failing runs that upstream skips, and whose checks we could generate.
    adoptable: Vec<usize>,
}

impl Trial {
    /// Lower is better.
    fn rank(&self) -> u8 {
        match self.verdict {
            Verdict::Accepted => 0,
            Verdict::HandKeptRejected(_) => 1,
            Verdict::Rejected(_) => 2,
            Verdict::Loses => 3,
        }
    }
}

/// Upstream's result if that will do. Otherwise repairs are added until one will, and those not needed taken away.
pub fn best_trial(session: &mut Session, text: &[u8], is_new: bool) -> Result<Trial> {
    let mut search = Search { session, text, is_new };
    let mut trial = match search.try_adopting(Repairs::default()) {
        Err(Error::Unsettled) => search.try_adopting(Repairs::default().with([Repair::FreshNames]))?,
        other => other?,
    };
    let mut first_rejection = None;
    for repair in Repair::LADDER {
        let is_done = match &trial.verdict {
            Verdict::Accepted => true,
            // What fails may be a stray check, or the want of a trailer.
            Verdict::HandKeptRejected(_) => repair > Repair::Trailer,
            Verdict::Loses => repair > Repair::Verbatim,
            Verdict::Rejected(rejection) => {
                first_rejection.get_or_insert(rejection.clone());
                false
            }
        };
        if is_done {
            break;
        } else if matches!(repair, Repair::IncludeGeneratedFuncs | Repair::OutputOrder) && trial.draft.is_in_order {
            continue;
        }
        match search.try_adopting(trial.repairs.with([repair])) {
            // Checking generated functions too may bring conflicts that the test need not have.
            Ok(next) if repair == Repair::IncludeGeneratedFuncs && next.rank() > trial.rank() => {}
            Ok(next) => trial = next,
            Err(Error::Unsettled) => {}
            Err(error) => return Err(error),
        }
    }
    match (&trial.verdict, first_rejection) {
        // The first message is about the checks that the user knows.
        (Verdict::Rejected(_), Some(first)) => Ok(Trial { verdict: Verdict::Rejected(first), ..trial }),
        (Verdict::Rejected(_) | Verdict::Loses, _) => Ok(trial),
        _ => search.pruned(trial),
    }
}

struct Search<'s, 'a> {
    session: &'s mut Session<'a>,
    text: &'s [u8],
    is_new: bool,
}

impl Search<'_, '_> {
    /// The last repair is what made the difference, and adopted runs have been seen to fail.
    fn pruned(&mut self, mut trial: Trial) -> Result<Trial> {
        let is_accepted = matches!(trial.verdict, Verdict::Accepted);
        let doubtful: Vec<Repair> =
            trial.repairs.iter().rev().skip(is_accepted.into()).filter(|it| !matches!(it, Repair::Adopt(_))).collect();
        for repair in doubtful {
            match self.try_with(trial.repairs.without(repair)) {
                Ok(fewer) if fewer.draft.bytes == trial.draft.bytes => trial.repairs = fewer.repairs,
                Ok(fewer) if fewer.rank() <= trial.rank() && (is_accepted || repair != Repair::ReplaceStrays) => {
                    trial = fewer
                }
                Ok(_) | Err(Error::Unsettled) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(trial)
    }

    fn try_adopting(&mut self, repairs: Repairs) -> Result<Trial> {
        let mut trial = self.try_with(repairs)?;
        while !trial.adoptable.is_empty() {
            trial = self.try_with(trial.repairs.with(trial.adoptable.iter().copied().map(Repair::Adopt)))?;
        }
        Ok(trial)
    }

    fn try_with(&mut self, repairs: Repairs) -> Result<Trial> {
        let mut draft = self.settled(&repairs)?;
        let request = self.session.request;
        let mut adoptable = Vec::new();
        let verdict = if !draft.losses(request).is_empty() {
            Verdict::Loses
        } else if !request.verifies {
            // With no verdict to go by, what upstream skips is regenerated.
            adoptable.clone_from(&draft.adoptable);
            Verdict::Accepted
        } else {
            let rejections = self.session.rejections(&draft.bytes, &draft.bytes, None)?;
            if self.session.expectation(self.text)? == Expectation::Fail {
                draft.notes.push(Note::ExpectedToFail { fails: !rejections.is_empty() });
                Verdict::Accepted
            } else {
                adoptable.extend(
                    rejections.iter().map(|rejection| rejection.run).filter(|run| draft.adoptable.contains(run)),
                );
                self.verdict(&draft, rejections)?
            }
        };
        Ok(Trial { repairs, draft, verdict, adoptable })
    }

    fn verdict(&mut self, draft: &Draft, rejections: Vec<Rejection>) -> Result<Verdict> {
        let Some(first) = rejections.first().cloned() else { return Ok(Verdict::Accepted) };
        let generated: Vec<Rejection> =
            rejections.into_iter().filter(|it| draft.generated_runs.contains(&it.run)).collect();
        let Some(first_generated) = generated.first().cloned() else { return Ok(Verdict::HandKeptRejected(first)) };
        let source = Source::new(&draft.bytes);
        let file = source.parse(self.session.language);
        let execution = self.session.execution(self.text)?;
        let prefixes = &execution.plan.runs[first_generated.run].filecheck.prefixes;
        // FileCheck also reads a check that follows code on its line.
        let is_kept = |index: usize, line: &Line| match line.directive {
            Some(_) => draft.kept_checks.binary_search(&(index + 1)).is_ok(),
            None => line.text.contains(':') && prefixes.iter().any(|prefix| line.text.contains(prefix.as_str())),
        };
        let has_kept = file.lines.iter().enumerate().any(|(index, line)| is_kept(index, line));
        if !has_kept || first_generated.failure.stderr.contains("no check strings found") {
            return Ok(Verdict::Rejected(first_generated));
        }
        let alone = file.edited(|index, line| Some(if is_kept(index, line) { &[][..] } else { line.bytes }.into()));
        let runs: Vec<usize> = generated.iter().map(|rejection| rejection.run).collect();
        let rejections = self.session.rejections(&draft.bytes, &alone, Some(&runs))?;
        let is_about_a_check = |rejection: &&Rejection| !rejection.failure.stderr.contains("no check strings found");
        Ok(rejections
            .iter()
            .find(is_about_a_check)
            .cloned()
            .map_or(Verdict::HandKeptRejected(first), Verdict::Rejected))
    }

    /// Regenerates until the text stops changing: variables follow the old checks, and output may follow line numbers.
    fn settled(&mut self, repairs: &Repairs) -> Result<Draft> {
        const MAX_ROUNDS: usize = 8;
        let mut current = draft(self.session, self.text, self.is_new, repairs)?;
        if current.bytes == self.text {
            return Ok(current);
        }
        self.session.verifier.cancel_pending();
        for _ in 1..MAX_ROUNDS {
            if !current.losses(self.session.request).is_empty() || Preamble::of(&current.bytes).headers.is_empty() {
                return Ok(current);
            }
            let next = draft(self.session, &current.bytes, self.is_new, repairs)?;
            let has_settled = next.bytes == current.bytes;
            // Only the first round sees what the user's text had, and reports on it.
            current = Draft { notes: current.notes, reorders: current.reorders, ..next };
            if has_settled {
                return Ok(current);
            }
        }
        Err(Error::Unsettled)
    }
}
