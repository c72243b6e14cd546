//! A test, line by line.

use std::borrow::Cow;

use super::definition::Definition;
use super::language::Language;
use super::line::Line;
use super::script::{ScriptLine, script_of};

pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The name in a line that starts one of `split-file`'s parts, such as `;--- a.ll`.
pub fn part_name(line: &str) -> Option<&str> {
    let (marker, name) = line.split_once("--- ")?;
    (marker.len() == 1 || marker == "//").then(|| name.trim())
}

pub struct TestFile<'a> {
    pub language: Language,
    pub has_byte_order_mark: bool,
    /// The ending of the first line, which generated lines get.
    pub newline: &'static [u8],
    pub lines: Vec<Line<'a>>,
    pub(super) text: &'a str,
}

impl<'a> TestFile<'a> {
    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn script(&self) -> crate::error::Result<Vec<ScriptLine>> {
        script_of(self.text)
    }

    /// What starts a comment. Where the language has no one marker, the RUN lines show which the tools take.
    pub fn own_marker(&self) -> &'static str {
        let is_open = matches!(self.language, Language::Assembly | Language::Encodings | Language::Other);
        let run_line = self.lines.iter().filter(|_| is_open).find(|line| line.text.contains("RUN:"));
        let marker = run_line.and_then(|line| ["//", "#", ";"].into_iter().find(|it| line.code().starts_with(it)));
        marker.unwrap_or(self.language.marker())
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
        let name = |index: usize| Some((index, part_name(self.lines[index].text)?));
        let starts: Vec<(usize, &str)> = self.lines_holding("--- ").into_iter().filter_map(name).collect();
        let ends = starts.iter().skip(1).map(|(index, _)| *index).chain([self.lines.len()]);
        starts.iter().zip(ends).map(|(&(start, name), end)| (name, start + 1..end)).collect()
    }

    /// The indices of the lines that hold `needle`, in order.
    pub(super) fn lines_holding(&self, needle: &str) -> Vec<usize> {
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
