//! A user's regex, in Python's syntax.

use std::sync::{Arc, LazyLock, Mutex};

use fancy_regex::Regex;
use rustc_hash::FxHashMap;

use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub struct UserRegex(Arc<(String, Regex)>);

/// Where a pattern matched, and what its groups hold.
pub struct Found {
    pub start: usize,
    pub end: usize,
    pub groups: Vec<String>,
}

impl UserRegex {
    pub fn new(source: &str) -> Result<Self> {
        /// Whole folders of tests share a few patterns. The bound keeps memory flat over a large run.
        static COMPILED: LazyLock<Mutex<FxHashMap<String, UserRegex>>> = LazyLock::new(Mutex::default);
        const MAX_COMPILED: usize = 64;

        if let Some(pattern) = COMPILED.lock().unwrap().get(source) {
            return Ok(pattern.clone());
        }
        let invalid = |error| Error::Regex { pattern: source.into(), problem: format!("is not valid: {error}") };
        let pattern = Self(Arc::new((source.to_owned(), Regex::new(&from_python(source)).map_err(invalid)?)));
        let mut compiled = COMPILED.lock().unwrap();
        if compiled.len() >= MAX_COMPILED {
            compiled.clear();
        }
        compiled.insert(source.to_owned(), pattern.clone());
        Ok(pattern)
    }

    pub fn as_str(&self) -> &str {
        &self.0.0
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        self.0.1.is_match(text).map_err(|_| self.runaway())
    }

    pub fn find_all(&self, text: &str) -> Result<Vec<Found>> {
        let found = self.0.1.captures_iter(text).map(|captures| {
            let captures = captures.map_err(|_| self.runaway())?;
            let groups = captures.iter().skip(1).map(|group| group.map_or("", |group| group.as_str()).to_owned());
            let (start, end) = captures.get(0).map_or((0, 0), |whole| (whole.start(), whole.end()));
            Ok(Found { start, end, groups: groups.collect() })
        });
        found.collect()
    }

    /// `text` with the literal `replacement` for every match.
    pub fn replace_all(&self, text: &str, replacement: &str) -> Result<String> {
        let replaced = self.0.1.try_replacen(text, 0, fancy_regex::NoExpand(replacement));
        Ok(replaced.map_err(|_| self.runaway())?.into_owned())
    }

    fn runaway(&self) -> Error {
        Error::Regex { pattern: self.as_str().into(), problem: "backtracks over a million times; simplify it".into() }
    }
}

impl PartialEq for UserRegex {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

/// Respells what Python reads differently: `\Z`, `\<`, set operators in classes, and braces that count nothing.
fn from_python(source: &str) -> String {
    let mut regex = String::with_capacity(source.len());
    let mut class_start = None;
    let mut chars = source.char_indices();
    while let Some((at, c)) = chars.next() {
        match (c, class_start) {
            ('\\', _) => match chars.next() {
                Some((_, 'Z')) => regex.push_str(r"\z"),
                Some((_, literal @ ('<' | '>'))) => regex.push(literal),
                escaped => regex.extend(std::iter::once('\\').chain(escaped.map(|(_, c)| c))),
            },
            ('[', None) => {
                class_start = Some(at + 1 + usize::from(source[at + 1..].starts_with('^')));
                regex.push(c);
            }
            (']', Some(start)) if at > start => {
                class_start = None;
                regex.push(c);
            }
            ('[' | ']' | '&' | '~', Some(_)) => regex.extend(['\\', c]),
            ('{', None) => {
                let counts = source[at + 1..].split_once('}').map(|(counts, _)| counts);
                match counts.filter(|counts| crate::text::consists_of(counts, |b| b.is_ascii_digit() || b == b',')) {
                    Some(counts) if counts.starts_with(',') => regex.push_str("{0"),
                    Some(_) => regex.push('{'),
                    None => regex.push_str(r"\{"),
                }
            }
            _ => regex.push(c),
        }
    }
    regex
}

#[cfg(test)]
mod tests {
    use super::UserRegex;

    #[test]
    fn syntax_is_pythons() {
        for (pattern, text) in [
            (r"\<4 x i8\>", "<4 x i8>"),
            ("[[]a[]]", "[a]"),
            ("{ i8 }", "{ i8 }"),
            (r"^a{,2}\Z", "aa"),
            (r"(?P<x>a)(?P=x)", "aa"),
        ] {
            assert!(UserRegex::new(pattern).unwrap().is_match(text).unwrap(), "{pattern}");
        }
    }
}
