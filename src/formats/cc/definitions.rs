//! Finds the line of each function in a C test, asking clang where the source alone does not tell.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::ast::AstReader;
use super::plain::plain_definitions;
use crate::error::{Ending, Error, Result};
use crate::formats::tools::Tools;
use crate::generate::{Job, Member};
use crate::lit::{Command, Input, Redirect, Word};
use crate::options::Globals;
use crate::syntax::{Source, SourceFunction, TestFile};

/// The functions that a C test defines, at their lines in the job's text.
pub fn source_functions(job: &Job, tools: &dyn Tools) -> Result<Vec<SourceFunction>> {
    let code_lines = |file: &TestFile| file.code_lines().map(|(index, _)| index).collect::<Vec<_>>();
    let checks_all_globals = job.timeline.initial.globals() == Globals::All;
    // They are remembered by lines that count only code, which no update moves.
    let known = tools.memo().get((Vec::from_iter(job.members.iter().map(|it| it.run)), checks_all_globals), || {
        let source = Source::new(tools.text());
        let compiled = source.parse(job.file.language);
        let plain = plain_definitions(&compiled, job.members, checks_all_globals);
        let (mut functions, lines) =
            (plain.map_or_else(|| ask_clang(job, tools, &compiled), Ok)?, code_lines(&compiled));
        functions.iter_mut().for_each(|function| function.line = lines.partition_point(|&index| index < function.line));
        Ok(functions)
    })?;
    let lines = code_lines(job.file);
    Ok(known.iter().filter_map(|it| Some(SourceFunction { line: *lines.get(it.line)?, ..it.clone() })).collect())
}

/// The name of the file that a run compiles, and the index of the test's line that is its first.
fn main_file(job: &Job, tools: &dyn Tools, test: &TestFile, run: usize) -> (String, usize) {
    let (run, commands) = (&job.plan.runs[run], Vec::from_iter(job.plan.commands()));
    let Some(input) = Input::of(run, test, job.file_name).or_else(|| Input::copy(run, test, &commands)) else {
        return (job.file_name.to_owned(), 0);
    };
    let keeps_numbers = commands.iter().any(|command| command.has_flag("leading-lines"));
    let name = tools.path(input.file).file_name().unwrap_or_default().to_string_lossy().into_owned();
    (name, if keeps_numbers { 0 } else { input.lines.start })
}

fn ask_clang(job: &Job, tools: &dyn Tools, compiled: &TestFile) -> Result<Vec<SourceFunction>> {
    let plan = job.plan;
    // RUN lines that give the same functions from the same macros have them on the same lines.
    let mut seen = Vec::new();
    let mut compiles = Vec::new();
    for member in job.members {
        let producers = &plan.runs[member.run].producers;
        let Some(position) = producers.iter().position(|command| command.tool() == "clang") else { continue };
        let shapes_source =
            |argument: &&str| ["-D", "-U", "-x", "-std", "-include"].iter().any(|it| argument.starts_with(it));
        let names: Vec<&str> = member.listing.units.iter().map(|function| function.name.as_str()).collect();
        let key = (names, producers[position].arguments().filter(shapes_source).collect::<Vec<_>>());
        if !seen.contains(&key) {
            seen.push(key);
            compiles.push((member, &producers[..=position]));
        }
    }

    let lines: Vec<&str> = compiled.lines.iter().map(|line| line.text).collect();
    let dump = |&(member, commands): &(&Member, &[Command])| {
        let mut commands = commands.to_vec();
        let clang = commands.last_mut().expect("clang is among them");
        let options: &[&str] = if clang.has_flag("cc1") { &["-ast-dump=json"] } else { &["-Xclang", "-ast-dump=json"] };
        clang.words.extend(["-fsyntax-only", "-o", "-"].iter().chain(options).copied().map(Word::new));
        clang.redirects.retain(|redirect| matches!(redirect, Redirect::Read(_)));
        let (file, start) = main_file(job, tools, compiled, member.run);
        let new_reader = || AstReader::new(&file, &lines[start..], member.output);
        let mut reader = new_reader();
        let mut read = |chunk: Option<&[u8]>| match chunk {
            Some(chunk) => reader.feed(chunk),
            None => reader = new_reader(),
        };
        match tools.stream(member.run, &commands, &mut read)? {
            // `-verify` misses the diagnostics of code generation, and fails, after a complete dump.
            Some(failure)
                if !(reader.is_complete()
                    && matches!(failure.ending, Ending::Status(_) | Ending::UnexpectedSuccess)) =>
            {
                Err(Error::Tool { line: plan.number(member.run), failure, assumed: Vec::new() })
            }
            _ => Ok(reader.finish().into_iter().map(|it| SourceFunction { line: it.line + start, ..it }).collect()),
        }
    };
    let shares_files = plan.commands().flat_map(Command::all_words).any(|word| word.text.contains("%t"));
    let found: Result<Vec<Vec<_>>> =
        if shares_files { compiles.iter().map(dump).collect() } else { compiles.par_iter().map(dump).collect() };
    let mut functions = found?.concat();

    let emitted: BTreeSet<&str> = job.units().map(|function| function.name.as_str()).collect();
    let mut unclaimed = emitted.clone();
    functions.iter().for_each(|function| _ = unclaimed.remove(function.symbol.as_str()));
    let variants = functions.iter().flat_map(|function| {
        let is_emitted = emitted.contains(function.symbol.as_str());
        let is_own =
            move |symbol: &&&str| function.has_body_in(symbol) || (!is_emitted && function.has_variant(symbol));
        let variant =
            |symbol: &&str| SourceFunction { symbol: symbol.to_string(), is_passed_over: true, ..function.clone() };
        unclaimed.iter().filter(is_own).map(variant)
    });
    functions.extend(variants.collect::<Vec<_>>());
    Ok(functions)
}
