//! The RUN lines that no pass has: they are only verified, unless they come to need checks.

use super::Note;
use super::draft::Draft;
use super::passes::Sorter;
use super::repair::{Repair, Repairs};
use super::session::{Execution, Session};
use crate::error::{Error, Result};
use crate::kind::Kind;
use crate::syntax::{OldChecks, Standing, Suffix, TestFile};

/// Says what becomes of the runs that no pass has, and refuses a test in which nothing can be generated.
pub fn survey_other_runs(sorter: &Sorter, has_header: bool, draft: &mut Draft) -> Result<()> {
    let others: Vec<usize> = (0..sorter.outputs.len()).filter(|run| !draft.generated_runs.contains(run)).collect();
    let mut blocked = None;
    let mut generable = Vec::new();
    for run in others {
        match &sorter.execution.outputs[run] {
            Some(Err(error @ (Error::UnknownSubstitution { .. } | Error::MissingTool { .. }))) => {
                draft.notes.push(Note::NotVerified { line: sorter.session.line_of(run), reason: error.to_string() });
                blocked.get_or_insert(error.clone());
            }
            Some(Err(error)) => return Err(error.clone()),
            Some(Ok(output)) => {
                let line = sorter.session.line_of(run);
                let is_compiler = sorter.execution.plan.runs[run]
                    .tool()
                    .is_some_and(|it| Kind::all().any(|kind| kind.tool() == it.tool()));
                match sorter.kind_of(run) {
                    Some(_) if !has_header && sorter.withdrawn.contains(&run) => {
                        blocked = Some(Error::UnexpectedOutput { line })
                    }
                    Some(own) => generable.push((run, own)),
                    None if crate::output::is_bitcode(output) => blocked = Some(Error::Bitcode { line }),
                    None if output.is_empty() && is_compiler => blocked = Some(Error::NoOutput { line }),
                    None if sorter.withdrawn.contains(&run) => blocked = Some(Error::UnexpectedOutput { line }),
                    None => {}
                }
            }
            None => {}
        }
    }
    if draft.generated_runs.is_empty() {
        let (run, _) = *generable.first().filter(|_| has_header).ok_or(blocked.unwrap_or(Error::NothingToGenerate))?;
        draft.notes.push(Note::OnlyVerified { line: sorter.session.line_of(run) });
    }
    for (run, kind) in generable {
        if has_only_generated_form(sorter.file, kind, &sorter.execution.plan.runs[run].filecheck.prefixes) {
            draft.adoptable.push(run);
        }
    }
    Ok(())
}

/// A run that no pass has must not lose the checks that it shares with one that is generated.
pub fn survey_shared_prefixes(
    session: &Session,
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
                draft.bereft.push(index)
            }
            Some(prefix) => {
                return Err(Error::SharedWithHandKept { line: session.line_of(index), prefix: prefix.clone() });
            }
            None => {}
        }
    }
    Ok(())
}

/// Whether the checks of these prefixes look generated, so that replacing them loses nobody's work.
pub fn has_only_generated_form(file: &TestFile, kind: Kind, prefixes: &[String]) -> bool {
    let old = OldChecks::new(file, kind, |_| Some(""));
    let own = file.lines.iter().enumerate().filter_map(|(index, line)| {
        let directive = line.directive().filter(|it| prefixes.iter().any(|prefix| prefix == it.prefix))?;
        Some((old.standing(index), directive.suffix, line.text)).filter(|(standing, ..)| *standing != Standing::Trailer)
    });
    let (kept, replaced): (Vec<_>, Vec<_>) = own.partition(|(standing, ..)| *standing == Standing::HandKept);
    let has = |wanted| replaced.iter().any(|(_, suffix, _)| *suffix == wanted);
    let is_usual = !(has(Suffix::Not) || has(Suffix::Dag) || has(Suffix::Count));
    // Beside hand-kept checks, only the scripts' own padding shows that the others are not by hand too.
    let is_padded = || replaced.iter().all(|(_, suffix, text)| *suffix != Suffix::Next || text.contains("-NEXT:  "));
    is_usual
        && match kept.is_empty() {
            true => kind == Kind::Mc || replaced.is_empty() || has(Suffix::Next),
            false => has(Suffix::Label) && has(Suffix::Next) && is_padded(),
        }
}
