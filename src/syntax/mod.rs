//! Bytes into lines, headers, lit's directives and check directives. No I/O.

mod c;
mod conflict;
mod directive;
mod header;
mod ir;
mod language;
mod line;
mod prefixes;
mod script;
mod standing;
mod templates;

use std::borrow::Cow;

use bstr::ByteSlice;

pub use c::declarations;
pub use conflict::without_conflict_markers;
pub use directive::{Directive, Suffix};
pub use header::{Header, NOTE, Preamble, has_header};
pub use ir::Definition;
pub use language::Language;
pub use line::Line;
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
        line::find_directives(&mut lines);
        let newline: &[u8] = if lines.first().is_some_and(|line| line.ending() == b"\r\n") { b"\r\n" } else { b"\n" };
        TestFile { language, has_byte_order_mark: self.has_byte_order_mark, newline, lines, text: &self.text }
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
        let openers = self.lines.iter().enumerate().filter(|(index, line)| line.context.function() == Some(*index));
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
                bytes.extend_from_slice(line.ending());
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
        assert_eq!((file.newline, file.lines[0].trimmed_bytes()), (&b"\r\n"[..], &b"; na\xefve"[..]));
        assert_eq!(file.edited(|_, line| Some(line.bytes.into())), bytes);
    }
}
