//! Carries out a plan: independent lines in parallel, identical ones once.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::process::Finished;
use super::runner::{Runner, read_at_most};
use super::state::ShellState;
use super::{bash, builtin, schedule, unix};
use crate::error::{Ending, Error, Result, ToolFailure};
use crate::lit::{Command, Expect, Plan, RunLine, Shell, When, Word};

pub type Output = Arc<Captured>;

/// Stands for the bytes that one FileCheck would read.
#[derive(Default)]
pub struct Captured {
    checked: Vec<u8>,
    /// What the tools printed where FileCheck does not see it.
    pub stderr: Vec<u8>,
    /// That in which FileCheck would start.
    pub state: ShellState,
    /// FileCheck's own ending, where it could not wait: its checks are in a file that a later line may overwrite.
    pub verdict: Option<Option<ToolFailure>>,
}

impl std::ops::Deref for Captured {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.checked
    }
}

/// What came of a plan.
pub struct Executed {
    /// The output for each of the plan's runs, or why there is none. A run that `||` passes over has neither.
    pub outputs: Vec<Option<Result<Output>>>,
    /// For each of the plan's lines that is needed, the start of what its tools wrote to stderr, or why it failed.
    /// The verdicts of the runs are not in it.
    pub lines: Vec<Option<Result<String>>>,
}

struct Done {
    /// For each pipeline, what its FileCheck would read.
    outputs: Vec<Option<Output>>,
    stderr: String,
}

