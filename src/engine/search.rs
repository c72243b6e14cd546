//! Looks for the fewest repairs with which a test passes and loses nothing.

use super::coverage::vacuous_run;
use super::draft::Draft;
use super::drafting::draft;
use super::elsewhere::try_elsewhere;
use super::note::Note;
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
    /// Each repair that is tried costs a draft and a verdict.
    fn may_gain_from(&self, repair: Repair) -> bool {
        match (repair, &self.verdict) {
            _ if self.repairs.has(repair) => false,
            (Repair::ReplaceStrays, _) => true,
            (Repair::NoTrailer, verdict) => {
                matches!(verdict, Verdict::Uncovers) && !self.draft.unused_prefixes.is_empty()
            }
            // The generated checks pass by themselves, so few repairs to them can matter.
            (_, Verdict::HandWrittenRejected(rejection))
                if rejection.failing_checks().any(|(_, lacks_variable)| lacks_variable) =>
            {
                false
            }
            (_, Verdict::HandWrittenRejected(_)) => {
                matches!(repair, Repair::Trailer | Repair::OneBlockPerRun | Repair::StrictLabels)
            }
            (_, Verdict::Uncovers) => false,
            (Repair::IncludeGeneratedFuncs | Repair::OutputOrder, _) => !self.draft.is_in_order,
            _ => true,
        }
    }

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
    let mut first = match search.try_adopting(Repairs::default(), None) {
        Err(Error::Unsettled) => search.try_adopting(Repairs::default().with([Repair::FreshNames]), None)?,
        other => other?,
    };
    // A file that only instantiates a template has no function of its own.
    if is_new && search.is_vacuous(&first)? {
        let all = search.try_adopting(first.repairs.with([Repair::IncludeGeneratedFuncs]), Some(&first))?;
        if !search.is_vacuous(&all)? {
            first = all;
        }
    }
    let has_hand_written = first.draft.fates.iter().any(|fates| !fates.kept.is_empty());
    let is_good = matches!(first.verdict, Verdict::Accepted) && first.draft.unpinned() == 0;
    if is_new && has_hand_written && !is_good && !search.tester.request.allow_drops {
        let start = first.repairs.with([Repair::ReplaceStrays]);
        let mut options = search.options_that_pin(&start)?;
        while !options.is_empty() {
            let trial =
                search.try_adopting(start.with(options.clone()), None).and_then(|it| search.repaired(it, &options));
            match trial {
                Ok(trial) if options.contains(&Repair::Verbatim) && search.is_undone_by_next_update(&trial) => {
                    options.retain(|option| *option != Repair::Verbatim)
                }
                Ok(trial) if matches!(trial.verdict, Verdict::Accepted) && !search.globals_hold_path(&trial) => {
                    return Ok(trial);
                }
                Ok(trial) if matches!(trial.verdict, Verdict::Loses) && search.tester.request.split_prefixes => {
                    return Ok(trial);
                }
                Ok(_) | Err(Error::Unsettled) => _ = options.pop(),
                Err(error) => return Err(error),
            }
        }
    }
    let wanted = Vec::from_iter(first.repairs.iter());
    search.repaired(first, &wanted)
}

struct Search<'s, 'a> {
    tester: &'s mut Tester<'a>,
    text: &'s [u8],
    is_new: bool,
    judge: Judge<'s>,
}

impl Search<'_, '_> {
    /// Those of the repairs that check more of the output with which fewer hand-written checks have to be kept.
    fn options_that_pin(&mut self, start: &Repairs) -> Result<Vec<Repair>> {
        let mut options = Vec::new();
        let plain = draft(self.tester, self.text, true, start)?;
        let wants_some_functions = plain.notes.iter().any(|note| matches!(note, Note::OnlySomeFunctions(_)));
        let mut unpinned = plain.unpinned();
        for option in Repair::CHECKING_MORE {
            if unpinned > 0 && !(wants_some_functions && option == Repair::IncludeGeneratedFuncs) {
                let fewer =
                    draft(self.tester, self.text, true, &start.with(options.clone()).with([option]))?.unpinned();
                options.extend((fewer < unpinned).then_some(option));
                unpinned = unpinned.min(fewer);
            }
        }
        Ok(options)
    }

