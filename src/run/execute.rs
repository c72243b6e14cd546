//! Carries out a plan: independent lines in parallel, identical ones once.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::process::{Connection, Job, Running, Stage, Start};
use super::toolchain::Toolchain;
use super::workspace::Paths;
use crate::error::{Error, Result};
use crate::lit::{Command, FileCheck, Plan, Redirect, RunLine, When, Word, feeds_filecheck};

pub type Output = Arc<Captured>;

/// Stands for the bytes that one FileCheck would read.
#[derive(Default)]
pub struct Captured {
    checked: Vec<u8>,
    /// What the tools printed where FileCheck does not see it.
    pub stderr: Vec<u8>,
}

impl std::ops::Deref for Captured {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.checked
    }
}

/// Runs commands for one text of one test.
#[derive(Clone, Copy)]
pub struct Runner<'a> {
    pub toolchain: &'a Toolchain,
    pub paths: &'a Paths,
    pub timeout: Duration,
    pub start: Start,
    /// Told each command line before it starts.
    pub trace: Option<&'a (dyn Fn(String) + Sync)>,
    /// Added to every compile by clang.
    pub clang_arguments: &'a [String],
}

/// What `cd` and `export` have changed.
#[derive(Clone, Default)]
pub struct ShellState {
    folder: PathBuf,
    environment: Vec<Word>,
}

impl ShellState {
    /// `folder` is within the scratch folder.
    pub fn in_folder(folder: &str) -> Self {
        Self { folder: folder.into(), environment: Vec::new() }
    }
}

/// For each pipeline of a line, what its FileCheck would read.
type LineResult = Result<Vec<Option<Output>>>;

