//! Tests in C and its relatives: checks go above the line that names a function.

use rustc_hash::{FxHashMap, FxHashSet};

use super::file::TestFile;
use super::layout::{Entry, Layout, Section, Slot, Spacing};
use super::placement::Placement;
use crate::text::regex;

const MARKER: &str = "//";

pub fn layout<'a>(placement: &Placement<'a>) -> Layout<'a> {
    let functions = placement.source_functions;
    let mut placed: FxHashSet<&str> =
        functions.iter().filter(|it| !it.is_passed_over).map(|it| it.symbol.as_str()).collect();
    let mut symbols_at: FxHashMap<usize, Vec<&str>> = FxHashMap::default();
    for function in functions {
        let symbol = function.symbol.as_str();
        if !function.is_passed_over || ((placement.wants)(symbol) && placed.insert(symbol)) {
            let symbols = symbols_at
                .entry(above_expectations(placement.file, start_of_logical_line(placement.file, function.line)))
                .or_default();
            symbols.extend((!symbols.contains(&symbol)).then_some(symbol));
        }
    }

    let mut has_leading_globals = false;
    let mut layout = placement.walk(|layout, index, line| {
        if placement.owns(line) {
            return layout.push(Entry::Dropped(index, Spacing::Trimmed));
        } else if line.is_separator(MARKER) {
            return;
        }
        for (position, &name) in symbols_at.get(&index).into_iter().flatten().enumerate() {
            // Each block brings its own.
            if position == 0 {
                layout.remove_last_while(MARKER);
            } else {
                layout.push(Entry::Spacer(MARKER));
            }
            if !std::mem::replace(&mut has_leading_globals, true) {
                layout.push(Entry::Slot(Slot::Globals { section: Section::Leading, line: index }));
            }
            layout.push(Entry::Slot(Slot::Function { name, line: index, is_inside_block: false }));
        }
        layout.keep(index);
    });
    layout.push(Entry::Slot(Slot::Globals { section: Section::Trailing, line: usize::MAX }));
    layout
}

/// A comment cannot go inside a string, or after a line that a backslash continues.
pub(super) fn start_of_logical_line(file: &TestFile, line: usize) -> usize {
    let continues = |index: usize| {
        let above = &file.lines[index - 1];
        file.lines[index].context.starts_in_string || (above.text.ends_with('\\') && !above.code().starts_with(MARKER))
    };
    (1..=line).rev().find(|&index| !continues(index)).unwrap_or(0)
}

/// Checks must not come between a comment such as `expected-warning@+1` and the line that it counts to.
fn above_expectations(file: &TestFile, line: usize) -> usize {
    let reaches = |index: &usize| {
        let text = file.lines[*index].text;
        let expectation =
            text.contains("@+").then(|| regex!(r"-(?:error|warning|note|remark)(?:-re)? ?@\+([0-9]+)").captures(text));
        expectation
            .flatten()
            .and_then(|found| found[1].parse::<usize>().ok())
            .is_some_and(|count| index.saturating_add(count) >= line)
    };
    let comments = (0..line).rev().take_while(|&index| file.language.is_comment_or_blank(&file.lines[index]));
    comments.filter(reaches).last().filter(|_| file.text().contains("-verify")).unwrap_or(line)
}
