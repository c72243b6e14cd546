//! What an update means for each function, read from the checks before and after.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::filecheck::{Directive, Pattern, Piece};
use crate::formats::Kind;
use crate::syntax::{Arrangement, Language, OldChecks, Place, Preamble, Source, TestFile, script_of};

/// Reported as a function is, but with no instructions.
const GLOBALS: &str = "(globals)";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Changed,
    Appeared,
    Vanished,
    /// Only the names of variables differ.
    Renamed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionChange {
    pub name: String,
    pub change: Change,
    /// The instructions before and after, for the RUN line where they grew most, or else shrank most.
    pub instructions: [usize; 2],
    /// These are the globals, and more variables among them are checked.
    pub gains_globals: bool,
}

impl FunctionChange {
    pub fn growth(&self) -> isize {
        self.instructions[1] as isize - self.instructions[0] as isize
    }
}

/// What one RUN line checks of one function.
#[derive(Default, PartialEq, Eq, Clone)]
pub struct Checked<'a> {
    directives: Vec<(Directive, &'a str)>,
}

/// For each function, what each list of prefixes checks of it.
pub fn checks_by_function<'a>(
    file: &TestFile<'a>,
    arrangement: Arrangement,
    lists: &[Vec<String>],
) -> BTreeMap<&'a str, Vec<Checked<'a>>> {
    let old = OldChecks::new(file, arrangement, |_| None);
    let mut functions: BTreeMap<&str, Vec<Checked>> = BTreeMap::new();
    let (mut subject, is_by_line) = ("", arrangement == Arrangement::BelowEachLine);
    for (index, line) in file.lines.iter().enumerate() {
        let (Some(prefix), Some(directive), pattern) = (line.prefix(), line.directive(), line.pattern()) else {
            subject = if is_by_line && !file.language.is_comment_or_blank(line) { line.code() } else { subject };
            continue;
        };
        let name = match old.place(index) {
            Place::Function(name) => name.unwrap_or("(unlabelled)"),
            Place::Inline if is_by_line => subject,
            Place::Inline => "(report)",
            Place::Globals => GLOBALS,
            // Assembly's labels are known for those of functions only by the output.
            Place::Elsewhere if directive == Directive::Label => {
                subject = crate::syntax::labelled_function(pattern).map_or("", |(name, _)| name);
                subject
            }
            Place::Elsewhere if !subject.is_empty() && file.language == Language::Ir => subject,
            Place::Elsewhere | Place::Trailer => continue,
        };
        for (run, _) in lists.iter().enumerate().filter(|(_, list)| list.iter().any(|own| own == prefix)) {
            functions.entry(name).or_insert_with(|| vec![Checked::default(); lists.len()])[run]
                .directives
                .push((directive, pattern));
        }
    }
    functions
}

impl Checked<'_> {
    /// The patterns with each variable numbered in the order met, and no definition told from a use.
    pub fn without_names(&self) -> Vec<Pattern<'static>> {
        let mut numbers: FxHashMap<String, usize> = FxHashMap::default();
        let mut canonical = |piece: Piece, pattern: &mut Pattern| match piece {
            Piece::Use(name) | Piece::Definition { name, .. } => {
                let next = numbers.len();
                pattern.push(Piece::Use(&numbers.entry(name.into()).or_insert(next).to_string()));
            }
            _ => pattern.push(piece),
        };
        self.directives.iter().map(|&(_, pattern)| Pattern::new(pattern).rewritten(&mut canonical)).collect()
    }

    /// Checks on anything but labels, comments, directives and the properties of blocks.
    fn instructions(&self) -> usize {
        let is_instruction = |&&(directive, pattern): &&(Directive, &str)| {
            let first = pattern.split(' ').next().unwrap_or_default();
            let is_label = first.ends_with(':') || first.ends_with(":]]") || first.starts_with("bb.");
            let is_remark = pattern.starts_with(['#', ';', '@', '.', '!', '/', '}', ']'])
                || pattern.ends_with("$}}")
                || pattern == "{";
            matches!(directive, Directive::Plain | Directive::Next)
                && !is_label
                && !is_remark
                && !pattern.starts_with("Function Attrs")
                && !pattern.starts_with("attributes ")
        };
        self.directives.iter().filter(is_instruction).count()
    }
}

