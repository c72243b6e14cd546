//! llvm-mca tests: all checks go at the end, after one empty line.

use super::{Entry, Layout, Placement, Slot, Spacing};
use crate::syntax::{Suffix, TestFile};

/// A prefix with a `-NOT` check is the author's own: it gets no generated checks.
pub fn negated_prefixes<'a>(file: &TestFile<'a>) -> Vec<&'a str> {
    let directives = file.lines.iter().filter(|line| line.text.starts_with('#')).filter_map(|line| line.directive());
    directives.filter(|directive| directive.suffix == Suffix::Not).map(|directive| directive.prefix).collect()
}

pub fn layout<'a>(placement: &Placement<'a>) -> Layout<'a> {
    let mut negated = Vec::new();
    let mut layout = placement.walk(|layout, index, line| {
        let starts_comment = line.text.starts_with('#');
        negated.extend(line.directive().filter(|it| starts_comment && it.suffix == Suffix::Not).map(|it| it.prefix));
        if placement.owns(line) && !line.directive().is_some_and(|directive| negated.contains(&directive.prefix)) {
            layout.push(Entry::Dropped(index, Spacing::Trimmed));
        } else if line.code() != ";"
            && !line.is_separator(";")
            && !(line.text.is_empty() && layout.last_line().is_none_or(str::is_empty))
        {
            layout.push(Entry::Kept(index, Spacing::Indented(2)));
        }
    });
    layout.push(Entry::Spacer(""));
    layout.push(Entry::Slot(Slot::Report));
    layout
}
