//! What an update means for each function, read from the checks before and after.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::kind::Kind;
use crate::syntax::{Directive, Language, OldChecks, Preamble, Source, Standing, Suffix, TestFile, script_of};
use crate::text::{is_word, split_run};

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
pub(super) struct Checked<'a> {
    directives: Vec<(Suffix, &'a str)>,
}

/// For each function, what each list of prefixes checks of it.
pub(super) fn checks_by_function<'a>(
    file: &TestFile<'a>,
    kind: Kind,
    lists: &[Vec<String>],
) -> BTreeMap<&'a str, Vec<Checked<'a>>> {
    let old = OldChecks::new(file, kind, |_| None);
    let mut functions: BTreeMap<&str, Vec<Checked>> = BTreeMap::new();
    let mut subject = "";
    for (index, line) in file.lines.iter().enumerate() {
        let Some(Directive { prefix, suffix, pattern, .. }) = line.directive() else {
            subject = if kind == Kind::Mc && !file.language.is_comment_or_blank(line) { line.code() } else { subject };
            continue;
        };
        let name = match old.standing(index) {
            Standing::Function(name) => name.unwrap_or("(unlabelled)"),
            Standing::Inline if kind == Kind::Mc => subject,
            Standing::Inline => "(report)",
            Standing::Globals => GLOBALS,
            // Assembly's labels are known for those of functions only by the output.
            Standing::HandKept if suffix == Suffix::Label => {
                subject = crate::syntax::labelled_function(pattern).map_or("", |(name, _)| name);
                subject
            }
            Standing::HandKept if !subject.is_empty() && kind == Kind::Llc => subject,
            Standing::HandKept | Standing::Trailer => continue,
        };
        for (run, _) in lists.iter().enumerate().filter(|(_, list)| list.iter().any(|own| own == prefix)) {
            functions.entry(name).or_insert_with(|| vec![Checked::default(); lists.len()])[run]
                .directives
                .push((suffix, pattern));
        }
    }
    functions
}

impl Checked<'_> {
    /// The patterns with each variable numbered in the order met, and no definition told from a use.
    pub(super) fn without_names(&self) -> Vec<String> {
        let mut numbers: FxHashMap<&str, usize> = FxHashMap::default();
        let canonical = self.directives.iter().map(|&(_, pattern)| {
            let mut pieces = pattern.split("[[");
            let first = pieces.next().unwrap_or_default().to_owned();
            pieces.fold(first, |text, piece| {
                let (name, rest) = split_run(piece, is_word);
                match rest.find("]]").filter(|_| rest.starts_with([':', ']'])) {
                    Some(end) => {
                        let next = numbers.len();
                        format!("{text}[[{}{}", numbers.entry(name).or_insert(next), &rest[end..])
                    }
                    None => format!("{text}[[{piece}"),
                }
            })
        });
        canonical.collect()
    }

    /// Checks on anything but labels, comments, directives and the properties of blocks.
    fn instructions(&self) -> usize {
        let is_instruction = |&&(suffix, pattern): &&(Suffix, &str)| {
            let first = pattern.split(' ').next().unwrap_or_default();
            let is_label = first.ends_with(':') || first.ends_with(":]]") || first.starts_with("bb.");
            let is_remark = pattern.starts_with(['#', ';', '@', '.', '!', '/', '}', ']'])
                || pattern.ends_with("$}}")
                || pattern == "{";
            matches!(suffix, Suffix::None | Suffix::Next)
                && !is_label
                && !is_remark
                && !pattern.starts_with("Function Attrs")
                && !pattern.starts_with("attributes ")
        };
        self.directives.iter().filter(is_instruction).count()
    }
}

/// The prefixes of each RUN line, read from its text so that nothing need be run.
pub(super) fn prefix_lists(test: &str) -> Vec<Vec<String>> {
    let script = script_of(test).unwrap_or_default();
    let lists = script.iter().filter(|line| line.text.contains("FileCheck") || line.text.contains("check-prefix"));
    lists.map(|line| crate::lit::named_prefixes(&line.text)).collect()
}

/// The largest growth comes first.
pub fn changes(path: &std::path::Path, old: &[u8], new: &[u8]) -> Vec<FunctionChange> {
    let kind = Preamble::of(new).kind().unwrap_or(Kind::Opt);
    let sources = [old, new].map(Source::new);
    let [mut old_lists, new_lists] = sources.each_ref().map(|source| prefix_lists(source.text()));
    old_lists.resize(new_lists.len(), Vec::new());
    // One at a time, as a parsed test is many times the size of its text.
    let [before, after] = [(&sources[0], &old_lists), (&sources[1], &new_lists)]
        .map(|(source, lists)| checks_by_function(&source.parse(Language::of(path, Some(kind))), kind, lists));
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
