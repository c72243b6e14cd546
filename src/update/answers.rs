//! Finds what llvm-mc says to each line of a test, asking it again where the RUN line's output does not tell.

use std::hash::BuildHasher;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::session::{Execution, Session};
use crate::error::{Error, Result};
use crate::lit::Input;
use crate::lit::{Command, Expect, Redirect};
use crate::output::{Answer, Batch, Printed, View, decoded, plain_answers};
use crate::run::{Runner, ShellState};
use crate::syntax::{Source, TestFile};

/// For each run, its answer to each of the `instructions` of `test`, which come with their indices.
pub fn answers(
    session: &mut Session,
    execution: &Execution,
    runs: &[usize],
    test: &TestFile,
    instructions: &[(usize, &str)],
) -> Result<Vec<Arc<Vec<Answer>>>> {
    let lines: Vec<&str> = instructions.iter().map(|(_, text)| *text).collect();
    let key = |run: usize| FxBuildHasher.hash_one((&execution.plan.runs[run].producers, &lines));
    let mut open: FxHashMap<u64, usize> = runs.iter().map(|&run| (key(run), run)).collect();
    open.retain(|key, _| !session.answers.contains_key(key));
    if !open.is_empty() {
        // Diagnostics count the lines of the text that was run.
        let is_as_run = Source::new(&execution.text).text() == test.text();
        let (runner, name) = (session.runner(&execution.workspace.paths), session.file_name());
        let answer = |(key, run): (u64, usize)| {
            let own = &execution.plan.runs[run];
            let input = Input::of(own, test, &name).expect("no pass takes a run without one");
            let [start, end] = [input.lines.start, input.lines.end]
                .map(|line| instructions.partition_point(|(index, _)| *index < line));
            let is_whole = is_as_run && input.lines.start == 0;
            let known = is_whole.then(|| from_own_output(execution, run, instructions)).flatten();
            let ask = || ask_again(runner, &own.producers, input.file, execution.plan.number(run), &lines[start..end]);
            let mut answers = vec![Answer::Lines(Vec::new()); start];
            answers.extend(known.map_or_else(ask, Ok)?);
            answers.resize(lines.len(), Answer::Lines(Vec::new()));
            Ok((key, Arc::new(answers)))
        };
        let found: Vec<_> = open.into_par_iter().map(answer).collect::<Result<_>>()?;
        session.answers.extend(found);
    }
    Ok(runs.iter().map(|&run| session.answers[&key(run)].clone()).collect())
}

fn view_of(tool: &Command) -> View {
    View {
        disassembles: ["disassemble", "mdis", "cdis"].iter().any(|flag| tool.has_flag(flag)),
        visible: tool.piped_streams(),
        prints_nothing: tool.option("filetype") == Some("null") || !tool.piped_streams()[0],
    }
}

fn printed(stdout: &[u8], stderr: &[u8]) -> Printed {
    Printed { stdout: decoded(stdout).into_owned(), stderr: decoded(stderr).into_owned() }
}

fn from_own_output(execution: &Execution, run: usize, lines: &[(usize, &str)]) -> Option<Vec<Answer>> {
    let own = &execution.plan.runs[run];
    let (first, last) = (own.producers.first()?, own.producers.last()?);
    let is_piped = own.filecheck.input.is_none();
    // A round trip has one line of output for each that its first stage takes, unless diagnostics join them.
    let is_round_trip = || first.tool() == last.tool() && !last.piped_streams()[1] && !first.piped_streams()[1];
    let output = execution.output(run).filter(|_| is_piped && (own.producers.len() == 1 || is_round_trip()))?;
    plain_answers(view_of(first), lines, &printed(output, &output.stderr))
}

fn ask_again(runner: Runner, producers: &[Command], file: &str, line: usize, lines: &[&str]) -> Result<Vec<Answer>> {
    let mut commands = producers.to_vec();
    for command in &mut commands {
        command.words.retain(|word| word.text != file);
        command.redirects.retain(|redirect| !matches!(redirect, Redirect::Read(_)));
        command.expect = Expect::Anything;
    }
    let print = |commands: &[Command], input: &str| {
        let finished = runner.start(commands, line, &ShellState::default())?.finish(input.as_bytes())?;
        match finished.failure {
            Some(failure) => Err(Error::Tool { line, failure, assumed: Vec::new() }),
            None => Ok(printed(&finished.stdout, &finished.stderr)),
        }
    };
    // Markers would not survive whatever the tool's output is piped through.
    if commands.iter().rev().skip(1).any(|command| command.tool() == "llvm-mc") {
        return lines
            .par_iter()
            .map(|text| Ok(Answer::of(print(&commands, &format!("{text}\n"))?.stdout.lines())))
            .collect();
    }
    let Some(tool) = commands.last_mut() else { return Ok(vec![Answer::Lines(Vec::new()); lines.len()]) };
    let view = view_of(tool);
    tool.redirects.clear();
    let must_succeed = producers.iter().all(|command| command.expect == Expect::Success);
    let run = |input: &str| match print(&commands, input)? {
        // The markers have landed in a block that takes no other directive, such as `.amdhsa_kernel`.
        printed if must_succeed && !view.disassembles && printed.stderr.contains(": error: ") => {
            Err(Error::Unattributable { line })
        }
        printed => Ok(printed),
    };
    Batch { view, run: &run }.answers(lines)
}
