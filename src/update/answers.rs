//! Finds what llvm-mc says to each line of a test, asking it again where the RUN line's output does not tell.

use std::hash::BuildHasher;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::session::{Execution, Session};
use crate::error::{Error, Result};
use crate::output::{Answer, Batch, Printed, View, decoded, plain_answers};
use crate::place::instruction_lines;
use crate::run::{Command, Expect, Redirect, Runner, ShellState};
use crate::testfile::Source;

/// For each run, its answer to each of `lines`.
pub fn answers(
    session: &mut Session,
    execution: &Execution,
    runs: &[usize],
    lines: &[&str],
) -> Result<Vec<Arc<Vec<Answer>>>> {
    let key = |run: usize| FxBuildHasher.hash_one((&execution.plan.runs[run].producers, lines));
    let mut open: FxHashMap<u64, usize> = runs.iter().map(|&run| (key(run), run)).collect();
    open.retain(|key, _| !session.answers.contains_key(key));
    if !open.is_empty() {
        let source = Source::new(&execution.text);
        let as_run = instruction_lines(&source.parse(session.language));
        let is_as_run = as_run.iter().map(|(_, text)| text).eq(lines);
        let runner = session.runner(&execution.workspace.paths);
        let answer = |(key, run): (u64, usize)| {
            let known = is_as_run.then(|| from_own_output(execution, run, &as_run)).flatten();
            let ask = || ask_again(runner, &execution.plan.runs[run].producers, execution.plan.number(run), lines);
            Ok((key, Arc::new(known.map_or_else(ask, Ok)?)))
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
    let reads_test = own.filecheck.input.is_none() && first.all_words().any(|word| word.text == "%s");
    // A round trip has one line of output for each that its first stage takes, unless diagnostics join them.
    let is_round_trip = || first.tool() == last.tool() && !last.piped_streams()[1] && !first.piped_streams()[1];
    let output = execution.output(run).filter(|_| reads_test && (own.producers.len() == 1 || is_round_trip()))?;
    plain_answers(view_of(first), lines, &printed(output, &output.stderr))
}

fn ask_again(runner: Runner, producers: &[Command], line: usize, lines: &[&str]) -> Result<Vec<Answer>> {
    let mut commands = producers.to_vec();
    for command in &mut commands {
        command.words.retain(|word| word.text != "%s");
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
    Batch { view, run: &|input| print(&commands, input) }.answers(lines)
}
