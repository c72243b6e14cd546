//! The RUN lines that no group has: they are only verified, unless they come to need checks.

use super::coverage::vacuous_run;
use super::draft::Draft;
use super::groups::Sorter;
use super::note::Note;
use super::tester::{Execution, Tester};
use crate::error::{Error, Result};
use crate::formats::Kind;
use crate::generate::{Repair, Repairs, is_bitcode};
use crate::run::Rejection;
use crate::syntax::look_generated;

/// Says what becomes of the runs that no group has, and refuses a test in which nothing can be generated.
pub fn survey_other_runs(sorter: &Sorter, has_header: bool, draft: &mut Draft) -> Result<()> {
    let others: Vec<usize> = (0..sorter.kinds.len()).filter(|run| !draft.generated_runs.contains(run)).collect();
    let (mut blocked, mut unknown) = (None, None);
    let mut generable = Vec::new();
    for run in others {
        match &sorter.execution.outputs[run] {
            Some(Err(error @ (Error::UnknownSubstitution { .. } | Error::MissingTool { .. }))) => {
                draft.notes.push(Note::NotVerified { line: sorter.tester.line_of(run), reason: error.to_string() });
                blocked.get_or_insert(error.clone());
            }
            Some(Err(error)) => return Err(error.clone()),
            Some(Ok(output)) => {
                let line = sorter.tester.line_of(run);
                let is_compiler = sorter.execution.plan.runs[run]
                    .tool()
                    .is_some_and(|it| Kind::all().any(|kind| kind.about().tool == it.tool()));
                match sorter.kinds[run] {
                    Some(_) if !has_header && sorter.left_alone.contains(&run) => {
                        blocked = Some(Error::UnexpectedOutput { line })
                    }
                    Some(own) => generable.push((run, own)),
                    None if is_bitcode(output) => blocked = Some(Error::Bitcode { line }),
                    None if output.is_empty() && is_compiler => blocked = Some(Error::NoOutput { line }),
                    None if sorter.left_alone.contains(&run) => blocked = Some(Error::UnexpectedOutput { line }),
                    None => unknown = unknown.or_else(|| sorter.why_unknown(run)),
                }
            }
            None => {}
        }
    }
    if draft.generated_runs.is_empty() {
        let (run, _) =
            *generable.first().filter(|_| has_header).ok_or(blocked.or(unknown).unwrap_or(Error::NothingToGenerate))?;
        draft.notes.push(Note::OnlyVerified { line: sorter.tester.line_of(run) });
    }
    for (run, kind) in generable {
        if look_generated(sorter.file, kind.about().arrangement, &sorter.execution.plan.runs[run].filecheck.prefixes) {
            draft.adoptable.push(run);
        }
    }
    Ok(())
}

/// A run that no group has must not lose the checks that it shares with one that is generated.
pub fn survey_shared_prefixes(
    tester: &Tester,
    execution: &Execution,
    repairs: &Repairs,
    draft: &mut Draft,
) -> Result<()> {
    for (index, run) in execution.plan.runs.iter().enumerate() {
        let is_other = execution.output(index).is_some() && !draft.generated_runs.contains(&index);
        match run
            .filecheck
            .prefixes
            .iter()
            .find(|it| is_other && run.filecheck.checks_the_test() && draft.emptied_prefixes.contains(*it))
        {
            Some(_) if draft.adoptable.contains(&index) && !repairs.has(Repair::Adopt(index)) => {
                draft.runs_losing_checks.push(index)
            }
            Some(prefix) => {
                return Err(not_served(tester, index, prefix, draft));
            }
            None => {}
        }
    }
    Ok(())
}

/// Nor may a conversion leave such a run without checks, or give it some that fail. `rejected` is FileCheck's verdict
/// on the draft of `text`.
pub fn check_runs_sharing_a_prefix(
    tester: &mut Tester,
    text: &[u8],
    draft: &Draft,
    rejected: Option<&Rejection>,
) -> Result<()> {
    let plan = &tester.execution(text)?.plan;
    let unserved = vacuous_run(plan, &draft.bytes, tester.language).into_iter().chain(rejected.map(|it| it.run));
    for run in unserved.filter(|run| !draft.generated_runs.contains(run)) {
        let is_shared =
            |prefix: &&String| draft.generated_runs.iter().any(|&it| plan.runs[it].filecheck.prefixes.contains(prefix));
        if let Some(prefix) = plan.runs[run].filecheck.prefixes.iter().find(is_shared)
            && (!tester.request.verifies
                || tester.rejections(text, text, Some(run))?.iter().all(Rejection::lacks_checks))
        {
            return Err(not_served(tester, run, prefix, draft));
        }
    }
    Ok(())
}

fn not_served(tester: &Tester, run: usize, prefix: &str, draft: &Draft) -> Error {
    let generated_runs = draft.generated_runs.clone();
    Error::SharedWithHandWritten { line: tester.line_of(run), prefix: prefix.into(), generated_runs }
}
