//! Where a test's checks go, and the bytes that result. No I/O, and no idea of what the checks say.
//!
//! A module for each source language turns the test into a [`Layout`]: its lines, with slots for checks. Which old
//! checks go is then decided once, here, for all of them.

mod anchors;
mod c;
mod instructions;
mod ir;
mod mir;
mod report;

use rustc_hash::FxHashSet;

pub use instructions::{instruction_lines, reordered, with_instructions};
pub use report::negated_prefixes;

use crate::checks::Section;
use crate::error::Result;
use crate::kind::Kind;
use crate::options::Timeline;
use crate::output::SourceFunction;
use crate::release::Release;
use crate::syntax::{BYTE_ORDER_MARK, Line, OldChecks, Standing, TestFile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spacing {
    /// Without trailing blanks.
    Trimmed,
    /// Also with this many spaces in place of any indentation.
    Indented(usize),
}

/// `line` is the index of the line whose options apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot<'a> {
    Function { name: &'a str, line: usize, is_inside_block: bool },
    EveryFunction,
    Globals { section: Section, line: usize },
    Instruction { line: usize },
    Report,
}

#[derive(Debug)]
enum Entry<'a> {
    Kept(usize, Spacing),
    /// An old check that upstream would drop.
    Dropped(usize, Spacing),
    Generated(String),
    Slot(Slot<'a>),
    /// A line with only this marker, unless the line before is one.
    Spacer(&'static str),
}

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
    pub kind: Kind,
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

pub struct Layout<'a> {
    file: &'a TestFile<'a>,
    entries: Vec<Entry<'a>>,
}

impl<'a> Placement<'a> {
    /// Each function's checks beside it.
    pub fn in_place(&self, source_functions: &'a [SourceFunction]) -> Layout<'a> {
        match self.kind {
            Kind::Opt | Kind::Llc | Kind::Analyze => ir::layout(self),
            Kind::Cc => c::layout(self, source_functions),
            Kind::Mir | Kind::Givaluetracking => mir::layout(self),
            Kind::Mc => instructions::layout(self),
            Kind::Mca => report::layout(self),
            Kind::Llubi => self.at_end(&[Slot::Report]),
        }
    }

    /// All checks below the source.
    pub fn at_end(&self, slots: &[Slot<'a>]) -> Layout<'a> {
        let marker = if self.kind == Kind::Llc { ";" } else { self.file.language.marker(self.kind) };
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
    fn walk(&self, mut place: impl FnMut(&mut Layout<'a>, usize, &'a Line<'a>)) -> Layout<'a> {
        let mut layout = Layout { file: self.file, entries: Vec::with_capacity(self.file.lines.len()) };
        for edit in self.headers {
            if let HeaderEdit::Insert(text) = edit {
                layout.push(Entry::Generated(text.clone()));
            }
        }
        for (index, line) in self.file.lines.iter().enumerate() {
            let edit = self
                .headers
                .iter()
                .find(|it| matches!(it, HeaderEdit::Replace(at, _) | HeaderEdit::Remove(at) if *at == index));
            match edit {
                Some(HeaderEdit::Replace(_, text)) => layout.push(Entry::Generated(text.clone())),
                Some(_) => {}
                None if self.replaces_trailer && self.old.standing(index) == Standing::Trailer => {}
                None if self.timeline.at(index).disable => layout.keep(index),
                None => place(&mut layout, index, line),
            }
        }
        layout
    }

    /// A function on one line may be the last thing in the test, with no line below it to put its checks above.
    fn close_last_function(&self, layout: &mut Layout<'a>, name: &'a str) {
        if (self.wants)(name) {
            layout.push(Entry::Slot(Slot::Function { name, line: usize::MAX, is_inside_block: false }));
        }
    }

    /// Whether upstream takes the line for one of the checks being generated.
    fn owns(&self, line: &Line) -> bool {
        line.directive().is_some_and(|directive| directive.is_conventional && self.prefixes.contains(directive.prefix))
    }

    fn is_replaced_stray(&self, index: usize) -> bool {
        let is_own =
            || self.file.lines[index].directive().is_some_and(|directive| self.prefixes.contains(directive.prefix));
        self.replaces_strays
            && is_own()
            && self.old.standing(index) != Standing::HandKept
            && !self.timeline.at(index).disable
    }

    /// Each prefix, with each function whose checks under it would go. New ones are owed for those.
    pub fn at_stake(&self, layout: &Layout) -> FxHashSet<(&'a str, &'a str)> {
        let going = layout.entries.iter().filter_map(|entry| match *entry {
            Entry::Dropped(index, _) => Some(index),
            Entry::Kept(index, _) => self.is_replaced_stray(index).then_some(index),
            _ => None,
        });
        let pairs = going.filter_map(|index| match self.old.standing(index) {
            Standing::Function(name) => Some((self.file.lines[index].directive()?.prefix, name?)),
            _ => None,
        });
        let mut previous = None;
        pairs.filter(|&pair| previous.replace(pair) != Some(pair)).collect()
    }

    /// Decides the fate of each old check, once the slots are filled. A check is spared if it is hand-kept, or is on
    /// a function that `is_unplaced`: in the output, but given no new checks. Returns how many went.
    pub fn settle_old_checks(&self, layout: &mut Layout<'a>, is_unplaced: impl Fn(&str) -> bool) -> usize {
        let standing = |index: usize| self.old.standing(index);
        let has_loose_checks = layout
            .entries
            .iter()
            .any(|it| matches!(it, Entry::Dropped(index, _) if standing(*index) == Standing::HandKept));
        let generated = layout.entries.iter().filter(|_| has_loose_checks).filter_map(|entry| match entry {
            Entry::Generated(text) => crate::syntax::Directive::parse(text).map(|it| subject_of(it.pattern).to_owned()),
            _ => None,
        });
        let generated: FxHashSet<String> = generated.collect();
        let is_spared = |index: usize| match standing(index) {
            Standing::HandKept => {
                !self.file.lines[index].directive().is_some_and(|it| generated.contains(subject_of(it.pattern)))
            }
            Standing::Function(name) => name.is_some_and(&is_unplaced),
            _ => false,
        };
        let mut dropped = 0;
        for entry in &mut layout.entries {
            match *entry {
                Entry::Dropped(index, spacing) if is_spared(index) => *entry = Entry::Kept(index, spacing),
                Entry::Kept(index, spacing) if self.is_replaced_stray(index) && !is_spared(index) => {
                    *entry = Entry::Dropped(index, spacing);
                }
                _ => {}
            }
            dropped += usize::from(matches!(entry, Entry::Dropped(..)));
        }
        dropped
    }
}

/// A check on a global is about its name. A hand-written one gives way to a generated one on the same.
fn subject_of(pattern: &str) -> &str {
    pattern.split_once(" = ").filter(|_| pattern.starts_with('@')).map_or(pattern, |(name, _)| name)
}

impl<'a> Layout<'a> {
    fn push(&mut self, entry: Entry<'a>) {
        self.entries.push(entry);
    }

    fn keep(&mut self, index: usize) {
        self.push(Entry::Kept(index, Spacing::Trimmed));
    }

    fn text_of<'s>(&'s self, entry: &'s Entry) -> Option<&'s str> {
        match entry {
            Entry::Kept(index, _) => Some(self.file.lines[*index].code()),
            Entry::Generated(text) => Some(text),
            Entry::Dropped(..) => None,
            Entry::Slot(_) | Entry::Spacer(_) => Some("…"),
        }
    }

    /// The last line so far, without its indentation.
    fn last_line(&self) -> Option<&str> {
        self.entries.iter().rev().find_map(|entry| self.text_of(entry))
    }

    fn remove_last_while(&mut self, text: &str) {
        let mut end = self.entries.len();
        while let Some(last) = self.entries[..end].iter().rposition(|entry| self.text_of(entry).is_some()) {
            if self.text_of(&self.entries[last]) != Some(text) {
                break;
            }
            self.entries.remove(last);
            end = last;
        }
    }

    /// The functions that have a slot of their own.
    pub fn functions(&self) -> FxHashSet<&'a str> {
        self.entries
            .iter()
            .filter_map(|entry| if let Entry::Slot(Slot::Function { name, .. }) = entry { Some(*name) } else { None })
            .collect()
    }

    /// A function keeps only its last slot. It may have one at a prototype, or in each part for `split-file`.
    pub fn drop_repeated_slots(&mut self) {
        let mut seen = FxHashSet::default();
        self.entries.reverse();
        self.entries.retain(|entry| !matches!(entry, Entry::Slot(Slot::Function { name, .. }) if !seen.insert(*name)));
        self.entries.reverse();
    }

    /// Has `write` give the lines of each slot, from the top down.
    pub fn fill(&mut self, mut write: impl FnMut(Slot<'a>, &mut Vec<String>) -> Result<()>) -> Result<()> {
        let mut lines = Vec::new();
        for entry in std::mem::take(&mut self.entries) {
            match entry {
                Entry::Slot(slot) => write(slot, &mut lines)?,
                Entry::Spacer(marker) => lines.extend((self.last_line() != Some(marker)).then(|| marker.to_owned())),
                other => self.push(other),
            }
            self.entries.extend(lines.drain(..).map(Entry::Generated));
        }
        Ok(())
    }

    pub fn generated_lines(&mut self) -> impl Iterator<Item = &mut String> {
        self.entries.iter_mut().filter_map(|entry| if let Entry::Generated(text) = entry { Some(text) } else { None })
    }

    /// The checks that stay as they were, by the numbers that their lines will have.
    pub fn kept_checks(&self) -> Vec<(usize, &'a str)> {
        let lines = self.entries.iter().filter(|entry| !matches!(entry, Entry::Dropped(..))).zip(1..);
        let kept = lines.filter_map(
            |(entry, number)| if let Entry::Kept(index, _) = entry { Some((number, *index)) } else { None },
        );
        kept.filter_map(|(number, index)| Some((number, self.file.lines[index].directive()?.prefix))).collect()
    }

    /// The prefixes whose old checks go, and that have no other.
    pub fn emptied_prefixes(&self) -> FxHashSet<&'a str> {
        let prefix_at = |index: usize| Some(self.file.lines[index].directive()?.prefix);
        let dropped = self
            .entries
            .iter()
            .filter_map(|it| if let Entry::Dropped(index, _) = it { prefix_at(*index) } else { None });
        let mut emptied: FxHashSet<&str> = dropped.collect();
        for entry in &self.entries {
            let prefix = match entry {
                _ if emptied.is_empty() => break,
                Entry::Kept(index, _) => prefix_at(*index),
                Entry::Generated(text) => crate::syntax::Directive::parse(text).map(|it| it.prefix),
                _ => None,
            };
            prefix.map(|prefix| emptied.remove(prefix));
        }
        emptied
    }

    pub fn drop_final_blank_lines(&mut self) {
        self.remove_last_while("");
    }

    pub fn render(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.file.text().len() + 1024);
        bytes.extend(BYTE_ORDER_MARK.iter().filter(|_| self.file.has_byte_order_mark));
        for entry in &self.entries {
            let ending = match *entry {
                Entry::Kept(index, spacing) => {
                    push_line(&self.file.lines[index], spacing, &mut bytes);
                    self.file.lines[index].ending()
                }
                Entry::Generated(ref text) => {
                    bytes.extend_from_slice(text.as_bytes());
                    &[]
                }
                _ => continue,
            };
            bytes.extend_from_slice(if ending.is_empty() { self.file.newline } else { ending });
        }
        bytes
    }
}

/// Whitespace inside a string is never touched.
fn push_line(line: &Line, spacing: Spacing, bytes: &mut Vec<u8>) {
    let mut text = if line.context.ends_in_string { line.bytes } else { line.trimmed_bytes() };
    let indentation = line.text.len() - line.text.trim_start().len();
    if let (Spacing::Indented(width), 1.., false) = (spacing, indentation, line.context.starts_in_string) {
        bytes.resize(bytes.len() + width, b' ');
        text = &text[indentation..];
    }
    bytes.extend_from_slice(text);
}
