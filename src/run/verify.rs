//! The real FileCheck's verdict on a text, given the outputs already in hand.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, OnceLock};

use bstr::ByteSlice;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::execute::{Executed, Output};
use super::matches::Matches;
use super::process::Running;
use super::runner::Runner;
use super::state::ShellState;
use crate::error::{Ending, Error, Result, ToolFailure};
use crate::lit::{Command, Plan, Redirect, Word};
use crate::syntax::NOTE;

/// FileCheck did not accept the checks of the run with this index.
#[derive(Clone, Debug)]
pub struct Rejection {
    pub run: usize,
    pub failure: ToolFailure,
}

impl Rejection {
    /// A prefix has no check at all.
    pub fn lacks_checks(&self) -> bool {
        self.failure.stderr.contains("no check strings found")
    }

    /// The index of each line whose check fails, and whether that is for want of a variable.
    pub fn failing_checks(&self) -> impl Iterator<Item = (usize, bool)> {
        self.failure.stderr.lines().filter_map(|line| {
            let (place, message) = line.split_once(": error: ")?;
            let number: usize = place.rsplit(':').nth(1)?.parse().ok()?;
            Some((number.checked_sub(1)?, message.starts_with("undefined variable")))
        })
    }

    /// A variable of the failing check holds a space outside quotes.
    pub fn captured_more_than_a_name(&self) -> bool {
        let mut values = self.failure.stderr.lines().filter_map(|line| line.split_once("\" equal to \""));
        values.any(|(_, value)| value.contains(' ') && !value.contains("\\\""))
    }
}

/// The hashes of a text, a command and an output.
type Question = [u64; 3];
type Answer = OnceLock<Result<Arc<Matches>>>;

/// Never asks FileCheck the same thing twice.
#[derive(Default)]
pub struct Verifier {
    verdicts: FxHashMap<Question, Option<ToolFailure>>,
    matches: Mutex<FxHashMap<Question, Arc<Answer>>>,
    /// Put before anyone asked.
    pending: Mutex<FxHashMap<Question, Running>>,
}

/// FileCheck's port to Python. It always allows unused prefixes, and has no option for that.
fn is_port(command: &Command) -> bool {
    command.name().ends_with("filecheck")
}

fn command_for(plan: &Plan, run: usize, allows_unused_prefixes: bool) -> Command {
    let mut command = plan.runs[run].filecheck.command.clone();
    command.words.insert(1, Word::new("--dump-input=never"));
    // It comes last, to win over a suite's `=false`.
    command.words.extend((allows_unused_prefixes && !is_port(&command)).then(|| Word::new("--allow-unused-prefixes")));
    command
}

fn start(runner: Runner, command: &Command, line: usize, state: &ShellState) -> Result<Running> {
    let mut command = command.clone();
    // Only LLVM's own FileCheck says where the checks match.
    if is_port(&command) && command.has_flag("v") {
        command.words.splice(..1, ["FileCheck", "--allow-unused-prefixes"].map(Word::new));
    }
    runner.start(&[command], line, state).map_err(|error| match error {
        Error::MissingTool { .. } => Error::NoFileCheck,
        other => other,
    })
}

/// A timeout or a crash is no verdict, and no repair would bring one.
fn verdict(failure: Option<ToolFailure>, line: usize) -> Result<Option<ToolFailure>> {
    match failure {
        Some(failure) if matches!(failure.ending, Ending::TimedOut(_) | Ending::Signal(_)) => {
            Err(Error::Tool { line, failure, assumed: Vec::new() })
        }
        failure => Ok(failure),
    }
}

/// A header means nothing to FileCheck, and some repairs change nothing else.
fn hash_of_checks(text: &[u8]) -> u64 {
    let (before, header) = text.split_at(text.find(NOTE).unwrap_or(text.len()));
    FxBuildHasher.hash_one((before, header.find_byte(b'\n').map(|end| &header[end..])))
}

fn question(text: u64, command: &Command, output: &Output) -> Question {
    [
        text,
        FxBuildHasher.hash_one((command, &output.state, output.verdict.as_ref().map(Option::is_some))),
        FxBuildHasher.hash_one(&output[..]),
    ]
}

