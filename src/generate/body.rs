//! Text from an output that remembers which lines it came from.

use rustc_hash::FxHashMap;

use crate::syntax::Pin;

/// A line of a body that stands for output that is not checked, so that the next check cannot be a `-NEXT`.
pub const GAP: &str = "\u{1}";

/// Lines that are already spelled as FileCheck patterns, except for their variables. Equal if their texts are.
#[derive(Clone, Debug, Default)]
pub struct Body {
    text: String,
    origins: Vec<u32>,
}

impl Body {
    /// The index of the output's line that this one of the body's came from.
    pub fn origin(&self, row: usize) -> Option<usize> {
        self.origins.get(row).map(|&origin| origin as usize)
    }

    pub fn rows(&self) -> impl Iterator<Item = (&str, usize)> {
        self.text.lines().zip(self.origins.iter().map(|&origin| origin as usize))
    }

    /// `text` has a line for each of the body's.
    pub fn rewritten(&self, text: String) -> Self {
        Self { text, origins: self.origins.clone() }
    }

    /// Has `write` give each line anew.
    pub fn map_lines(self, mut write: impl FnMut(&str, &mut String)) -> Self {
        let mut text = String::with_capacity(self.text.len());
        for (offset, line) in crate::text::lines_with_offsets(&self.text) {
            write(line, &mut text);
            text.extend((offset + line.len() < self.text.len()).then_some('\n'));
        }
        Self { text, ..self }
    }

    pub fn without_first_line(mut self) -> Self {
        if let Some(end) = self.text.find('\n') {
            self.text.drain(..=end);
            self.origins.remove(0);
        }
        self
    }
}

impl std::ops::Deref for Body {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl PartialEq for Body {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl<'a> FromIterator<(&'a str, usize)> for Body {
    fn from_iter<I: IntoIterator<Item = (&'a str, usize)>>(rows: I) -> Self {
        let (lines, origins): (Vec<&str>, _) = rows.into_iter().map(|(line, origin)| (line, origin as u32)).unzip();
        Self { text: lines.join("\n"), origins }
    }
}

/// An output, by lines.
pub struct Lines<'a> {
    pub output: &'a str,
    pub lines: Vec<&'a str>,
}

impl<'a> Lines<'a> {
    pub fn of(output: &'a str) -> Self {
        Self { output, lines: crate::text::lines_with_offsets(output).map(|(_, line)| line).collect() }
    }

    /// `part` is a slice of the output, as in the methods below.
    pub fn offset_of(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.output.as_ptr().addr()
    }

    /// The index of the line that `part` starts in.
    pub fn index_of(&self, part: &str) -> usize {
        self.lines.partition_point(|line| line.as_ptr() <= part.as_ptr()).saturating_sub(1)
    }

    pub fn body(&self, part: &str) -> Body {
        let first = self.index_of(part) as u32;
        let last = first + memchr::memchr_iter(b'\n', part.as_bytes()).count() as u32;
        Body { text: part.to_owned(), origins: (first..=last).collect() }
    }

    pub fn between(&self, start: usize, end: usize) -> &'a str {
        let offset = |index: usize| self.lines.get(index).map_or(self.output.len(), |line| self.offset_of(line));
        &self.output[offset(start)..offset(end.max(start))]
    }
}

/// Finds the lines of one run's output by their text, for checks that are written in the output's order.
pub struct PinsByText<'a> {
    run: usize,
    first: FxHashMap<&'a str, usize>,
    /// For each line, the next with the same text.
    next: Vec<Option<usize>>,
}

impl<'a> PinsByText<'a> {
    pub fn new(run: usize, lines: impl Iterator<Item = &'a str>) -> Self {
        let (lines, mut first) = (Vec::from_iter(lines.map(str::trim)), FxHashMap::default());
        let mut next: Vec<_> = lines.iter().enumerate().rev().map(|(at, line)| first.insert(*line, at)).collect();
        next.reverse();
        Self { run, first, next }
    }

    pub fn take(&mut self, text: &str) -> Option<Pin> {
        let first = self.first.get_mut(text.trim())?;
        Some(Pin { run: self.run, line: std::mem::replace(first, self.next[*first].unwrap_or(*first)) })
    }
}
