//! What every language's layout needs to know.

use rustc_hash::FxHashSet;

use super::definition::SourceFunction;
use super::file::TestFile;
use super::layout::{Entry, Layout, Slot, Spacing};
use super::line::Line;
use super::old_checks::{OldChecks, Place};
use crate::options::Timeline;
use crate::release::Release;

/// Blocks of checks, each by its prefix and its function.
pub type Blocks<'a> = FxHashSet<(&'a str, &'a str)>;

/// What becomes of a header's line.
pub enum HeaderEdit {
    Insert(String),
    Replace(usize, String),
    Remove(usize),
}

#[derive(Clone, Copy)]
pub struct Placement<'a> {
    pub file: &'a TestFile<'a>,
    pub old: &'a OldChecks<'a>,
    /// Empty for a language in which the source alone tells.
    pub source_functions: &'a [SourceFunction],
    pub timeline: &'a Timeline,
    pub release: Release,
    /// Those whose checks are being generated.
    pub prefixes: &'a FxHashSet<&'a str>,
    pub headers: &'a [HeaderEdit],
    /// Whether a function that upstream does not see in the source gets a slot.
    pub wants: &'a dyn Fn(&str) -> bool,
    /// Old checks go even where upstream would leave them, and so does the trailer.
    pub replaces_strays: bool,
    pub replaces_trailer: bool,
}

impl<'a> Placement<'a> {
    /// All checks below the source.
    pub fn at_end(&self, marker: &str, slots: &[Slot<'a>]) -> Layout<'a> {
        let is_code = |line: &Line| !self.file.language.is_comment_or_blank(line);
        let mut layout = self.walk(|layout, index, line| {
            if self.owns(line) {
                layout.push(Entry::Dropped(index, Spacing::Trimmed));
            } else if is_code(line) || !([marker, ";"].contains(&line.code()) || line.is_separator(marker)) {
                layout.keep(index);
            }
        });
        layout.entries.extend(slots.iter().copied().map(Entry::Slot));
        layout
    }

    /// Calls `place` for each line but the headers, the trailer and those in a `--disable` region.
    pub(super) fn walk(&self, mut place: impl FnMut(&mut Layout<'a>, usize, &'a Line<'a>)) -> Layout<'a> {
        let mut layout = Layout { file: self.file, entries: Vec::with_capacity(self.file.lines.len()) };
        for edit in self.headers {
            if let HeaderEdit::Insert(text) = edit {
                layout.push(Entry::text(text));
            }
        }
        for (index, line) in self.file.lines.iter().enumerate() {
            let edit = self
                .headers
                .iter()
                .find(|it| matches!(it, HeaderEdit::Replace(at, _) | HeaderEdit::Remove(at) if *at == index));
            match edit {
                Some(HeaderEdit::Replace(_, text)) => layout.push(Entry::text(text)),
                Some(_) => {}
                None if self.replaces_trailer && self.old.place(index) == Place::Trailer => {}
                None if self.timeline.at(index).disable => layout.keep(index),
                None => place(&mut layout, index, line),
            }
        }
        layout
    }

    /// A function on one line may be the last thing in the test, with no line below it to put its checks above.
    pub(super) fn close_last_function(&self, layout: &mut Layout<'a>, name: &'a str) {
        if (self.wants)(name) {
            layout.push(Entry::Slot(Slot::Function { name, line: usize::MAX, is_inside_block: false }));
        }
    }

    /// Whether upstream takes the line for one of the checks being generated.
    pub(super) fn owns(&self, line: &Line) -> bool {
        line.is_conventional_check() && line.prefix().is_some_and(|prefix| self.prefixes.contains(prefix))
    }

    fn is_replaced_stray(&self, index: usize) -> bool {
        let is_own = || self.file.lines[index].prefix().is_some_and(|prefix| self.prefixes.contains(prefix));
        self.replaces_strays
            && is_own()
            && self.old.place(index) != Place::Elsewhere
            && !self.timeline.at(index).disable
    }

    /// The old blocks that would go. New ones are owed for those.
    pub fn replaced_blocks(&self, layout: &Layout) -> Blocks<'a> {
        let going = layout.entries.iter().filter_map(|entry| match *entry {
            Entry::Dropped(index, _) => Some(index),
            Entry::Kept(index, _) => self.is_replaced_stray(index).then_some(index),
            _ => None,
        });
        let pairs = going.filter_map(|index| match self.old.place(index) {
            Place::Function(name) => Some((self.file.lines[index].prefix()?, name?)),
            _ => None,
        });
        let mut previous = None;
        pairs.filter(|&pair| previous.replace(pair) != Some(pair)).collect()
    }
}
