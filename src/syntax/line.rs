//! One line of a test. A large test has hundreds of thousands, so positions are kept in 32 bits.

use std::collections::BTreeSet;

use super::{Directive, Suffix};

pub struct Line<'a> {
    /// The line as saved, without its ending.
    pub bytes: &'a [u8],
    /// Without trailing whitespace, and with U+FFFD for bytes that are not UTF-8.
    pub text: &'a str,
    pub context: Context,
    ending_length: u8,
    trailing_blanks: u32,
    directive: Option<DirectiveSpans>,
}

/// What surrounds a line in the test's own language.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Context {
    pub starts_in_string: bool,
    pub ends_in_string: bool,
    function: Option<u32>,
}

/// A directive by its offsets in the line's text, which the pattern ends.
#[derive(Clone, Copy)]
struct DirectiveSpans {
    prefix: [u32; 2],
    pattern: u32,
    suffix: Suffix,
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
        Self { bytes, text: trimmed, context: Context::default(), ending_length, trailing_blanks, directive: None }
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
    pub fn directive(&self) -> Option<Directive<'a>> {
        let DirectiveSpans { prefix: [start, end], pattern, suffix, is_conventional } = self.directive?;
        let (prefix, pattern) = (&self.text[start as usize..end as usize], &self.text[pattern as usize..]);
        Some(Directive { prefix, suffix, pattern, is_conventional })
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

/// Needs the contexts, as a string holds no directive.
pub(super) fn find_directives(lines: &mut [Line]) {
    let mut awkward = BTreeSet::new();
    for line in lines.iter_mut().filter(|line| !line.context.starts_in_string) {
        let Some(Directive { prefix, suffix, pattern, is_conventional }) = Directive::parse(line.text) else {
            continue;
        };
        let start = prefix.as_ptr().addr() - line.text.as_ptr().addr();
        let pattern = narrow(line.text.len() - pattern.len());
        line.directive = Some(DirectiveSpans {
            prefix: [start, start + prefix.len()].map(narrow),
            pattern,
            suffix,
            is_conventional,
        });
        if prefix.ends_with("-DAG") || prefix.ends_with("-NOT") {
            awkward.insert(prefix);
        }
    }
    // `ISEL-DAG:` is a plain check where there is an `ISEL-DAG-NEXT:`.
    for prefix in awkward {
        let misread = Directive::split_suffix(prefix);
        let is_misread = |line: &&mut Line| line.directive().is_some_and(|it| (it.prefix, it.suffix) == misread);
        for spans in lines.iter_mut().filter(is_misread).filter_map(|line| line.directive.as_mut()) {
            (spans.prefix[1], spans.suffix) = (spans.prefix[0] + narrow(prefix.len()), Suffix::None);
        }
    }
}
