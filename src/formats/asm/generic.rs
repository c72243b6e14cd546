//! Finds functions by their names alone: for targets with no row, and for what a row misses.

use rustc_hash::FxHashSet;

use super::extent::CLOSING_COMMENT;
use super::shape::{Found, LabelLine, is_func_end};
use crate::generate::Lines;
use crate::text::{plain_name, unquoted, without_trailing_digits};

const PROLOGUE: [&str; 5] = [".cfi_startproc", ".fnstart", ".seh_proc", ".Lfunc_begin", "Lfunc_begin"];
const ENDS: [&str; 9] = [
    ".cfi_endproc",
    ".size",
    ".fnend",
    ".seh_endproc",
    ".cc_bottom",
    ".globl",
    ".def",
    "end_function",
    ".subsections_via_symbols",
];

pub fn find<'a>(output: &Lines<'a>, known: &[Found], names: &FxHashSet<&str>) -> Vec<Found<'a>> {
    let known_names: FxHashSet<&str> = known.iter().map(|function| function.name).collect();
    let mut missing: FxHashSet<&str> = names.iter().copied().filter(|name| !known_names.contains(name)).collect();
    let mut labels: Vec<(usize, &str, &str)> = Vec::new();
    for (index, line) in output.lines.iter().enumerate() {
        if missing.is_empty() {
            break;
        }
        let Some(label) = LabelLine::parse(line).or_else(|| own_csect(&output.lines[index..])) else { continue };
        if let Some(name) = possible_names(&label).find(|name| missing.remove(name)) {
            labels.push((index, name, label.symbol));
        }
    }
    let starts: FxHashSet<usize> = labels.iter().map(|label| label.0).chain(known.iter().map(|it| it.line)).collect();
    let found = labels.into_iter().map(|(line, name, symbol)| {
        let holds = |at: usize, starts: &[&str]| starts.iter().any(|it| output.lines[at].trim_start().starts_with(it));
        let ends = |at: usize| {
            let has_traceback = output.lines.get(at + 1).is_some_and(|next| next.ends_with("Traceback table begin"));
            has_traceback
                || holds(at, &ENDS)
                || is_func_end(output.lines[at])
                || output.lines[at].contains(CLOSING_COMMENT)
        };
        let end =
            (line + 1..output.lines.len()).find(|&at| ends(at) || starts.contains(&at)).unwrap_or(output.lines.len());
        let start =
            (line + 1..end).find(|&at| !holds(at, &PROLOGUE) && !output.lines[at].contains("$local")).unwrap_or(end);
        let is_frame =
            |at: &usize| holds(*at, &[".section", ".p2align", ".type", ".text"]) || output.lines[*at].trim().is_empty();
        let end = (start..end).rfind(|at| !is_frame(at)).map_or(start, |last| last + 1);
        let label = match output.lines[line].contains(".csect ") {
            true => format!(".csect {symbol}[PR]"),
            false => format!("{}:", symbol.strip_prefix('_').filter(|bare| *bare == name).unwrap_or(symbol)),
        };
        Found { line, name, label, body: output.between(start, end).trim_end(), is_passed_over: true }
    });
    found.collect()
}

/// With `-function-sections`, a function on AIX has no label: its code follows the `.csect` of its name.
fn own_csect<'a>(lines: &[&'a str]) -> Option<LabelLine<'a>> {
    let (symbol, _) = lines[0].strip_prefix("\t.csect ")?.split_once("[PR]")?;
    (!lines.get(1)?.starts_with("\t.")).then_some(LabelLine { symbol, comment: "" })
}

/// What the label's function could be called in the source, the likeliest first.
fn possible_names<'a>(label: &LabelLine<'a>) -> impl Iterator<Item = &'a str> {
    let echo = label.comment.chars().next().and_then(|marker| label.echo(marker)).map(plain_name);
    let symbol = unquoted(label.symbol);
    // Windows appends the size of the arguments.
    let undecorated =
        without_trailing_digits(symbol).strip_suffix('@').map_or(symbol, |name| name.trim_end_matches('@'));
    let unprefixed = ["", "_", ".L..", ".L", "L_", "l_", ".", "@", "#"]
        .into_iter()
        .filter_map(move |prefix| undecorated.strip_prefix(prefix));
    // z/OS puts the name comment on a marker that stands above the function.
    let echo = echo.filter(|echo| undecorated.ends_with(echo) || symbol.contains("__unnamed_"));
    echo.into_iter().chain(unprefixed).chain([symbol])
}