    /// Climbs the ladder of repairs from this trial. Those that are `wanted` stay even if the test passes without.
    fn repaired(&mut self, mut trial: Trial, wanted: &[Repair]) -> Result<Trial> {
        if let Some(repair) = trial.evident_repair()
            && let Some(repaired) = self.accepted(trial.repairs.with([repair]), &trial)?
        {
            return Ok(repaired);
        }
        let (mut first_rejection, mut last) = (None, None);
        for repair in Repair::LADDER {
            let is_done = match &trial.verdict {
                Verdict::Accepted => true,
                _ if !trial.may_gain_from(repair) => continue,
                Verdict::HandWrittenRejected(_) | Verdict::Uncovers => false,
                Verdict::Loses => repair > Repair::Verbatim,
                Verdict::Rejected(rejection) => {
                    first_rejection.get_or_insert(rejection.clone());
                    false
                }
            };
            if is_done {
                break;
            }
            match self.try_adopting(trial.repairs.with([repair]), Some(&trial)) {
                // Checking generated functions too may bring conflicts that the test need not have.
                Ok(next) if repair == Repair::IncludeGeneratedFuncs && next.verdict.rank() > trial.verdict.rank() => {}
                // Once the generated checks pass, a repair to them that does not help the others is of no use.
                Ok(next)
                    if repair > Repair::Trailer
                        && trial.verdict.rank() < 3
                        && next.verdict.rank() >= trial.verdict.rank() => {}
                Ok(next) => (trial, last) = (next, Some(repair)),
                Err(Error::Unsettled) => {}
                Err(error) => return Err(error),
            }
        }
        match (&trial.verdict, first_rejection) {
            // The first message is about the checks that the user knows.
            (Verdict::Rejected(_), Some(first)) => Ok(Trial { verdict: Verdict::Rejected(first), ..trial }),
            (Verdict::Rejected(_) | Verdict::Loses, _) => Ok(trial),
            (Verdict::Accepted, _) => self.pruned(trial, &[wanted, last.as_slice()].concat()),
            _ if self.is_new => Ok(trial),
            _ => self.pruned(trial, &[]),
        }
    }

    /// Takes away repairs other than the `needed` ones. Adopted runs have been seen to fail.
    fn pruned(&mut self, mut trial: Trial, needed: &[Repair]) -> Result<Trial> {
        let is_accepted = matches!(trial.verdict, Verdict::Accepted);
        let doubtful: Vec<Repair> =
            trial.repairs.iter().rev().filter(|it| !needed.contains(it) && !matches!(it, Repair::Adopt(_))).collect();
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
        if !repairs.has(Repair::TightPatterns) && draft.would_stall_filecheck() {
            return self.try_with(repairs.with([Repair::TightPatterns]), known);
        }
        let (verdict, adoptable) = self.judge.verdict(self.tester, &mut draft)?;
        Ok(Trial { repairs, draft, verdict, adoptable })
    }

    /// A repair that the header does not record lasts only as long as each update finds it again.
    fn is_undone_by_next_update(&mut self, trial: &Trial) -> bool {
        matches!(trial.verdict, Verdict::Accepted)
            && best_trial(self.tester, &trial.draft.bytes, false)
                .is_ok_and(|next| next.draft.bytes != trial.draft.bytes)
    }

    /// Strings and ids that come of the test's path mostly stand among the globals.
    fn globals_hold_path(&mut self, trial: &Trial) -> bool {
        trial.repairs.has(Repair::CheckGlobals)
            && matches!(
                try_elsewhere(self.tester, self.text, &trial.draft.bytes, true),
                Err(Error::DependsOnPath { .. })
            )
    }

    fn is_vacuous(&mut self, trial: &Trial) -> Result<bool> {
        let run = vacuous_run(&self.tester.execution(self.text)?.plan, &trial.draft.bytes, self.tester.language);
        Ok(trial.draft.gaps.is_empty() && run.is_some_and(|run| trial.draft.generated_runs.contains(&run)))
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
            current = Draft { notes: current.notes, fates: current.fates, moves_code: current.moves_code, ..next };
            if has_settled {
                return Ok(current);
            }
        }
        Err(Error::Unsettled)
    }
}
