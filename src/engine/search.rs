//! Looks for the fewest repairs with which a test passes and loses nothing.

use super::draft::Draft;
use super::drafting::draft;
use super::tester::Tester;
use super::verdict::{Judge, Verdict};
use crate::error::{Error, Result};
use crate::generate::{Repair, Repairs};
use crate::syntax::Preamble;

/// A settled text and what FileCheck says of it.
pub struct Trial {
    pub repairs: Repairs,
    pub draft: Draft,
    pub verdict: Verdict,
    /// Runs that upstream skips, and that need their checks generated.
    adoptable: Vec<usize>,
}

impl Trial {
    /// Some faults show for what they are, which spares the rungs below their repair a run of FileCheck each.
    fn evident_repair(&self) -> Option<Repair> {
        let Verdict::Rejected(rejection) = &self.verdict else { return None };
        match self.draft.is_in_order {
            true => rejection.captured_more_than_a_name().then_some(Repair::TightPatterns),
            false => Some(Repair::IncludeGeneratedFuncs),
        }
    }
}

/// Upstream's result if that will do. Otherwise repairs are added until one will, and those not needed taken away.
pub fn best_trial(tester: &mut Tester, text: &[u8], is_new: bool) -> Result<Trial> {
    let mut search = Search { tester, text, is_new, judge: Judge::new(text) };
    let mut trial = match search.try_adopting(Repairs::default(), None) {
        Err(Error::Unsettled) => search.try_adopting(Repairs::default().with([Repair::FreshNames]), None)?,
        other => other?,
    };
    if let Some(repair) = trial.evident_repair()
        && let Some(repaired) = search.accepted(trial.repairs.with([repair]), &trial)?
    {
        return Ok(repaired);
    }
    let mut first_rejection = None;
    for repair in Repair::LADDER {
        let is_done = match &trial.verdict {
            Verdict::Accepted => true,
            // What fails may be a stray check, or the want of a trailer.
            Verdict::HandWrittenRejected(_) => repair > Repair::Trailer,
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
        match search.try_adopting(trial.repairs.with([repair]), Some(&trial)) {
            // Checking generated functions too may bring conflicts that the test need not have.
            Ok(next) if repair == Repair::IncludeGeneratedFuncs && next.verdict.rank() > trial.verdict.rank() => {}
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
    tester: &'s mut Tester<'a>,
    text: &'s [u8],
    is_new: bool,
    judge: Judge<'s>,
}

impl Search<'_, '_> {
    /// The last repair is what made the difference, and adopted runs have been seen to fail.
    fn pruned(&mut self, mut trial: Trial) -> Result<Trial> {
        let is_accepted = matches!(trial.verdict, Verdict::Accepted);
        let doubtful: Vec<Repair> =
            trial.repairs.iter().rev().skip(is_accepted.into()).filter(|it| !matches!(it, Repair::Adopt(_))).collect();
        // One fault is the rule, so the last repair alone will usually do.
        if is_accepted
            && doubtful.len() > 1
            && let Some(fewest) = self.accepted(trial.repairs.without(&doubtful), &trial)?
        {
            return Ok(fewest);
        }
        for repair in doubtful {
            match self.try_with(trial.repairs.without(&[repair]), Some(&trial)) {
                Ok(fewer) if fewer.draft.bytes == trial.draft.bytes => trial.repairs = fewer.repairs,
                Ok(fewer)
                    if fewer.verdict.rank() <= trial.verdict.rank()
                        && (is_accepted || repair != Repair::ReplaceStrays) =>
                {
                    trial = fewer
                }
                Ok(_) | Err(Error::Unsettled) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(trial)
    }

    fn accepted(&mut self, repairs: Repairs, known: &Trial) -> Result<Option<Trial>> {
        match self.try_with(repairs, Some(known)) {
            Ok(trial) => Ok(matches!(trial.verdict, Verdict::Accepted).then_some(trial)),
            Err(Error::Unsettled) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn try_adopting(&mut self, repairs: Repairs, known: Option<&Trial>) -> Result<Trial> {
        let mut trial = self.try_with(repairs, known)?;
        while trial.adoptable.iter().any(|&run| !trial.repairs.has(Repair::Adopt(run))) {
            trial = self.try_with(trial.repairs.with(trial.adoptable.iter().copied().map(Repair::Adopt)), None)?;
        }
        Ok(trial)
    }

    /// Most repairs change nothing in a given test, and so give the text of the `known` trial.
    fn try_with(&mut self, repairs: Repairs, known: Option<&Trial>) -> Result<Trial> {
        let mut draft = match self.settled(&repairs, known.map(|known| &known.draft.bytes[..])) {
            Err(Error::Tool { .. }) if !repairs.has(Repair::SpareLastParts) && self.is_split()? => {
                return self.try_with(repairs.with([Repair::SpareLastParts]), known);
            }
            other => other?,
        };
        let (verdict, adoptable) = self.judge.verdict(self.tester, &mut draft)?;
        Ok(Trial { repairs, draft, verdict, adoptable })
    }

    fn is_split(&mut self) -> Result<bool> {
        Ok(self.tester.execution(self.text)?.plan.commands().any(|command| command.tool() == "split-file"))
    }

    /// Regenerates until the text stops changing: variables follow the old checks, and output may follow line numbers.
    fn settled(&mut self, repairs: &Repairs, known_to_stay: Option<&[u8]>) -> Result<Draft> {
        const MAX_ROUNDS: usize = 8;
        let mut current = draft(self.tester, self.text, self.is_new, repairs)?;
        if current.bytes == self.text || known_to_stay == Some(&current.bytes) {
            return Ok(current);
        }
        self.tester.verifier.cancel_pending();
        for _ in 1..MAX_ROUNDS {
            if current.loses(self.tester.request) || Preamble::of(&current.bytes).headers.is_empty() {
                return Ok(current);
            }
            let next = draft(self.tester, &current.bytes, self.is_new, repairs)?;
            let has_settled = next.bytes == current.bytes;
            // Only the first round sees what the user's text had, and reports on it.
            current = Draft { notes: current.notes, moves_code: current.moves_code, ..next };
            if has_settled {
                return Ok(current);
            }
        }
        Err(Error::Unsettled)
    }
}
