//! A text's fate under lit, which runs every RUN line.

use super::note::Note;
use super::tester::Tester;
use crate::error::{Error, Result};
use crate::lit::{Expectation, Plan};
use crate::run::{Output, Runner, Verifier};
use crate::syntax::{Source, script_of};

pub struct WholeRun {
    pub expectation: Expectation,
    /// Why the first line that fails does so.
    pub failure: Option<Error>,
    /// The lines that cannot be run here.
    pub unverified: Vec<Note>,
}

impl Tester<'_> {
    /// Nothing is run if the test is ruled out.
    pub fn run_every_line(&self, text: &[u8]) -> Result<WholeRun> {
        let plan = self.plan(script_of(Source::new(text).text())?)?.with_every_line();
        let workspace = self.workspace(text)?;
        self.run_needed_lines(&plan, text, self.runner(&workspace.paths))
    }

    /// `runner`'s `%s` holds `text`.
    pub(super) fn run_needed_lines(&self, plan: &Plan, text: &[u8], runner: Runner) -> Result<WholeRun> {
        let mut run = WholeRun { expectation: plan.expectation.clone(), failure: None, unverified: Vec::new() };
        if matches!(plan.expectation, Expectation::Unsupported(_)) {
            return Ok(run);
        }
        let executed = runner.execute(plan);
        let mut failures = Vec::new();
        for (line, result) in plan.lines.iter().zip(executed.lines) {
            match result {
                Some(Err(error @ (Error::UnknownSubstitution { .. } | Error::MissingTool { .. }))) => {
                    run.unverified.push(Note::NotVerified { line: line.source.number(), reason: error.to_string() })
                }
                Some(Err(Error::Interrupted)) => return Err(Error::Interrupted),
                Some(Err(error)) => failures.push((line.source.number(), error)),
                _ => {}
            }
        }
        let outputs = executed.outputs.iter().enumerate();
        let outputs: Vec<(usize, &Output)> =
            outputs.filter_map(|(run, it)| Some((run, it.as_ref()?.as_ref().ok()?))).collect();
        let allows_unused_prefixes = self.test.config.lit.allows_unused_prefixes;
        for rejection in Verifier::default().rejections((runner, plan), text, &outputs, allows_unused_prefixes)? {
            let (line, failure) = (plan.number(rejection.run), self.about_the_test(rejection).failure);
            failures.push((line, Error::Tool { line, failure, assumed: plan.assumed.clone() }));
        }
        run.failure = failures.into_iter().min_by_key(|(line, _)| *line).map(|(_, error)| error);
        Ok(run)
    }
}
