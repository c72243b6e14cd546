//! Checks that name a function. They may follow its signature, but never go over to another function.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::commands::mend::reword::is_in_word;
use crate::filecheck::{Compiled, Directive, Piece};

pub struct Heading {
    pub name: String,
    /// Where the pattern spells the name.
    pub spelling: Range<usize>,
    /// What tells the function's start from a call or a declaration.
    marks: Vec<String>,
}

fn is_in_name(c: char) -> bool {
    !c.is_ascii() || is_in_word(c as u8) || c == '.' || c == '$'
}

/// The names in the test's code.
pub fn names_in<'a>(lines: impl Iterator<Item = &'a str>) -> FxHashSet<&'a str> {
    lines.flat_map(|line| line.split(|c| !is_in_name(c))).filter(|name| !name.is_empty()).collect()
}

impl Heading {
    /// `defines` tells whether the test's code has a function of a name.
    pub fn of(check: &Compiled, defines: impl Fn(&str) -> bool) -> Option<Self> {
        let spelled = check.pattern.spelling();
        let texts = check.pattern.spans().filter(|(_, piece)| matches!(piece, Piece::Text(_)));
        let mut names: Vec<Range<usize>> = Vec::new();
        for (span, _) in texts {
            let starts = spelled[span.clone()].split(|c| !is_in_name(c)).filter(|name| !name.is_empty());
            names.extend(starts.map(|name| {
                let start = name.as_ptr().addr() - spelled.as_ptr().addr();
                start..start + name.len()
            }));
        }
        let symbol = names.iter().find(|name| spelled[..name.start].trim_end_matches(['"', '?']).ends_with('@'));
        let before =
            |marks: &[&str]| names.iter().find(|name| marks.iter().any(|it| spelled[name.end..].starts_with(it)));
        let keyword = names.first().map(|it| &spelled[it.clone()]).filter(|it| *it == "define" || it.ends_with("func"));
        let keyword = keyword.map(|it| it.rsplit('.').next().unwrap_or(it));
        let label = names.last().filter(|name| matches!(&spelled[name.end..], ":" | ">:" | "\":"));
        let is_declaration =
            |it: &Range<usize>| ["FunctionDecl", "MethodDecl"].iter().any(|kind| spelled[it.clone()].ends_with(kind));
        let is_word = |name: &&Range<usize>| {
            spelled[..name.start].ends_with([' ', '}'])
                && !spelled[name.start..].starts_with(|c: char| c.is_ascii_digit())
        };
        // In a dump of clang's AST, the name stands before the type.
        let declared = before(&[" '"])
            .filter(|name| names.first().is_some_and(|it| it != *name && is_declaration(it)))
            .filter(is_word);
        let quoted =
            || names.iter().find(|it| spelled[..it.start].ends_with('\'') && spelled[it.end..].starts_with('\''));
        let name = match check.directive {
            _ if declared.is_some() => declared,
            Directive::Label => {
                let is_own = |name: &&Range<usize>| defines(&spelled[(*name).clone()]);
                let longest = || names.iter().max_by_key(|name| name.len());
                let known = symbol.or(label).or_else(|| names.iter().rfind(is_own));
                known.or_else(|| before(&["("])).or_else(quoted).or_else(longest)
            }
            _ if keyword.is_some() => symbol,
            _ => label.filter(|name| names.len() == 1 && defines(&spelled[(*name).clone()])),
        }?;
        let colon = label.filter(|label| *label == name).map(|_| spelled[name.end..].to_owned());
        let marks = keyword.filter(|_| symbol.is_some()).map(str::to_owned).into_iter().chain(colon).collect();
        Some(Self { name: spelled[name.clone()].into(), spelling: name.clone(), marks })
    }

    /// Whether the edited pattern names the same function. A mangled name may change, but not the words that it holds.
    pub fn survives_in(&self, pattern: &str, code: &FxHashSet<&str>) -> bool {
        let is_remangled = |name: &str| {
            let is_mangled = |name: &str| !code.contains(name) && !code.contains(name.trim_start_matches('_'));
            let held = || code.iter().filter(|word| word.len() > 1 || word.starts_with(char::is_alphabetic));
            is_mangled(name)
                && is_mangled(&self.name)
                && strsim::normalized_levenshtein(name, &self.name) >= 0.7
                && held().any(|word| word.len() > 1 && name.contains(word))
                && held().all(|word| name.contains(word) == self.name.contains(word))
        };
        self.marks.iter().all(|mark| pattern.contains(mark))
            && pattern.split(|c| !is_in_name(c)).any(|name| name == self.name || is_remangled(name))
    }
}
