//! Bytes into lines, headers, lit's directives and check directives. No I/O.

mod c;
mod conflict;
mod directive;
mod header;
mod ir;
mod language;
mod prefixes;
mod script;
mod standing;
mod templates;

use std::borrow::Cow;
use std::collections::BTreeSet;

use bstr::ByteSlice;

pub use c::declarations;
pub use conflict::without_conflict_markers;
pub use directive::{Directive, Suffix};
pub use header::{Header, NOTE, Preamble, has_header};
pub use ir::Definition;
pub use language::Language;
pub use prefixes::with_prefixes;
pub use script::{Keyword, ScriptLine, script_of};
pub use standing::{OldChecks, Standing, TRAILER_NOTE, labelled_function};
pub use templates::{expand_templates, has_template};

pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// A test's bytes beside their reading as text. Only the bytes are ever written back.
pub struct Source<'a> {
    has_byte_order_mark: bool,
    bytes: &'a [u8],
    text: Cow<'a, str>,
}

pub struct TestFile<'a> {
    pub language: Language,
    pub has_byte_order_mark: bool,
    /// The ending of the first line, which generated lines get.
    pub newline: &'static [u8],
    pub lines: Vec<Line<'a>>,
    text: &'a str,
}

pub struct Line<'a> {
    /// The line as saved, without its ending.
    pub bytes: &'a [u8],
    /// Empty for a last line that has none.
    pub ending: &'a [u8],
    /// Without trailing whitespace, and with U+FFFD for bytes that are not UTF-8.
    pub text: &'a str,
    /// How many of `bytes` are trailing whitespace.
    pub trailing_blanks: usize,
    /// Any comment with a colon has this; only a RUN line's prefixes tell whether it is a check.
    pub directive: Option<Directive<'a>>,
    pub context: Context,
}

/// What surrounds a line in the test's own language.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Context {
    pub starts_in_string: bool,
    pub ends_in_string: bool,
    /// The index of the line that opens the function around this one.
    pub function: Option<usize>,
}

impl<'a> Source<'a> {
    pub fn new(file: &'a [u8]) -> Self {
        let bytes = file.strip_prefix(BYTE_ORDER_MARK).unwrap_or(file);
        Self { has_byte_order_mark: bytes.len() < file.len(), bytes, text: bytes.to_str_lossy() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn parse(&self, language: Language) -> TestFile<'_> {
        let mut rest = self.bytes;
        let mut lines = Vec::with_capacity(memchr::memchr_iter(b'\n', rest).count() + 1);
        for (_, text) in crate::text::lines_with_offsets(&self.text) {
            let whole;
            (whole, rest) = rest.split_at(memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1));
            lines.push(Line::new(whole, text));
        }
        language.find_contexts(&mut lines);
        for line in lines.iter_mut().filter(|line| !line.context.starts_in_string) {
            line.directive = Directive::parse(line.text);
        }
        reread_prefixes_that_end_in_suffixes(&mut lines);
        let newline: &[u8] = if lines.first().is_some_and(|line| line.ending == b"\r\n") { b"\r\n" } else { b"\n" };
        TestFile { language, has_byte_order_mark: self.has_byte_order_mark, newline, lines, text: &self.text }
    }
}

/// `ISEL-DAG:` is a plain check where there is an `ISEL-DAG-NEXT:`.
fn reread_prefixes_that_end_in_suffixes(lines: &mut [Line]) {
    let prefixes = lines.iter().filter_map(|line| Some(line.directive?.prefix));
    let awkward: BTreeSet<&str> =
        prefixes.filter(|prefix| prefix.ends_with("-DAG") || prefix.ends_with("-NOT")).collect();
    for prefix in awkward {
        let misread = Directive::split_suffix(prefix);
        for directive in
            lines.iter_mut().filter_map(|line| line.directive.as_mut()).filter(|it| (it.prefix, it.suffix) == misread)
        {
            (directive.prefix, directive.suffix) = (prefix, Suffix::None);
        }
    }
}

impl<'a> Line<'a> {
    fn new(whole: &'a [u8], text: &'a str) -> Self {
        let bytes = whole.strip_suffix(b"\n").map_or(whole, |line| line.strip_suffix(b"\r").unwrap_or(line));
        let ending = &whole[bytes.len()..];
        let text = &text[..text.len() - usize::from(ending == b"\r\n")];
        let trimmed = text.trim_end();
        let trailing_blanks = text.len() - trimmed.len();
        Self { bytes, ending, text: trimmed, trailing_blanks, directive: None, context: Context::default() }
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

impl<'a> TestFile<'a> {
    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn script(&self) -> crate::error::Result<Vec<ScriptLine>> {
        script_of(self.text)
    }

    /// The lines that a compiler reads, with their indices. An update never adds, drops or moves one past another.
    pub fn code_lines(&self) -> impl Iterator<Item = (usize, &Line<'a>)> {
        self.lines.iter().enumerate().filter(|(_, line)| !self.language.is_comment_or_blank(line))
    }

    /// The name of each function in IR or MIR, with the index of its first line.
    pub fn defined_functions(&self) -> impl Iterator<Item = (usize, &'a str)> {
        let openers = self.lines.iter().enumerate().filter(|(index, line)| line.context.function == Some(*index));
        openers.filter_map(|(index, line)| Some((index, Definition::of_either(line.code())?.name())))
    }

    /// The name and the lines of each part for `split-file`.
    pub fn parts(&self) -> Vec<(&'a str, std::ops::Range<usize>)> {
        let name = |index: usize| {
            let (marker, name) = self.lines[index].text.split_once("--- ")?;
            (marker.len() == 1 || marker == "//").then(|| (index, name.trim()))
        };
        let starts: Vec<(usize, &str)> = self.lines_holding("--- ").into_iter().filter_map(name).collect();
        let ends = starts.iter().skip(1).map(|(index, _)| *index).chain([self.lines.len()]);
        starts.iter().zip(ends).map(|(&(start, name), end)| (name, start + 1..end)).collect()
    }

    /// The indices of the lines that hold `needle`, in order.
    fn lines_holding(&self, needle: &str) -> Vec<usize> {
        crate::text::lines_holding(self.text, &[needle]).into_iter().map(|(index, _)| index).collect()
    }

    /// The file with each line as `edit` returns it, and without those for which it returns nothing.
    pub fn edited(&self, mut edit: impl FnMut(usize, &Line<'a>) -> Option<Cow<'a, [u8]>>) -> Vec<u8> {
        let mut bytes = if self.has_byte_order_mark { BYTE_ORDER_MARK.to_vec() } else { Vec::new() };
        for (index, line) in self.lines.iter().enumerate() {
            if let Some(edited) = edit(index, line) {
                bytes.extend_from_slice(&edited);
                bytes.extend_from_slice(line.ending);
            }
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_kept() {
        let bytes = b"\xef\xbb\xbf; na\xefve \r\nmixed\n\nlast";
        let source = Source::new(bytes);
        let file = source.parse(Language::Ir);
        assert_eq!(
            file.lines.iter().map(|line| line.text).collect::<Vec<_>>(),
            ["; na\u{fffd}ve", "mixed", "", "last"]
        );
        assert_eq!((file.newline, file.lines[0].trailing_blanks), (&b"\r\n"[..], 1));
        assert_eq!(file.edited(|_, line| Some(line.bytes.into())), bytes);
    }
}
