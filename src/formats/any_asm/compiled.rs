//! A compiler's assembly: its functions as llc's tests have them, with any data that the options ask for.

use rustc_hash::FxHashSet;

use super::data::{Share, data_rows};
use crate::error::Result;
use crate::formats::asm::ASSEMBLY;
use crate::generate::{Body, Listing, Notation, Reading, Unit, scrub};
use crate::text::unquoted;

pub static COMPILED: Notation = Notation { read, ..Notation::OWN };

/// The function that a line declares to be one, in any object format.
fn announced(line: &str) -> Option<&str> {
    let code = line.trim_start();
    let typed = || code.strip_prefix(".type")?.strip_suffix("function")?.rsplit_once(',').map(|(name, _)| name);
    let name = line.split_once("-- Begin function ").map(|(_, name)| name).or_else(typed)?;
    Some(unquoted(name.trim())).filter(|name| !name.ends_with("$local"))
}

pub fn has_functions(output: &str) -> bool {
    output.contains("function") && output.lines().any(|line| announced(line).is_some())
}

/// Debug information names the test by a path that depends on the folder in which it is run.
fn without_path(line: &str) -> &str {
    match line.split_whitespace().next() {
        Some(".file" | ".cv_file") => "",
        Some(".loc" | ".cv_loc") => line.split(['#', ';', '@', '/', '!']).next().unwrap_or(line).trim_end(),
        _ => line,
    }
}

fn read(output: &str, reading: Reading) -> Result<Listing> {
    let lines = Vec::from_iter(output.lines());
    let names: FxHashSet<&str> =
        lines.iter().filter_map(|line| announced(line)).chain(reading.source_functions.iter().copied()).collect();
    let functions = (ASSEMBLY.read)(output, Reading { source_functions: &names, ..reading })?.units;
    let is_kept = scrub::kept_lines(&lines, reading.options)?;
    let text_of = |line: usize| {
        is_kept[line].then(|| (scrub::with_whole_number(scrub::with_plain_indentation(lines[line]), lines[line]), line))
    };
    let units =
        data_rows(&lines, &functions, reading.options.check_data).into_iter().map(|Share { name, function, lines }| {
            let data = Vec::from_iter(lines.into_iter().filter_map(text_of));
            let Some(function) = function.map(|index| &functions[index]) else {
                return Unit {
                    name: name.into(),
                    body: data.iter().map(|(text, line)| (&**text, *line)).collect(),
                    ..Unit::default()
                };
            };
            let with_data = |body: &Body| {
                let code = body.rows().map(|(text, line)| (without_path(text), line));
                let code = code.filter(|(text, line)| !text.is_empty() && *line != function.anchor);
                let mut rows = Vec::from_iter(
                    code.chain([(&*function.label, function.anchor)])
                        .chain(data.iter().map(|(text, line)| (&**text, *line))),
                );
                rows.sort_by_key(|(_, line)| *line);
                rows.into_iter().collect()
            };
            Unit {
                body: with_data(&function.body),
                shared_body: function.shared_body.as_ref().map(with_data),
                is_passed_over: false,
                ..function.clone()
            }
        });
    Ok(units.collect())
}