/// The prefixes of each RUN line, read from its text so that nothing need be run.
pub fn prefix_lists(test: &str) -> Vec<Vec<String>> {
    let script = script_of(test).unwrap_or_default();
    let lists = script.iter().filter(|line| line.text.contains("FileCheck") || line.text.contains("check-prefix"));
    lists.map(|line| crate::lit::named_prefixes(&line.text)).collect()
}

/// The largest growth comes first.
pub fn changes(path: &std::path::Path, old: &[u8], new: &[u8]) -> Vec<FunctionChange> {
    let about = Kind::of_test(&Preamble::of(new)).unwrap_or_default().about();
    let sources = [old, new].map(Source::new);
    let [mut old_lists, new_lists] = sources.each_ref().map(|source| prefix_lists(source.text()));
    old_lists.resize(new_lists.len(), Vec::new());
    // One at a time, as a parsed test is many times the size of its text.
    let [before, after] = [(&sources[0], &old_lists), (&sources[1], &new_lists)].map(|(source, lists)| {
        checks_by_function(&source.parse(Language::of(path, Some(about.language))), about.arrangement, lists)
    });
    let nothing = vec![Checked::default(); new_lists.len()];
    let names = after.keys().chain(before.keys().filter(|name| !after.contains_key(*name)));
    let changes = names.filter_map(|name| {
        let (old, new) = (before.get(name).unwrap_or(&nothing), after.get(name).unwrap_or(&nothing));
        let differing: Vec<(&Checked, &Checked)> = old.iter().zip(new).filter(|(old, new)| old != new).collect();
        let counts = differing.iter().map(|(old, new)| [old.instructions(), new.instructions()]);
        let instructions = counts.max_by_key(|[old, new]| (new > old, new.abs_diff(*old)))?;
        let instructions = if *name == GLOBALS { [0, 0] } else { instructions };
        let change = match (before.contains_key(name), after.contains_key(name)) {
            (false, _) => Change::Appeared,
            (_, false) => Change::Vanished,
            _ if differing.iter().all(|(old, new)| old.without_names() == new.without_names()) => Change::Renamed,
            _ => Change::Changed,
        };
        let variables = |it: &Checked| it.directives.iter().filter(|(_, pattern)| pattern.starts_with('@')).count();
        let gains_globals = *name == GLOBALS && differing.iter().any(|(old, new)| variables(old) < variables(new));
        Some(FunctionChange { name: name.to_string(), change, instructions, gains_globals })
    });
    let mut changes: Vec<FunctionChange> = changes.collect();
    changes.sort_by_key(|change| (change.change, std::cmp::Reverse(change.growth())));
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renames_are_told_from_changes() {
        let test = |functions: &[(&str, &[&str])]| {
            let block = |(name, lines): &(&str, &[&str])| {
                format!("; CHECK-LABEL: @{name}(\n; CHECK-NEXT: {}\nx\n", lines.join("\n; CHECK-NEXT: "))
            };
            format!("; RUN: opt | FileCheck %s\n{}", functions.iter().map(block).collect::<String>())
        };
        let old = test(&[
            ("same", &["ret"]),
            ("renamed", &["[[A:%.*]] = x", "ret [[A]]"]),
            ("grown", &["ret"]),
            ("gone", &["ret"]),
        ]);
        let new = test(&[
            ("same", &["ret"]),
            ("renamed", &["[[B:%.*]] = x", "ret [[B]]"]),
            ("grown", &["a:", "x", "ret"]),
            ("new", &["ret"]),
        ]);
        let found: Vec<_> = changes("t.ll".as_ref(), old.as_bytes(), new.as_bytes())
            .into_iter()
            .map(|it| (it.name, it.change, it.instructions))
            .collect();
        let expected = [
            ("grown", Change::Changed, [1, 2]),
            ("new", Change::Appeared, [0, 1]),
            ("gone", Change::Vanished, [1, 0]),
            ("renamed", Change::Renamed, [2, 2]),
        ];
        assert_eq!(found, expected.map(|(name, change, counts)| (name.to_owned(), change, counts)));
    }
}
