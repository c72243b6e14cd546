//! Just enough of MLIR, as people write it and as tools print it, to know where regions and symbols are.

use super::definition::SourceFunction;
use super::file::TestFile;
use super::header::{DRAFTING_SCRIPT, NOTE};
use crate::text::{is_ir_name, split_run};

/// What `--split-input-file` cuts a test at, and prints between its outputs.
pub const SEPARATOR: &str = "// -----";

/// Where a line stands among the regions.
#[derive(Clone, Copy, Default)]
pub struct Nesting {
    /// The line that opens the region around this one.
    pub parent: Option<usize>,
    /// The last line of the operation, if this line opens a region of it.
    pub end: Option<usize>,
}

/// A function, another symbol, or the start or end of a module, which stands in nothing but modules.
pub struct Head<'a> {
    pub line: usize,
    /// The last line that belongs to it alone: what a module holds does not.
    pub end: usize,
    /// Its symbol, or else its operation.
    pub name: &'a str,
    pub has_symbol: bool,
    /// The line that closes it, if it is a module.
    pub closer: Option<usize>,
}

/// The bytes of a line that are outside strings, with their offsets, up to any comment.
pub fn bare_bytes(line: &str) -> impl Iterator<Item = (usize, u8)> {
    let (bytes, mut at, mut in_string) = (line.as_bytes(), 0, false);
    std::iter::from_fn(move || {
        loop {
            let byte = *bytes.get(at)?;
            at += 1;
            match byte {
                b'"' => in_string = !in_string,
                b'\\' if in_string => at += 1,
                b'/' if !in_string && bytes.get(at) == Some(&b'/') => return None,
                _ if !in_string => return Some((at - 1, byte)),
                _ => {}
            }
        }
    })
}

pub fn without_comment(line: &str) -> &str {
    let is_outside_strings = |at: &usize| line[..*at].replace("\\\"", "").matches('"').count().is_multiple_of(2);
    line.match_indices("//").map(|(at, _)| at).find(is_outside_strings).map_or(line, |at| &line[..at]).trim_end()
}

/// The operation that a line starts, after any results.
pub fn operation(line: &str) -> &str {
    let code = line.trim_start();
    let code =
        if code.starts_with('%') { code.split_once('=').map_or("", |(_, rest)| rest.trim_start()) } else { code };
    let name = split_run(code.strip_prefix('"').unwrap_or(code), is_ir_name).0;
    name.strip_prefix("builtin.").or(name.strip_prefix("func.").filter(|it| *it != "func")).unwrap_or(name)
}

/// The symbol that an operation with no results would define, as a slice of the line.
pub fn symbol(line: &str) -> Option<&str> {
    let code = line.trim_start();
    if code.starts_with('"') {
        return Some(code.split_once("sym_name = \"")?.1.split_once('"')?.0);
    }
    let (before, rest) = code.split_once('@')?;
    let is_plain =
        before.starts_with(|c: char| c.is_ascii_alphabetic()) && !before.contains(['%', '(', '=', '{', ':', '[', '/']);
    let name = match rest.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?.0,
        None => split_run(rest, is_ir_name).0,
    };
    (is_plain && !name.is_empty()).then_some(name)
}

pub fn is_module(line: &str) -> bool {
    operation(line) == "module" && without_comment(line).ends_with('{')
}

pub fn nesting(lines: &[&str]) -> Vec<Nesting> {
    let mut nesting = vec![Nesting::default(); lines.len()];
    // For each open brace, its line and the line that starts its operation: they differ for `} else {`.
    let mut open: Vec<(usize, usize)> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let (mut outer, mut first) = (open.len(), index);
        for (_, byte) in bare_bytes(line) {
            if byte == b'{' {
                open.push((index, first));
            } else if let Some((opener, start)) = open.pop_if(|_| byte == b'}').filter(|(opener, _)| *opener < index) {
                (outer, first) = (open.len(), start);
                (nesting[opener].end, nesting[start].end) = (Some(index), Some(index));
            }
        }
        nesting[index].parent = outer.checked_sub(1).map(|outer| open[outer].0);
    }
    // A diagnostic may quote a line that opens a region. What is never closed holds nothing.
    for index in 0..lines.len() {
        if let Some(parent) = nesting[index].parent.filter(|&parent| nesting[parent].end.is_none()) {
            nesting[index].parent = nesting[parent].parent;
        }
    }
    nesting
}

