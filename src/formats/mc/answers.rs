//! Finds what llvm-mc says to each line of a test, asking it again where the RUN line's output does not tell.

use std::sync::Arc;

use rayon::prelude::*;

use super::batch::{Answer, Batch, View};
use super::plain::plain_answers;
use crate::error::{Error, Result};
use crate::formats::tools::{Printed, Tools};
use crate::generate::{Job, Member, decoded};
use crate::lit::{Command, Expect, Input, Redirect};
use crate::syntax::Source;

/// For each member, its answer to each of the `instructions`, which come with the indices of their lines.
pub fn answers(job: &Job, tools: &dyn Tools, instructions: &[(usize, &str)]) -> Result<Vec<Arc<Vec<Answer>>>> {
    let lines: Vec<&str> = instructions.iter().map(|(_, text)| *text).collect();
    let producers = |member: &Member| &job.plan.runs[member.run].producers;
    let answer = |member: &Member| {
        tools.memo().get((producers(member), &lines), || {
            let input = Input::of(&job.plan.runs[member.run], job.file, job.file_name).expect("it has a reader");
            let [start, end] =
                [input.lines.start, input.lines.end].map(|line| instructions.partition_point(|it| it.0 < line));
            // Diagnostics count the lines of the text that was run.
            let is_whole = input.lines.start == 0 && Source::new(tools.text()).text() == job.file.text();
            let known = is_whole.then(|| from_own_output(job, tools, member, instructions)).flatten();
            let ask = || ask_again(job, tools, member.run, input.file, &lines[start..end]);
            let mut answers = vec![Answer::Lines(Vec::new()); start];
            answers.extend(known.map_or_else(ask, Ok)?);
            answers.resize(lines.len(), Answer::Lines(Vec::new()));
            Ok(answers)
        })
    };
    let first_alike = |member| job.members.iter().position(|other| producers(other) == producers(member));
    let firsts: Vec<usize> = job.members.iter().filter_map(first_alike).collect();
    let found =
        job.members.par_iter().enumerate().map(|(index, it)| (firsts[index] == index).then(|| answer(it)).transpose());
    let found: Vec<_> = found.collect::<Result<_>>()?;
    Ok(firsts.into_iter().filter_map(|first| found[first].clone()).collect())
}

fn view_of(tool: &Command) -> View {
    View {
        disassembles: ["disassemble", "mdis", "cdis"].iter().any(|flag| tool.has_flag(flag)),
        visible: tool.piped_streams(),
        prints_nothing: tool.option("filetype") == Some("null") || !tool.piped_streams()[0],
    }
}

fn from_own_output(job: &Job, tools: &dyn Tools, member: &Member, lines: &[(usize, &str)]) -> Option<Vec<Answer>> {
    let own = &job.plan.runs[member.run];
    let (first, last) = (own.producers.first()?, own.producers.last()?);
    let is_piped = own.filecheck.input.is_none();
    // A round trip has one line of output for each that its first stage takes, unless diagnostics join them.
    let is_round_trip = || first.tool() == last.tool() && !last.piped_streams()[1] && !first.piped_streams()[1];
    let printed = || Printed { stdout: member.output.into(), stderr: decoded(tools.stderr(member.run)).into() };
    (is_piped && (own.producers.len() == 1 || is_round_trip()))
        .then(|| plain_answers(view_of(first), lines, &printed()))?
}

fn ask_again(job: &Job, tools: &dyn Tools, run: usize, file: &str, lines: &[&str]) -> Result<Vec<Answer>> {
    let (producers, line) = (&job.plan.runs[run].producers, job.plan.number(run));
    let mut commands = producers.to_vec();
    for command in &mut commands {
        command.words.retain(|word| word.text != file);
        command.redirects.retain(|redirect| !matches!(redirect, Redirect::Read(_)));
        command.expect = Expect::Anything;
    }
    let print = |commands: &[Command], input: &str| tools.print(run, commands, input);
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