impl Runner<'_> {
    /// The output for each of the plan's runs, or why there is none. A run that `||` passes over has neither.
    pub fn execute(&self, plan: &Plan) -> Vec<Option<Result<Output>>> {
        let results: Vec<OnceLock<LineResult>> = plan.lines.iter().map(|_| OnceLock::new()).collect();
        let needed: Vec<usize> = (0..plan.lines.len()).filter(|&index| plan.lines[index].is_needed).collect();
        let same_as: Vec<usize> = (0..plan.lines.len()).map(|index| first_identical(plan, index)).collect();
        let distinct: Vec<usize> = needed.into_iter().filter(|&index| same_as[index] == index).collect();
        if plan.is_sequential() || distinct.len() == 1 {
            let mut state = ShellState::default();
            for &index in &distinct {
                results[index].get_or_init(|| self.line_after_inputs(plan, index, &results, &mut state));
            }
        } else {
            let schedule = Schedule::new(plan, &distinct, &results);
            let ready: Vec<usize> =
                distinct.iter().copied().filter(|&index| schedule.waits[index].load(Ordering::SeqCst) == 0).collect();
            // Set-up lines go first, since others wait for them.
            let (set_up, others): (Vec<_>, Vec<_>) =
                ready.into_iter().partition(|&it| !schedule.followers[it].is_empty());
            rayon::scope_fifo(|scope| {
                set_up.into_iter().chain(others).for_each(|index| schedule.start(scope, self, index))
            });
        }
        let outputs = plan.runs.iter().map(|run| match results[same_as[run.line]].get()? {
            Ok(outputs) => outputs[run.pipeline].clone().map(Ok),
            Err(error) => Some(Err(error.clone())),
        });
        outputs.collect()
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
        let mut state = ShellState::default();
        wanted[1..].iter().rev().try_for_each(|&index| self.line(plan, index, &mut state).map(drop))?;
        // The line has been seen to get as far as the run, whatever fails on the way.
        drop(self.pipelines(plan, target, plan.runs[run].pipeline, &mut state));
        Ok(state)
    }

    /// Starts commands on behalf of the RUN line with this number.
    pub fn start(&self, commands: &[Command], line: usize, state: &ShellState) -> Result<Running> {
        let folder = self.paths.scratch.join(&state.folder);
        let stages = commands.iter().map(|command| self.stage(command, line, &folder, state)).collect::<Result<_>>()?;
        let job = Job {
            stages,
            folder,
            search_path: self.toolchain.search_path().to_owned(),
            timeout: self.timeout,
            start: self.start,
        };
        if let Some(trace) = self.trace {
            trace(job.command_line());
        }
        job.start()
    }

    /// A line whose inputs were never made fails for the same reason as the line that makes them.
    fn line_after_inputs(
        &self,
        plan: &Plan,
        index: usize,
        results: &[OnceLock<LineResult>],
        state: &mut ShellState,
    ) -> LineResult {
        let is_input =
            |earlier: &RunLine| earlier.access.is_unbounded || plan.lines[index].access.reads_from(&earlier.access);
        let inputs = plan.lines[..index].iter().zip(results).filter(|(earlier, _)| is_input(earlier));
        match inputs.filter_map(|(_, result)| result.get()?.as_ref().err()).next() {
            Some(error) => Err(error.clone()),
            None => self.line(plan, index, state),
        }
    }

    fn line(&self, plan: &Plan, index: usize, state: &mut ShellState) -> LineResult {
        self.pipelines(plan, index, plan.lines[index].pipelines.len(), state)
    }

    /// Runs the first `count` pipelines of a line.
    fn pipelines(&self, plan: &Plan, index: usize, count: usize, state: &mut ShellState) -> LineResult {
        let line = &plan.lines[index];
        if let Some(problem) = &line.problem {
            return Err(problem.clone());
        }
        let mut outputs = Vec::new();
        let mut failure = None;
        for pipeline in &line.pipelines[..count] {
            let is_skipped = pipeline.when == if failure.is_some() { When::AfterSuccess } else { When::AfterFailure };
            let mut output = None;
            if !is_skipped {
                match self.pipeline(&pipeline.commands, line.source.number(), state, &plan.assumed) {
                    Ok(checked) => (output, failure) = (checked, None),
                    // After `;` lit forgets a failure, but FileCheck would have had nothing to read.
                    Err(error @ Error::Tool { .. }) if !feeds_filecheck(&pipeline.commands) => failure = Some(error),
                    Err(error) => return Err(error),
                }
            }
            outputs.push(output);
        }
        failure.map_or(Ok(outputs), Err)
    }

    /// Runs all but a final FileCheck, and returns what that would read.
    fn pipeline(
        &self,
        commands: &[Command],
        line: usize,
        state: &mut ShellState,
        assumed: &[String],
    ) -> Result<Option<Output>> {
        let filecheck = commands.last().and_then(FileCheck::of);
        let commands = &commands[..commands.len() - usize::from(filecheck.is_some())];
        let mut captured = Captured::default();
        match commands {
            [] => {}
            [only] if only.tool() == ":" => {}
            [only] if only.tool() == "cd" => {
                state.folder.extend(only.arguments().map(|it| self.paths.expand(it, self.toolchain)))
            }
            [only] if only.tool() == "export" => state.environment.extend_from_slice(&only.words[1..]),
            _ => {
                let finished = self.start(commands, line, state)?.finish(&[])?;
                if let Some(failure) = finished.failure {
                    return Err(Error::Tool { line, failure, assumed: assumed.to_vec() });
                }
                captured = Captured { checked: finished.stdout, stderr: finished.stderr };
            }
        }
        if let Some(file) = filecheck.as_ref().and_then(|filecheck| filecheck.input.as_ref()) {
            let file = self.paths.scratch.join(&state.folder).join(self.paths.expand(&file.text, self.toolchain));
            captured.checked = std::fs::read(&file).map_err(Error::io("read", file))?;
        }
        Ok(filecheck.map(|_| Arc::new(captured)))
    }

    fn stage(&self, command: &Command, line: usize, folder: &Path, state: &ShellState) -> Result<Stage> {
        let expand = |word: &Word| self.paths.expand(&word.text, self.toolchain);
        let name = PathBuf::from(expand(&command.words[0]));
        let program = if name.components().count() > 1 {
            Ok(folder.join(&name))
        } else {
            self.toolchain.find(&name.to_string_lossy())
        };
        let program =
            program.map_err(|searched| Error::MissingTool { line, tool: name.display().to_string(), searched })?;

        let mut arguments: Vec<OsString> = Vec::new();
        for word in &command.words[1..] {
            // These relate the source to its folder, which for a copy is not the test's.
            let is_about_source = word.text.contains("-prefix-map=") || word.text.contains("-compilation-dir");
            let expanded = if is_about_source {
                self.paths.of_source_alone().expand(&word.text, self.toolchain)
            } else {
                expand(word)
            };
            let matches = if word.is_glob { matching_files(&folder.join(&expanded)) } else { Vec::new() };
            arguments.extend(if matches.is_empty() { vec![expanded] } else { matches });
        }
        if command.tool() == "clang" && !command.has_flag("cc1as") {
            arguments.extend(self.clang_arguments.iter().map(OsString::from));
            let takes_gcc_options = !command.option("driver-mode").is_some_and(|mode| matches!(mode, "cl" | "dxc"));
            if self.paths.is_copy() && command.all_words().any(|word| word.text.contains("%s")) {
                // The copy's `#include "…"` must find the test's neighbours.
                arguments.extend([
                    if takes_gcc_options { "-iquote" } else { "-I" }.into(),
                    self.paths.folder.clone().into(),
                ]);
            }
        }
        let environment =
            state.environment.iter().chain(&command.environment).map(|word| match word.text.split_once('=') {
                Some((name, value)) => (name.into(), Some(self.paths.expand(value, self.toolchain))),
                None => (word.text.clone().into(), None),
            });
        let connections = command.redirects.iter().map(|redirect| match *redirect {
            Redirect::Read(ref file) => Connection::Read(folder.join(expand(file))),
            Redirect::Write { descriptor, ref file, append } => {
                Connection::Write { descriptor, file: folder.join(expand(file)), append }
            }
            Redirect::Duplicate { descriptor, of } => Connection::Duplicate { descriptor, of },
        });
        Ok(Stage {
            program,
            arguments,
            environment: environment.collect(),
            connections: connections.collect(),
            expect: command.expect,
        })
    }
}