pub fn heads<'a>(lines: &[&'a str], nesting: &[Nesting]) -> Vec<Head<'a>> {
    let mut holds_symbols = vec![false; lines.len()];
    for (index, own) in nesting.iter().enumerate() {
        if let Some(parent) = own.parent.filter(|_| own.end.is_some() && symbol(lines[index]).is_some()) {
            holds_symbols[parent] = true;
        }
    }
    let (mut heads, mut index, mut closers) = (Vec::new(), 0, Vec::new());
    while let Some(&line) = lines.get(index) {
        if closers.pop_if(|closer| *closer <= index).is_some() {
            // It may also end an attribute, and inside that the parser takes no comment.
            let closer = Head { line: index, end: index, name: "}", has_symbol: false, closer: None };
            heads.extend(line.trim_start().starts_with('}').then_some(closer));
            index += 1;
            continue;
        }
        let (operation, end) = (operation(line), nesting[index].end);
        let is_module = (holds_symbols[index] || operation.ends_with("module")) && !line.contains('%');
        let closer = end.filter(|_| is_module && !operation.is_empty());
        let end = if closer.is_some() { index } else { end.unwrap_or(index) };
        if let Some(name) = symbol(line).or(closer.map(|_| operation)) {
            heads.push(Head { line: index, end, name, has_symbol: symbol(line).is_some(), closer });
        }
        closers.extend(closer);
        index = end + 1;
    }
    heads
}

/// The test's symbols and modules, each with the number of its part. The start of a part is called as the separator.
pub fn places(file: &TestFile) -> Vec<SourceFunction> {
    let mut places = Vec::new();
    let separators = file.lines_holding(SEPARATOR).into_iter().filter(|&it| file.lines[it].prefix().is_none());
    let ends: Vec<usize> =
        separators.filter(|&it| !file.lines[it].text.contains("RUN:")).chain([file.lines.len()]).collect();
    for (part, &end) in ends.iter().enumerate() {
        let start = part.checked_sub(1).map_or(0, |previous| ends[previous] + 1);
        let code = (start..end).filter(|&index| !file.language.is_comment_or_blank(&file.lines[index]));
        let (indices, lines): (Vec<usize>, Vec<&str>) = code.map(|index| (index, file.lines[index].text)).unzip();
        let place = |line: usize, name: &str| SourceFunction {
            line,
            spelling: name.into(),
            symbol: name_in_part(name, part),
            is_passed_over: false,
        };
        places.push(place(indices.first().copied().unwrap_or(end), SEPARATOR));
        places.extend(heads(&lines, &nesting(&lines)).iter().map(|head| place(indices[head.line], head.name)));
    }
    places
}

pub fn name_in_part(name: &str, part: usize) -> String {
    format!("{name}\n{part}")
}

/// The paragraphs with which `generate-test-checks.py` says that it wrote the checks.
pub fn banner_lines(file: &TestFile) -> Vec<usize> {
    const PARAGRAPHS: [(&str, &str); 2] = [
        ("// The script is designed to make", "test intent."),
        ("// This script is intended to make", "TestingGuide/"),
    ];
    let mut banner = file.lines_holding(DRAFTING_SCRIPT);
    banner.retain(|&index| file.lines[index].text.contains(NOTE) && file.lines[index].prefix() == Some("NOTE"));
    for (start, end) in PARAGRAPHS.iter().filter(|_| !banner.is_empty()).collect::<Vec<_>>() {
        for first in file.lines_holding(start) {
            let mut comments = file.lines[first..].iter().take(6).take_while(|line| line.code().starts_with("//"));
            banner.extend(
                comments.position(|line| line.text.ends_with(end)).into_iter().flat_map(|last| first..=first + last),
            );
        }
    }
    banner
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_are_found_in_modules_and_not_in_functions() {
        let text = "module {\n gpu.module @m {\n  gpu.func @f(%a: i8) {\n   call @g() {a = \"{\"}\n   if {\n   } else {\n   }\n  }\n }\n \"x.y\"() <{sym_name = \"v\"}>\n}";
        let lines = Vec::from_iter(text.lines());
        let found = Vec::from_iter(heads(&lines, &nesting(&lines)).iter().map(|it| (it.name, it.end, it.closer)));
        assert_eq!(
            found,
            [
                ("module", 0, Some(10)),
                ("m", 1, Some(8)),
                ("f", 7, None),
                ("}", 8, None),
                ("v", 9, None),
                ("}", 10, None)
            ]
        );
        assert_eq!(nesting(&lines)[4].end, Some(6));
    }
}
