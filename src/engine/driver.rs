//! How a test's checks are regenerated, from top to bottom.
//!
//! 1. `drafting` makes a draft: it runs the RUN lines, sorts them into `groups` by their kinds, and has each group's
//!    format `rewrite` the text.
//! 2. `search` drafts until the text settles, and asks for FileCheck's `verdict`. Where that is bad, or checks would be
//!    lost, it looks for the fewest repairs that help.
//! 3. Here, the best draft is taken or refused, and then updated once more, as the user's next update will.
//! 4. The command hands the result to the `guard`.

use super::coverage::{lost_check, vacuous_run};
use super::guard::Proposal;
use super::note::{Note, Severity};
use super::other_runs::check_runs_sharing_a_prefix;
use super::search::{Trial, best_trial};
use super::split;
use super::tester::Tester;
use super::tool_warnings::tool_warnings;
use super::verdict::Verdict;
use crate::error::{Error, Result};
use crate::syntax::Preamble;

/// Updates until one more update, starting afresh as the user's next one will, changes nothing.
pub fn regenerate(tester: &mut Tester, start: &[u8], mut is_new: bool) -> Result<Proposal> {
    const MAX_UPDATES: usize = 7;
    let mut result = Proposal::of(start.to_vec());
    result.licence.drops_hand_written_checks = tester.request.allow_drops;
    let (mut may_unshare, mut may_split) = (tester.request.split_prefixes, tester.request.split_prefixes);
    for _ in 0..MAX_UPDATES {
        let trial = match trial_for_all_runs(tester, &result.bytes, is_new) {
            Err(Error::SharedWithHandWritten { generated_runs, .. }) if std::mem::take(&mut may_unshare) => {
                let plan = &tester.execution(&result.bytes)?.plan;
                let (bytes, notes) =
                    split::without_shared_prefixes(&result.bytes, tester.language, plan, &generated_runs)?;
                (result.bytes, result.licence.edits_prefixes) = (bytes, true);
                result.notes.extend(notes);
                continue;
            }
            other => other?,
        };
        let losses = trial.draft.losses(tester.request);
        if !losses.is_empty() {
            let execution = tester.execution(&result.bytes)?;
            if !std::mem::take(&mut may_split) {
                let leaves_nothing =
                    is_new && vacuous_run(&execution.plan, &trial.draft.bytes, tester.language).is_some();
                return Err(split::conflicts(&losses, &execution.plan, leaves_nothing, |run| tester.line_of(run)));
            }
            result.licence.edits_prefixes = true;
            let added;
            (result.bytes, added) = split::with_new_prefixes(&result.bytes, tester.language, &losses, &execution.plan)?;
            result.notes.push(Note::AddedPrefixes(added));
            continue;
        }
        result.hand_written_failure = match trial.verdict {
            Verdict::Rejected(rejection) => {
                return Err(Error::Rejected { line: tester.line_of(rejection.run), failure: rejection.failure });
            }
            Verdict::HandWrittenRejected(rejection) => Some((tester.line_of(rejection.run), rejection.failure)),
            // No later round could bring the check back.
            Verdict::Uncovers if is_new && tester.request.only.is_empty() => {
                match lost_check(tester, start, &trial.draft.bytes)? {
                    Some(line) => return Err(Error::WouldLoseCheck { line }),
                    None => None,
                }
            }
            Verdict::Accepted | Verdict::Uncovers | Verdict::Loses => None,
        };
        let has_changed = trial.draft.bytes != result.bytes;
        // Repairs are found anew each time, and are news only when they change something.
        let fates = if result.bytes == start || is_new { trial.draft.notes_on_fates(is_new) } else { Vec::new() };
        let repairs = trial.repairs.iter().filter(|_| has_changed).map(Note::Repaired);
        for note in repairs
            .chain(fates)
            .chain(trial.draft.notes)
            .filter(|note| has_changed || note.severity() != Severity::Info)
        {
            result.notes.extend((!result.notes.contains(&note)).then_some(note));
        }
        result.licence.rewrites_code_from = result.licence.rewrites_code_from.or(trial.draft.moves_code.then_some(0));
        result.bytes = trial.draft.bytes;
        if !has_changed || (trial.repairs.is_empty() && !is_new) || Preamble::of(&result.bytes).headers.is_empty() {
            result.notes.extend(tool_warnings(&*tester.execution(start)?));
            return Ok(result);
        }
        is_new = false;
    }
    Err(Error::Unsettled)
}

/// The best trial, unless it is a conversion that fails a RUN line with which it shares a prefix.
fn trial_for_all_runs(tester: &mut Tester, text: &[u8], is_new: bool) -> Result<Trial> {
    let trial = best_trial(tester, text, is_new)?;
    match &trial.verdict {
        Verdict::Accepted | Verdict::Uncovers if is_new => {
            check_runs_sharing_a_prefix(tester, text, &trial.draft, None)?
        }
        Verdict::HandWrittenRejected(it) if is_new => {
            check_runs_sharing_a_prefix(tester, text, &trial.draft, Some(it))?
        }
        _ => {}
    }
    Ok(trial)
}
