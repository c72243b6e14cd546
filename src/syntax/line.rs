//! One line of a test. A large test has hundreds of thousands, so positions are kept in 32 bits.

use std::collections::BTreeSet;

use crate::filecheck::{Check, Directive};

/// Between the comment marker and the prefix, this shows that a check among generated ones is not one of them.
pub(super) const SET_APART: &str = "   ";

pub struct Line<'a> {
    /// The line as saved, without its ending.
    pub bytes: &'a [u8],
    /// Without trailing whitespace, and with U+FFFD for bytes that are not UTF-8.
    pub text: &'a str,
    pub context: Context,
    ending_length: u8,
    trailing_blanks: u32,
    check: Option<CheckSpans>,
}

/// What surrounds a line in the test's own language.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Context {
    pub starts_in_string: bool,
    pub ends_in_string: bool,
    function: Option<u32>,
}

/// A check by its offsets in the line's text, which the pattern ends.
#[derive(Clone, Copy)]
struct CheckSpans {
    prefix: [u32; 2],
    pattern: u32,
    directive: Directive,
    is_conventional: bool,
}

fn narrow(position: usize) -> u32 {
    position.try_into().expect("a test is far smaller than 4 GB")
}

impl Context {
    /// The index of the line that opens the function around this one.
    pub fn function(self) -> Option<usize> {
        self.function.map(|index| index as usize)
    }

    pub(super) fn set_function(&mut self, opener: Option<usize>) {
        self.function = opener.map(narrow);
    }
}

impl<'a> Line<'a> {
    pub(super) fn new(whole: &'a [u8], text: &'a str) -> Self {
        let bytes = whole.strip_suffix(b"\n").map_or(whole, |line| line.strip_suffix(b"\r").unwrap_or(line));
        let ending_length = (whole.len() - bytes.len()) as u8;
        let text = &text[..text.len() - usize::from(ending_length == 2)];
        let trimmed = text.trim_end();
        let trailing_blanks = narrow(text.len() - trimmed.len());
        Self { bytes, text: trimmed, context: Context::default(), ending_length, trailing_blanks, check: None }
    }

    /// Empty for a last line that has none.
    pub fn ending(&self) -> &'static [u8] {
        &b"\r\n"[2 - usize::from(self.ending_length)..]
    }

    /// Without trailing whitespace.
    pub fn trimmed_bytes(&self) -> &'a [u8] {
        &self.bytes[..self.bytes.len() - self.trailing_blanks as usize]
    }

    /// Any comment with a colon has one; only a RUN line's prefixes tell whether it is a check.
    #[inline]
    pub fn prefix(&self) -> Option<&'a str> {
        self.check.map(|CheckSpans { prefix: [start, end], .. }| &self.text[start as usize..end as usize])
    }

    pub fn directive(&self) -> Option<Directive> {
        self.check.map(|check| check.directive)
    }

    /// As it is spelled. Empty for a line that is no check.
    pub fn pattern(&self) -> &'a str {
        self.check.map_or("", |check| &self.text[check.pattern as usize..])
    }

    /// Upstream takes it for a check. FileCheck also takes `-COUNT-n`, `{LITERAL}` and other comment markers.
    pub fn is_conventional_check(&self) -> bool {
        self.check.is_some_and(|check| check.is_conventional)
    }

    pub fn is_set_apart(&self) -> bool {
        let lead = self.check.and_then(|check| self.text[..check.prefix[0] as usize].strip_suffix(SET_APART));
        lead.is_some_and(|lead| lead.ends_with([';', '#', '/']))
    }

    /// The text without indentation. A line inside a string has none that could be mistaken for anything.
    pub fn code(&self) -> &'a str {
        if self.context.starts_in_string { "\"" } else { self.text.trim_start() }
    }

    /// Whether this is the line that opens and closes a section of checks on globals, such as `;.`.
    pub fn is_separator(&self, marker: &str) -> bool {
        self.code().strip_prefix(marker) == Some(".")
    }
}

/// Needs the contexts, as a string holds no check.
pub(super) fn find_checks(lines: &mut [Line]) {
    let mut awkward = BTreeSet::new();
    for line in lines.iter_mut().filter(|line| !line.context.starts_in_string) {
        let Some(Check { lead, prefix, directive, modifiers, pattern, .. }) = Check::in_comment(line.text) else {
            continue;
        };
        let is_plain = modifiers.is_empty() && !matches!(directive, Directive::Count(_));
        line.check = Some(CheckSpans {
            prefix: [lead.len(), lead.len() + prefix.len()].map(narrow),
            pattern: narrow(line.text.len() - pattern.spelling().len()),
            directive,
            is_conventional: is_plain && matches!(lead.trim_ascii(), ";" | "#" | "//"),
        });
        awkward.extend(line.prefix().filter(|prefix| prefix.ends_with("-DAG") || prefix.ends_with("-NOT")));
    }
    // `ISEL-DAG:` is a plain check where there is an `ISEL-DAG-NEXT:`.
    for prefix in awkward {
        let is_misread = |line: &&mut Line| line.prefix().zip(line.directive()) == Some(Directive::split(prefix));
        for spans in lines.iter_mut().filter(is_misread).filter_map(|line| line.check.as_mut()) {
            (spans.prefix[1], spans.directive) = (spans.prefix[0] + narrow(prefix.len()), Directive::Plain);
        }
    }
}
