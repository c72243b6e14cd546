//! One of a suite's substitutions, whose key is a regex in Python's syntax.
//!
//! LLVM's suite has a hundred, and compiling them would take longer than a small test. Nearly all are a text with a
//! condition at each end, and those are matched without a regex.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::options::UserRegex;
use crate::text::regex;

/// How long substitutions may make a RUN line.
const MAX_LENGTH: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Substitution {
    pub key: String,
    pub value: String,
    /// The value may name the key's groups, as `\1`.
    pub uses_groups: bool,
    plain: Option<Plain>,
}

#[derive(Clone, Debug, Default)]
struct Plain {
    text: String,
    /// The offsets in `text` that must be at the start or the end of a word.
    boundaries: Vec<usize>,
    not_after: String,
    not_before: String,
}

impl Substitution {
    pub fn new(key: impl Into<String>, value: impl Into<String>) -> Self {
        let key = key.into();
        Self { plain: Plain::of(&key), key, value: value.into(), uses_groups: false }
    }

    /// Replaces `name` as it is, wherever it is not the start of a longer one.
    pub fn of_name(name: &str, value: impl Into<String>) -> Self {
        let boundaries = Vec::from_iter(name.ends_with(is_word).then_some(name.len()));
        let plain = Plain { text: name.into(), boundaries, ..Plain::default() };
        Self { key: name.into(), value: value.into(), uses_groups: false, plain: Some(plain) }
    }

    /// `line` is the number of the RUN line that `text` comes from.
    pub fn apply(&self, text: String, line: usize) -> Result<String> {
        let found: Vec<(Range<usize>, Vec<String>)> = match self.plain.as_ref().filter(|_| !self.uses_groups) {
            Some(plain) => plain.find_all(&text).into_iter().map(|range| (range, Vec::new())).collect(),
            None => UserRegex::new(&self.key)?
                .find_all(&text)?
                .into_iter()
                .map(|it| (it.start..it.end, it.groups))
                .collect(),
        };
        if found.is_empty() {
            return Ok(text);
        }
        let (mut result, mut done) = (String::new(), 0);
        for (range, groups) in found {
            result += &text[done..range.start];
            result += &self.value_for(&text[range.clone()], &groups);
            done = range.end;
            if result.len() > MAX_LENGTH {
                let what = format!("the expansion of the substitutions at line {line}");
                return Err(Error::Limit { what, limit: "1 MB" });
            }
        }
        Ok(result + &text[done..])
    }

    fn value_for(&self, whole: &str, groups: &[String]) -> std::borrow::Cow<'_, str> {
        if !self.uses_groups {
            return self.value.as_str().into();
        }
        regex!(r"\\(?:([0-9]+)|g<([0-9]+)>|\\)").replace_all(&self.value, |escape: &regex::Captures| {
            match escape.get(1).or(escape.get(2)).and_then(|number| number.as_str().parse::<usize>().ok()) {
                Some(0) => whole,
                Some(number) => groups.get(number - 1).map_or("", String::as_str),
                None => "\\",
            }
        })
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl Plain {
    fn of(key: &str) -> Option<Self> {
        let mut plain = Self::default();
        let mut rest = key;
        if let Some(choices) = rest.strip_prefix("(?<!(") {
            (plain.not_after, rest) = single_characters(choices)?;
        }
        while !rest.is_empty() {
            if let Some(after) = rest.strip_prefix(r"\b") {
                plain.boundaries.push(plain.text.len());
                rest = after;
            } else if let Some(choices) = rest.strip_prefix("(?!(") {
                (plain.not_before, rest) = single_characters(choices).filter(|(_, after)| after.is_empty())?;
            } else {
                let literal;
                (literal, rest) = literal_at(rest)?;
                plain.text.push(literal);
            }
        }
        (!plain.text.is_empty()).then_some(plain)
    }

    fn find_all(&self, text: &str) -> Vec<Range<usize>> {
        let (before, after) = (|at: usize| text[..at].chars().next_back(), |at: usize| text[at..].chars().next());
        let is_boundary = |at| before(at).is_some_and(is_word) != after(at).is_some_and(is_word);
        let (mut found, mut from) = (Vec::new(), 0);
        while let Some(start) = text[from..].find(&self.text).map(|offset| from + offset) {
            let end = start + self.text.len();
            let holds = self.boundaries.iter().all(|offset| is_boundary(start + offset))
                && !before(start).is_some_and(|c| self.not_after.contains(c))
                && !after(end).is_some_and(|c| self.not_before.contains(c));
            found.extend(holds.then_some(start..end));
            from = if holds { end } else { start + after(start).map_or(1, char::len_utf8) };
        }
        found
    }
}

/// The one character that the start of a regex stands for, and the rest of the regex.
fn literal_at(regex: &str) -> Option<(char, &str)> {
    let mut chars = regex.chars();
    let literal = match chars.next()? {
        '\\' => chars.next().filter(|c| !c.is_alphanumeric())?,
        '{' if chars.as_str().starts_with(|c: char| c.is_ascii_digit() || c == ',') => return None,
        c => Some(c).filter(|&c| !".^$*+?()[|".contains(c))?,
    };
    Some((literal, chars.as_str()))
}

/// Reads `a|b))`.
fn single_characters(mut rest: &str) -> Option<(String, &str)> {
    let mut characters = String::new();
    loop {
        let (literal, after) = literal_at(rest)?;
        characters.push(literal);
        match after.strip_prefix("))") {
            Some(after) => return Some((characters, after)),
            None => rest = after.strip_prefix('|')?,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_keys_match_as_their_regexes_do() {
        let keys = [r"(?<!(\.|\-|\^|/|\\|<))\bopt\b(?!(\-|\.))", r"%\bo\b", r"\| \bnot\b", "%{o}", " o ", "oo"];
        let pieces = ["opt", "o", "%", " ", "-", "/", "|", "not", "{o}", "é", "\\", "."];
        let mut random = fastrand::Rng::with_seed(1);
        for key in keys {
            let plain = Substitution::new(key, "X");
            let by_regex = Substitution { plain: None, ..plain.clone() };
            assert!(plain.plain.is_some(), "{key}");
            for _ in 0..2000 {
                let text: String = (0..8).map(|_| pieces[random.usize(..pieces.len())]).collect();
                assert_eq!(plain.apply(text.clone(), 1).unwrap(), by_regex.apply(text, 1).unwrap());
            }
        }
    }

    #[test]
    fn a_value_is_text_unless_it_uses_groups() {
        let literal = Substitution::new(r"%n(\d+)", r"\1\\");
        assert_eq!(literal.apply("%n12".into(), 1).unwrap(), r"\1\\");
        assert_eq!(Substitution { uses_groups: true, ..literal }.apply("%n12".into(), 1).unwrap(), r"12\");
    }

    #[test]
    fn a_name_is_not_replaced_inside_a_longer_one() {
        assert_eq!(Substitution::of_name("%my", "a").apply("%my %myopt %my-x".into(), 1).unwrap(), "a %myopt a-x");
    }
}
