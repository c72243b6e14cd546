//! What each RUN line checks of each function, which tidying must leave as it is.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::filecheck::{Directive, Pattern, Piece};
use crate::syntax::{Arrangement, Language, OldChecks, Place, TestFile, script_of};

/// Stands among the names of functions.
const GLOBALS: &str = "(globals)";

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
}

/// The prefixes of each RUN line, read from its text so that nothing need be run.
pub fn prefix_lists(test: &str) -> Vec<Vec<String>> {
    let script = script_of(test).unwrap_or_default();
    let lists = script.iter().filter(|line| line.text.contains("FileCheck") || line.text.contains("check-prefix"));
    lists.map(|line| crate::lit::named_prefixes(&line.text)).collect()
}