fn matching_files(pattern: &Path) -> Vec<OsString> {
    glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten().map(OsString::from).collect()
}

/// The first line that gives FileCheck the same output, by running the same commands on no file but the test.
fn first_identical(plan: &Plan, index: usize) -> usize {
    fn producers(line: &RunLine) -> Option<&[Command]> {
        let [only] = &line.pipelines[..] else { return None };
        let is_plain = line.access.is_empty() && line.problem.is_none() && feeds_filecheck(&only.commands);
        Some(&only.commands[..only.commands.len() - 1]).filter(|commands| is_plain && !commands.is_empty())
    }
    let own = producers(&plan.lines[index]).filter(|_| !plan.is_sequential());
    own.and_then(|own| plan.lines[..index].iter().position(|line| producers(line) == Some(own))).unwrap_or(index)
}

/// Starts each line when the last of those that it must follow has ended.
struct Schedule<'a> {
    plan: &'a Plan,
    results: &'a [OnceLock<LineResult>],
    followers: Vec<Vec<usize>>,
    waits: Vec<AtomicUsize>,
}

impl<'a> Schedule<'a> {
    fn new(plan: &'a Plan, lines: &[usize], results: &'a [OnceLock<LineResult>]) -> Self {
        let mut followers = vec![Vec::new(); plan.lines.len()];
        let mut waits = vec![0; plan.lines.len()];
        let with_files: Vec<usize> =
            lines.iter().copied().filter(|&index| !plan.lines[index].access.is_empty()).collect();
        for (position, &later) in with_files.iter().enumerate() {
            for &earlier in with_files[..position]
                .iter()
                .filter(|&&it| plan.lines[later].access.must_follow(&plan.lines[it].access))
            {
                followers[earlier].push(later);
                waits[later] += 1;
            }
        }
        Self { plan, results, followers, waits: waits.into_iter().map(AtomicUsize::new).collect() }
    }

    fn start<'s>(&'s self, scope: &rayon::ScopeFifo<'s>, runner: &'s Runner, index: usize) {
        scope.spawn_fifo(move |scope| {
            let result = runner.line_after_inputs(self.plan, index, self.results, &mut ShellState::default());
            self.results[index].get_or_init(|| result);
            for &follower in &self.followers[index] {
                if self.waits[follower].fetch_sub(1, Ordering::SeqCst) == 1 {
                    self.start(scope, runner, follower);
                }
            }
        });
    }
}
