//! A compiler's assembly: its functions as llc's tests have them, with any data that the options ask for.

use rustc_hash::FxHashSet;

use super::data::{Share, data_rows};
use crate::error::Result;
use crate::formats::asm::{ASSEMBLY, CLOSING_COMMENT, OPENING_COMMENT};
use crate::generate::{Body, Listing, Notation, Reading, Unit, scrub};
use crate::text::unquoted;

pub static COMPILED: Notation = Notation { read, ..Notation::OWN };

/// The function that a line declares to be one, in any object format.
fn announced(line: &str) -> Option<&str> {
    let code = line.trim_start();
    let typed = || code.strip_prefix(".type")?.strip_suffix("function")?.rsplit_once(',').map(|(name, _)| name);
    let name = line.split_once(OPENING_COMMENT).map(|(_, name)| name).or_else(typed)?;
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

/// `text` may lack a comment that ends the `printed` line, and is then left open.
fn with_whole_operand(text: &str, printed: &str) -> String {
    let has_same_end = text.split_whitespace().next_back() == printed.split_whitespace().next_back();
    if has_same_end { scrub::with_whole_number(text.into(), printed) } else { text.into() }
}

/// The functions whose labels were not found. Each is checked as it stands, between the comments that enclose it.
fn missed_functions(lines: &[&str], is_kept: &[bool], found: &[Unit]) -> Vec<Unit> {
    let mut start = 0;
    let ends = (0..lines.len()).filter(|&line| lines[line].contains(CLOSING_COMMENT));
    let missed = ends.filter_map(|end| {
        let start = std::mem::replace(&mut start, end + 1);
        if found.get(found.partition_point(|it| it.anchor < start)).is_some_and(|it| it.anchor <= end) {
            return None;
        }
        let (anchor, (_, name)) = (start..end).find_map(|at| Some((at, lines[at].split_once(OPENING_COMMENT)?)))?;
        let rows = (anchor + 1..end).filter(|&at| is_kept[at]).map(|at| (scrub::with_plain_indentation(lines[at]), at));
        Some(Unit {
            name: unquoted(name).into(),
            label: format!("{OPENING_COMMENT}{name}{{{{$}}}}"),
            anchor,
            body: Vec::from_iter(rows).iter().map(|(text, line)| (&**text, *line)).collect(),
            ..Unit::default()
        })
    });
    missed.collect()
}

fn read(output: &str, reading: Reading) -> Result<Listing> {
    let lines = Vec::from_iter(output.lines());
    let names: FxHashSet<&str> =
        lines.iter().filter_map(|line| announced(line)).chain(reading.source_functions.iter().copied()).collect();
    let mut functions = (ASSEMBLY.read)(output, Reading { source_functions: &names, ..reading })?.units;
    // Upstream's patterns also take some labels of data, and SPIR-V's declarations, for functions.
    if has_functions(output) {
        functions.retain(|function| names.contains(function.name.as_str()));
        functions.dedup_by_key(|function| function.anchor);
    }
    let is_kept = scrub::kept_lines(&lines, reading.options)?;
    functions.extend(missed_functions(&lines, &is_kept, &functions));
    functions.sort_by_key(|function| function.anchor);
    let text_of = |line: usize| {
        is_kept[line].then(|| (scrub::with_whole_number(scrub::with_plain_indentation(lines[line]), lines[line]), line))
    };
    let units = data_rows(&lines, &functions, reading.options.check_data).into_iter().map(
        |Share { name, function, lines: own }| {
            let data = Vec::from_iter(own.into_iter().filter_map(text_of));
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
                let code = Vec::from_iter(code.map(|(text, line)| (with_whole_operand(text, lines[line]), line)));
                let mut rows = Vec::from_iter(
                    [(&*function.label, function.anchor)]
                        .into_iter()
                        .chain(code.iter().map(|(text, line)| (&**text, *line)))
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
        },
    );
    Ok(units.collect())
}