impl Runner<'_> {
    pub fn execute(&self, plan: &Plan) -> Executed {
        let results: Vec<OnceLock<Result<Done>>> = plan.lines.iter().map(|_| OnceLock::new()).collect();
        let start = self.first_state(plan);
        let is_sequential = plan.is_sequential();
        let same_as: Vec<usize> = (0..plan.lines.len())
            .map(|index| if is_sequential { index } else { first_identical(plan, index) })
            .collect();
        let distinct: Vec<usize> =
            (0..plan.lines.len()).filter(|&index| plan.lines[index].is_needed && same_as[index] == index).collect();
        let run = |index: usize, state: &mut ShellState| {
            // A line whose inputs were never made fails for the same reason as the line that makes them.
            let is_input = |it: &RunLine| it.access.is_unbounded || plan.lines[index].access.reads_from(&it.access);
            let inputs = plan.lines[..index].iter().zip(&results).filter(|(earlier, _)| is_input(earlier));
            let result = match inputs.filter_map(|(_, result)| result.get()?.as_ref().err()).next() {
                Some(error) => Err(error.clone()),
                None => self.pipelines(plan, index, plan.lines[index].pipelines.len(), state),
            };
            results[index].get_or_init(|| result);
        };
        if is_sequential || distinct.len() == 1 {
            let mut state = start;
            distinct.iter().for_each(|&index| run(index, &mut state));
        } else {
            schedule::run_in_parallel(plan, &distinct, &|index| run(index, &mut start.clone()));
        }
        let result = |line: usize| results[same_as[line]].get().map(|it| it.as_ref().map_err(Error::clone));
        let outputs =
            plan.runs.iter().map(|run| result(run.line)?.map(|it| it.outputs[run.pipeline].clone()).transpose());
        let lines = (0..plan.lines.len()).map(|line| Some(result(line)?.map(|done| done.stderr.clone())));
        Executed { outputs: outputs.collect(), lines: lines.collect() }
    }

    /// Runs again the lines that prepare for `run`, whose files later lines may have overwritten since.
    pub fn prepare_again(&self, plan: &Plan, run: usize) -> Result<ShellState> {
        let target = plan.runs[run].line;
        let mut wanted = vec![target];
        for index in (0..target).rev() {
            let access = &plan.lines[index].access;
            let is_input = wanted.iter().any(|&later| plan.lines[later].access.reads_from(access));
            if is_input || (plan.is_sequential() && !access.is_empty()) {
                wanted.push(index);
            }
        }
        let mut state = self.first_state(plan);
        for &index in wanted[1..].iter().rev() {
            self.pipelines(plan, index, plan.lines[index].pipelines.len(), &mut state)?;
        }
        // The line has been seen to get as far as the run, whatever fails on the way.
        drop(self.pipelines(plan, target, plan.runs[run].pipeline, &mut state));
        Ok(state)
    }

    /// Commands start in the scratch folder, where they leave nothing behind, unless they name a file in lit's folder.
    pub fn first_state(&self, plan: &Plan) -> ShellState {
        let lines = plan.lines.iter().take_while(|line| line.commands().all(|it| !matches!(it.name(), "cd" | "pushd")));
        let words = lines.flat_map(RunLine::commands).flat_map(Command::all_words);
        let mut names = words.filter_map(|word| {
            let value = word.text.rsplit('=').next()?;
            let path = value.strip_prefix("-I").or(value.strip_prefix('@')).unwrap_or(value);
            (path.contains(['.', '/']) && path != "." && !path.starts_with(['%', '/', '-'])).then_some(Path::new(path))
        });
        let folder = plan.lit_folder.as_ref().filter(|folder| names.any(|name| folder.join(name).exists()));
        folder.map_or_else(ShellState::default, ShellState::in_folder)
    }

    /// Runs the first `count` pipelines of a line.
    fn pipelines(&self, plan: &Plan, index: usize, count: usize, state: &mut ShellState) -> Result<Done> {
        let line = &plan.lines[index];
        if let Some(problem) = &line.problem {
            return Err(problem.clone());
        }
        let number = line.source.number();
        let failed = |failure| Error::Tool { line: number, failure, assumed: plan.assumed.clone() };
        let (mut done, mut failure) = (Done { outputs: Vec::new(), stderr: String::new() }, None);
        for (position, pipeline) in line.pipelines[..count].iter().enumerate() {
            done.outputs.push(None);
            if pipeline.when == if failure.is_some() { When::AfterSuccess } else { When::AfterFailure } {
                continue;
            }
            let filecheck = plan.run_at(index, position).map(|run| &run.filecheck);
            let mut commands = std::borrow::Cow::from(
                &pipeline.commands[..pipeline.commands.len() - usize::from(filecheck.is_some())],
            );
            if !plan.pipefail {
                commands
                    .to_mut()
                    .iter_mut()
                    .take(pipeline.commands.len() - 1)
                    .for_each(|it| it.expect = Expect::Anything);
            }
            let finished = match &commands[..] {
                [] => Finished::default(),
                [only] if filecheck.is_none() => self.lone_command(only, number, state)?,
                commands => self.pipe(commands, number, state)?,
            };
            done.stderr += &finished.excerpt_of_stderr();
            failure = finished.failure;
            let Some(filecheck) = filecheck else { continue };
            // After `;` lit forgets a failure, but FileCheck would have had nothing to read.
            failure.take().map_or(Ok(()), |failure| Err(failed(failure)))?;
            let mut captured =
                Captured { checked: finished.stdout, stderr: finished.stderr, state: state.clone(), verdict: None };
            if let Some(file) = &filecheck.input {
                captured.checked = self.read(file, number, state)?.map_err(failed)?;
            }
            if filecheck.has_checks_elsewhere() {
                let running = self.start(std::slice::from_ref(&filecheck.command), number, state)?;
                captured.verdict = Some(running.finish(&captured)?.failure);
            }
            done.outputs[position] = Some(Arc::new(captured));
        }
        failure.map_or(Ok(done), |failure| Err(failed(failure)))
    }

    fn read(&self, file: &Word, line: usize, state: &ShellState) -> Result<Result<Vec<u8>, ToolFailure>> {
        if file.needs_bash {
            let cat = Command { words: vec![Word::new("cat"), file.clone()], ..Command::default() };
            let finished = self.start(&[cat], line, state)?.finish(&[])?;
            return Ok(finished.failure.map_or(Ok(finished.stdout), Err));
        }
        let file = self.folder(state).join(self.path_of(file, &self.folder(state))?);
        read_at_most(&file, (2 << 30, "2 GB")).map(Ok)
    }

    fn lone_command(&self, command: &Command, line: usize, state: &mut ShellState) -> Result<Finished> {
        if builtin::is_built_in(command, state) {
            return Ok(Finished { failure: self.run_built_in(command, state)?, ..Finished::default() });
        }
        let finished = self.start(std::slice::from_ref(command), line, state)?.finish(&[])?;
        if command.changes_shell() {
            bash::load_state(self.paths, state);
        }
        Ok(finished)
    }

    fn pipe(&self, commands: &[Command], line: usize, state: &ShellState) -> Result<Finished> {
        /// What an LLVM tool exits with when its reader has gone.
        const WRITE_ERROR: i32 = 74;
        let finished = self.start(commands, line, state)?.finish(&[])?;
        let has_lost_reader = finished.failure.as_ref().is_some_and(|failure| match failure.ending {
            Ending::Signal(signal) => unix::is_broken_pipe(signal),
            ending => ending == Ending::Status(WRITE_ERROR),
        });
        if !has_lost_reader || commands.len() == 1 || commands[0].shell == Shell::Bash {
            return Ok(finished);
        }
        // lit drains a pipe whose reader, such as `head`, has left. So does running one command at a time.
        commands.iter().try_fold(Finished::default(), |before, command| match before.failure {
            Some(_) => Ok(before),
            None => self.start(std::slice::from_ref(command), line, state)?.finish(&before.stdout),
        })
    }
}

/// The first line that gives FileCheck the same output, by running the same commands on no file but the test.
fn first_identical(plan: &Plan, index: usize) -> usize {
    let producers = |index: usize| {
        let line = &plan.lines[index];
        let ([only], Some(run)) = (&line.pipelines[..], plan.run_at(index, 0)) else { return None };
        let reads_pipe = run.filecheck.input.is_none() && !run.filecheck.has_checks_elsewhere();
        (line.access.is_empty() && line.problem.is_none() && reads_pipe)
            .then(|| &only.commands[..only.commands.len() - 1])
    };
    producers(index).and_then(|own| (0..index).find(|&earlier| producers(earlier) == Some(own))).unwrap_or(index)
}
