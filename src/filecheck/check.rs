//! One line that FileCheck acts on.

use std::borrow::Cow;
use std::fmt;

use super::pattern::Pattern;
use crate::text::{is_blank, is_word, split_run, without_trailing_digits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Directive {
    Plain,
    Next,
    Same,
    Not,
    Dag,
    Label,
    Empty,
    Count(u32),
}

const SUFFIXES: [(&str, Directive); 6] = [
    ("-NEXT", Directive::Next),
    ("-LABEL", Directive::Label),
    ("-SAME", Directive::Same),
    ("-EMPTY", Directive::Empty),
    ("-NOT", Directive::Not),
    ("-DAG", Directive::Dag),
];

/// Prints as its whole line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check<'a> {
    /// All before the prefix: indentation and a comment marker, or code.
    pub lead: Cow<'a, str>,
    pub prefix: Cow<'a, str>,
    pub directive: Directive,
    /// `{LITERAL}` as it is spelled, or nothing.
    pub modifiers: &'a str,
    /// The blanks after the colon.
    pub padding: &'a str,
    pub pattern: Pattern<'a>,
}

impl Directive {
    /// Splits `CHECK-NEXT` into its prefix and its directive.
    pub fn split(word: &str) -> (&str, Self) {
        let counted = || {
            let start = without_trailing_digits(word);
            let count = word[start.len()..].parse().ok().filter(|_| !word[start.len()..].starts_with('0'))?;
            Some((start.strip_suffix("-COUNT-")?, Self::Count(count)))
        };
        let named = SUFFIXES.iter().find_map(|&(suffix, directive)| Some((word.strip_suffix(suffix)?, directive)));
        named.or_else(counted).unwrap_or((word, Self::Plain))
    }
}

impl<'a> Check<'a> {
    /// A check in a comment of its own, which `marker` starts.
    pub fn new(marker: &str, prefix: &str, directive: Directive, padding: &'a str, pattern: Pattern<'a>) -> Self {
        let (lead, prefix) = ([marker, " "].concat().into(), prefix.to_owned().into());
        Self { lead, prefix, directive, modifiers: "", padding, pattern }
    }

    /// Reads a comment that has a check's form. Only the RUN lines can tell whether its first words are a prefix.
    #[inline]
    pub fn in_comment(line: &'a str) -> Option<Self> {
        let comment = match line.as_bytes().trim_ascii_start() {
            [b';' | b'#', comment @ ..] | [b'/', b'/', comment @ ..] | [b'@', b' ', comment @ ..] => comment,
            _ => return None,
        };
        let comment = comment.trim_ascii_start();
        let start = line.len() - comment.len() + comment.iter().position(|byte| !b";#/ ".contains(byte))?;
        let colon = start + memchr::memchr(b':', &line.as_bytes()[start..])?;
        Some(Self::at(line, start, colon, Directive::split))
    }

    /// The check that FileCheck finds in the line: the first, wherever it stands, unless a comment prefix is earlier.
    pub fn find(line: &'a str, is_prefix: impl Fn(&str) -> bool, comment_prefixes: &[&str]) -> Option<Self> {
        for colon in memchr::memchr_iter(b':', line.as_bytes()) {
            let head = split_modifiers(&line[..colon]).0;
            let start = head.trim_end_matches(|c: char| c == '-' || (c.is_ascii() && is_word(c as u8))).len();
            let split = |word: &'a str| if is_prefix(word) { (word, Directive::Plain) } else { Directive::split(word) };
            if comment_prefixes.contains(&&line[start..colon]) {
                return None;
            } else if is_prefix(split(&head[start..]).0) {
                return Some(Self::at(line, start, colon, split));
            }
        }
        None
    }

    #[inline]
    fn at(line: &'a str, start: usize, colon: usize, split: impl Fn(&'a str) -> (&'a str, Directive)) -> Self {
        let (word, modifiers) = split_modifiers(&line[start..colon]);
        let (prefix, directive) = split(word);
        let rest = &line[colon + 1..];
        let (padding, pattern) = split_run(rest, is_blank);
        let pattern = if modifiers.is_empty() { Pattern::new(pattern) } else { Pattern::literal(pattern) };
        Self { lead: line[..start].into(), prefix: prefix.into(), directive, modifiers, padding, pattern }
    }
}

fn split_modifiers(head: &str) -> (&str, &str) {
    let list = head.strip_suffix('}').and_then(|open| open.rsplit_once('{'));
    let list = list.filter(|(_, list)| list.split(',').all(|modifier| modifier.trim() == "LITERAL"));
    head.split_at(list.map_or(head.len(), |(word, _)| word.len()))
}

impl fmt::Display for Directive {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Count(count) => write!(out, "-COUNT-{count}"),
            _ => out.write_str(SUFFIXES.iter().find(|(_, it)| it == self).map_or("", |(suffix, _)| suffix)),
        }
    }
}

impl fmt::Display for Check<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { lead, prefix, directive, modifiers, padding, pattern } = self;
        write!(out, "{lead}{prefix}{directive}{modifiers}:{padding}{}", pattern.spelling())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn checks_are_found_where_filecheck_finds_them() {
        let read = |line| {
            let check = Check::find(line, |prefix| ["A", "B-DAG"].contains(&prefix), &["COM"])?;
            Some((check.prefix.to_string(), check.directive, check.pattern.pieces().count()))
        };
        assert_eq!(read("label: nop ; A-COUNT-12: x [[Y]]"), Some(("A".into(), Directive::Count(12), 2)));
        assert_eq!(read(";; A-DAG{LITERAL}: x [[Y]]"), Some(("A".into(), Directive::Dag, 1)));
        assert_eq!(read("// B-DAG: x"), Some(("B-DAG".into(), Directive::Plain, 1)));
        assert_eq!([read("; COM: A: x"), read("; XA: x"), read("; X-A: x")], [None, None, None]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn printing_what_was_parsed_gives_the_same_bytes(
            head in r"[ \t]?(;|;;|//|#) {0,2}A(|-NEXT|-SAME|-NOT|-DAG|-LABEL|-EMPTY|-COUNT-[1-9]{1,3})(|\{ ?LITERAL\}):",
            rest in r"(\[\[|\]\]|\{\{|\}\}|\[\[#|\[\[@LINE|%x,|[a-cé \t:,()\[\]\\+$]){0,16}",
        ) {
            let line = head + &rest;
            let check = Check::in_comment(&line).unwrap();
            prop_assert_eq!(Some(check.clone()), Check::find(&line, |prefix| prefix == "A", &[]));
            let pattern = check.pattern.rewritten(|piece, pattern| pattern.push(piece));
            prop_assert_eq!(Check { pattern, ..check }.to_string(), line.clone());
        }
    }
}