impl Verifier {
    /// Carries out the plan of a text that may well be up to date, with FileCheck on the idle cores: it reads the
    /// checks while the compilers run, and matches them while the new text is drafted.
    pub fn execute_alongside(
        &mut self,
        runner: Runner,
        plan: &Plan,
        text: &[u8],
        allows_unused_prefixes: bool,
    ) -> Executed {
        let start_filechecks = || {
            let mut started: Vec<(usize, Command, Running)> = Vec::new();
            for run in
                (0..plan.runs.len()).filter(|&run| plan.runs[run].filecheck.checks_the_test() && !plan.is_sequential())
            {
                let command = command_for(plan, run, allows_unused_prefixes);
                if started.len() < 2 * rayon::current_num_threads()
                    && started.iter().all(|(_, other, _)| *other != command)
                {
                    // A failure to start is met again, and reported, when the verdict is wanted.
                    started.extend(
                        start(runner, &command, plan.number(run), &runner.first_state(plan))
                            .ok()
                            .map(|running| (run, command, running)),
                    );
                }
            }
            started
        };
        // The compilers take longest, so they do not wait for FileCheck to start.
        let (executed, started) = rayon::join(|| runner.execute(plan), start_filechecks);
        let text = hash_of_checks(text);
        for (run, command, running) in started {
            if let Some(Ok(output)) = &executed.outputs[run]
                && let Ok(running) = running.fed_in_background(output.clone())
            {
                self.pending.get_mut().unwrap().insert(question(text, &command, output), running);
            }
        }
        executed
    }

    pub fn cancel_pending(&mut self) {
        self.pending.get_mut().unwrap().clear();
    }

    /// Where the checks of `text`, which `runner`'s `%s` holds, match in the output of one run.
    pub fn matches(
        &self,
        (runner, plan): (Runner, &Plan),
        text: &[u8],
        run: usize,
        output: &Output,
    ) -> Result<Arc<Matches>> {
        let mut command = command_for(plan, run, true);
        command.words.push(Word::new("-v"));
        // Only the start of a long stderr is kept, and every line of this counts.
        command.redirects.push(Redirect::Duplicate { descriptor: 2, of: 1 });
        let question = question(hash_of_checks(text), &command, output);
        // RUN lines with one output ask at the same time.
        let answer = self.matches.lock().unwrap().entry(question).or_default().clone();
        let ask = || {
            let finished = start(runner, &command, plan.number(run), &output.state)?.finish(output)?;
            verdict(finished.failure, plan.number(run))?;
            Ok(Arc::new(Matches::read(&finished.stdout.to_str_lossy())))
        };
        answer.get_or_init(ask).clone()
    }

    /// `runner`'s `%s` holds `text`.
    pub fn rejections(
        &mut self,
        (runner, plan): (Runner, &Plan),
        text: &[u8],
        outputs: &[(usize, &Output)],
        allows_unused_prefixes: bool,
    ) -> Result<Vec<Rejection>> {
        let text = hash_of_checks(text);
        let ask = |&(run, output): &(usize, &Output)| {
            let command = command_for(plan, run, allows_unused_prefixes);
            (question(text, &command, output), command)
        };
        let questions: Vec<(Question, Command)> = outputs.iter().map(ask).collect();
        let mut open: FxHashMap<Question, usize> =
            questions.iter().enumerate().map(|(index, it)| (it.0, index)).collect();
        open.retain(|question, _| !self.verdicts.contains_key(question));
        let mut open: Vec<usize> = open.into_values().collect();
        open.sort_by_key(|&index| (std::cmp::Reverse(outputs[index].1.len()), index));

        let verdicts = open.into_iter().par_bridge().map(|index| {
            let ((question, command), (run, output)) = (&questions[index], outputs[index]);
            if let Some(verdict) = &output.verdict {
                return Ok((*question, verdict.clone()));
            }
            let pending = self.pending.lock().unwrap().remove(question);
            let running = pending.map_or_else(|| start(runner, command, plan.number(run), &output.state), Ok)?;
            Ok((*question, verdict(running.finish(output)?.failure, plan.number(run))?))
        });
        let verdicts: Vec<_> = verdicts.collect::<Result<_>>()?;
        self.verdicts.extend(verdicts);
        let failures = questions.iter().zip(outputs).filter_map(|((question, _), &(run, _))| {
            Some(Rejection { run, failure: self.verdicts[question].clone()? })
        });
        Ok(failures.collect())
    }
}
