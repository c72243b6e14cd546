//! Runs what a format asks for.

use std::path::PathBuf;

use super::tester::Execution;
use crate::error::{Error, Result, ToolFailure};
use crate::formats::{Memo, Printed, Tools};
use crate::generate::decoded;
use crate::lit::Command;
use crate::run::{Runner, ShellState};

pub struct ToolsFor<'a> {
    pub execution: &'a Execution,
    pub runner: Runner<'a>,
    pub memo: &'a Memo,
}

impl Tools for ToolsFor<'_> {
    fn text(&self) -> &[u8] {
        &self.execution.text
    }

    fn stderr(&self, run: usize) -> &[u8] {
        self.execution.output(run).map_or(&[], |output| &output.stderr)
    }

    fn path(&self, word: &str) -> PathBuf {
        self.runner.paths.expand(word, self.runner.toolchain).into()
    }

    fn print(&self, run: usize, commands: &[Command], input: &str) -> Result<Printed> {
        let line = self.execution.plan.number(run);
        let finished = self.runner.start(commands, line, &ShellState::default())?.finish(input.as_bytes())?;
        match finished.failure {
            Some(failure) => Err(Error::Tool { line, failure, assumed: Vec::new() }),
            None => Ok(Printed { stdout: decoded(&finished.stdout).into(), stderr: decoded(&finished.stderr).into() }),
        }
    }

    fn stream(
        &self,
        run: usize,
        commands: &[Command],
        sink: &mut dyn FnMut(Option<&[u8]>),
    ) -> Result<Option<ToolFailure>> {
        let plan = &self.execution.plan;
        let state = self.runner.prepare_again(plan, run)?;
        Ok(self.runner.start(commands, plan.number(run), &state)?.stream(&[], sink)?.failure)
    }

    fn output_again(&self, run: usize) -> Result<Option<String>> {
        let executed =
            self.memo.get(("again", &self.execution.text), || Ok(self.runner.execute(&self.execution.plan)))?;
        Ok(executed.outputs[run].as_ref().and_then(|output| output.as_ref().ok()).map(|output| decoded(output).into()))
    }

    fn memo(&self) -> &Memo {
        self.memo
    }
}
