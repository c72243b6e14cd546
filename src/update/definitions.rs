//! Finds the line of each function in a C test, asking clang where the source alone does not tell.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rayon::prelude::*;

use super::session::{Execution, Session};
use super::write::PassWriter;
use crate::error::{Ending, Error, Result};
use crate::lit::Input;
use crate::lit::{Command, Redirect, Word};
use crate::options::Globals;
use crate::output::{AstReader, Listing, SourceFunction, plain_definitions};
use crate::syntax::{Source, TestFile};

/// The functions that a C test defines, at their lines in the writer's text.
pub fn source_functions(session: &mut Session, writer: &PassWriter) -> Result<Vec<SourceFunction>> {
    let code_lines = |file: &TestFile| file.code_lines().map(|(index, _)| index).collect::<Vec<_>>();
    let runs = writer.runs();
    if !session.source_functions.contains_key(&runs) {
        let source = Source::new(&writer.execution.text);
        let compiled = source.parse(session.language);
        let members = writer.pass.members.iter().enumerate();
        let outputs: Vec<(&str, &Listing)> = members
            .map(|(index, it)| (writer.outputs[it.run].unwrap_or_default(), writer.listings.of(index)))
            .collect();
        let mut functions = match plain_definitions(&compiled, &outputs, writer.pass.options.globals() == Globals::All)
        {
            Some(functions) => functions,
            None => ask_clang(session, writer, &compiled)?,
        };
        let lines = code_lines(&compiled);
        functions.iter_mut().for_each(|function| function.line = lines.partition_point(|&index| index < function.line));
        session.source_functions.insert(runs.clone(), functions);
    }
    let lines = code_lines(writer.file);
    let known = session.source_functions[&runs].iter();
    Ok(known
        .filter_map(|function| Some(SourceFunction { line: *lines.get(function.line)?, ..function.clone() }))
        .collect())
}

/// The name of the file that a run compiles, and the index of the test's line that is its first.
fn main_file(session: &Session, writer: &PassWriter, test: &TestFile, run: usize) -> (String, usize) {
    let Execution { plan, workspace, .. } = writer.execution;
    let (run, name, commands) = (&plan.runs[run], session.file_name(), Vec::from_iter(plan.commands()));
    let Some(input) = Input::of(run, test, &name).or_else(|| Input::copy(run, test, &commands)) else {
        return (name.into_owned(), 0);
    };
    let path = PathBuf::from(workspace.paths.expand(input.file, session.request.toolchain));
    let keeps_numbers = commands.iter().any(|command| command.has_flag("leading-lines"));
    (
        path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        if keeps_numbers { 0 } else { input.lines.start },
    )
}

fn ask_clang(session: &Session, writer: &PassWriter, compiled: &TestFile) -> Result<Vec<SourceFunction>> {
    let plan = &writer.execution.plan;
    // RUN lines that give the same functions from the same macros have them on the same lines.
    let mut seen = Vec::new();
    let mut compiles = Vec::new();
    for (index, member) in writer.pass.members.iter().enumerate() {
        let producers = &plan.runs[member.run].producers;
        let Some(position) = producers.iter().position(|command| command.tool() == "clang") else { continue };
        let shapes_source =
            |argument: &&str| ["-D", "-U", "-x", "-std", "-include"].iter().any(|it| argument.starts_with(it));
        let names: Vec<&str> =
            writer.listings.of(index).functions.iter().map(|function| function.name.as_str()).collect();
        let key = (names, producers[position].arguments().filter(shapes_source).collect::<Vec<_>>());
        if !seen.contains(&key) {
            seen.push(key);
            compiles.push((member.run, &producers[..=position]));
        }
    }

    let lines: Vec<&str> = compiled.lines.iter().map(|line| line.text).collect();
    let runner = session.runner(&writer.execution.workspace.paths);
    let dump = |&(run, commands): &(usize, &[Command])| {
        let mut commands = commands.to_vec();
        let clang = commands.last_mut().expect("clang is among them");
        let options: &[&str] = if clang.has_flag("cc1") { &["-ast-dump=json"] } else { &["-Xclang", "-ast-dump=json"] };
        clang.words.extend(["-fsyntax-only", "-o", "-"].iter().chain(options).copied().map(Word::new));
        clang.redirects.retain(|redirect| matches!(redirect, Redirect::Read(_)));
        let (file, start) = main_file(session, writer, compiled, run);
        let mut reader = AstReader::new(&file, &lines[start..], writer.outputs[run].unwrap_or_default());
        let (line, state) = (plan.number(run), runner.prepare_again(plan, run)?);
        match runner.start(&commands, line, &state)?.stream(&[], &mut |chunk| reader.feed(chunk))?.failure {
            // `-verify` misses the diagnostics of code generation, and fails, after a complete dump.
            Some(failure)
                if !(reader.is_complete()
                    && matches!(failure.ending, Ending::Status(_) | Ending::UnexpectedSuccess)) =>
            {
                Err(Error::Tool { line, failure, assumed: Vec::new() })
            }
            _ => Ok(reader.finish().into_iter().map(|it| SourceFunction { line: it.line + start, ..it }).collect()),
        }
    };
    let shares_files = plan.commands().flat_map(Command::all_words).any(|word| word.text.contains("%t"));
    let found: Result<Vec<Vec<_>>> =
        if shares_files { compiles.iter().map(dump).collect() } else { compiles.par_iter().map(dump).collect() };
    let mut functions = found?.concat();

    let emitted: BTreeSet<&str> = writer.listings.functions().map(|function| function.name.as_str()).collect();
    let mut unclaimed = emitted.clone();
    functions.iter().for_each(|function| _ = unclaimed.remove(function.symbol.as_str()));
    let variants =
        functions.iter().filter(|function| !emitted.contains(function.symbol.as_str())).flat_map(|function| {
            let symbols = unclaimed.iter().filter(|symbol| function.has_variant(symbol));
            symbols.map(|symbol| SourceFunction {
                symbol: symbol.to_string(),
                is_passed_over: true,
                ..function.clone()
            })
        });
    functions.extend(variants.collect::<Vec<_>>());
    Ok(functions)
}
