//! A test's next text, while it is being put together: old lines, slots for checks, and the lines that fill them.

use std::io::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::file::{BYTE_ORDER_MARK, TestFile};
use super::line::Line;
use crate::error::Result;
use crate::filecheck::{Check, Directive};

/// A line of one run's output that a check matches. Both are indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pin {
    pub run: usize,
    pub line: usize,
}

#[derive(Debug)]
pub enum NewLine {
    Check(Check<'static>, Vec<Pin>),
    /// A header, or what parts two blocks.
    Text(String),
}

/// Of checks on globals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// Above the first function.
    Leading,
    /// At the end.
    Trailing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spacing {
    Untouched,
    /// Without trailing blanks.
    Trimmed,
    /// Also with this many spaces in place of any indentation.
    Indented(usize),
}

/// `line` is the index of the line whose options apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot<'a> {
    Function {
        name: &'a str,
        line: usize,
        is_inside_block: bool,
    },
    EveryFunction,
    Globals {
        section: Section,
        line: usize,
    },
    Instruction {
        line: usize,
    },
    Report,
    /// Of the source function with this index, or past the last at the end. It stands above the line.
    Place {
        place: usize,
        line: usize,
    },
}

#[derive(Debug)]
pub(super) enum Entry<'a> {
    Kept(usize, Spacing),
    /// An old check that upstream would drop.
    Dropped(usize, Spacing),
    /// An old check in another place, or under another comment marker.
    Moved(usize, Vec<u8>),
    /// The code that an old check followed on its line.
    Remainder(Vec<u8>),
    New(Box<NewLine>),
    Slot(Slot<'a>),
    /// A line with only this marker, unless the line before is one.
    Spacer(&'static str),
}

pub struct Layout<'a> {
    pub(super) file: &'a TestFile<'a>,
    pub(super) entries: Vec<Entry<'a>>,
}

impl Entry<'_> {
    pub(super) fn text(text: &str) -> Self {
        Self::New(NewLine::Text(text.to_owned()).into())
    }

    pub(super) fn new_line(&self) -> Option<&NewLine> {
        if let Self::New(line) = self { Some(line) } else { None }
    }
}

impl<'a> Layout<'a> {
    pub(super) fn push(&mut self, entry: Entry<'a>) {
        self.entries.push(entry);
    }

    pub(super) fn keep(&mut self, index: usize) {
        self.push(Entry::Kept(index, Spacing::Trimmed));
    }

    fn text_of<'s>(&'s self, entry: &'s Entry) -> Option<&'s str> {
        match (entry, entry.new_line()) {
            (Entry::Kept(index, _), _) => Some(self.file.lines[*index].code()),
            (Entry::Dropped(..), _) => None,
            (_, Some(NewLine::Text(text))) => Some(text),
            _ => Some("…"),
        }
    }

    /// The last line so far, without its indentation.
    pub(super) fn last_line(&self) -> Option<&str> {
        self.entries.iter().rev().find_map(|entry| self.text_of(entry))
    }

    pub fn remove_last_while(&mut self, text: &str) {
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
    pub fn fill(&mut self, mut write: impl FnMut(Slot<'a>, &mut Vec<NewLine>) -> Result<()>) -> Result<()> {
        let mut lines = Vec::new();
        for entry in std::mem::take(&mut self.entries) {
            match entry {
                Entry::Slot(slot) => write(slot, &mut lines)?,
                Entry::Spacer(marker) if self.last_line() == Some(marker) => {}
                Entry::Spacer(marker) => self.push(Entry::text(marker)),
                other => self.push(other),
            }
            self.entries.extend(lines.drain(..).map(|line| Entry::New(line.into())));
        }
        Ok(())
    }

    /// For a layout with one slot.
    pub fn fill_with(&mut self, mut checks: Vec<NewLine>) {
        let filled = self.fill(|_, lines| {
            lines.append(&mut checks);
            Ok(())
        });
        filled.expect("appending cannot fail");
    }

    pub fn new_checks(&self) -> impl Iterator<Item = (&Check<'static>, &[Pin])> {
        self.entries.iter().filter_map(|entry| match entry.new_line()? {
            NewLine::Check(check, pins) => Some((check, &pins[..])),
            NewLine::Text(_) => None,
        })
    }

    pub fn new_checks_mut(&mut self) -> impl Iterator<Item = &mut Check<'static>> {
        self.entries.iter_mut().filter_map(|entry| {
            let Entry::New(line) = entry else { return None };
            if let NewLine::Check(check, _) = &mut **line { Some(check) } else { None }
        })
    }

    /// Lets `keep` edit each new check, from the last to the first, and takes out those that it turns down.
    pub fn retain_new_checks_upwards(&mut self, mut keep: impl FnMut(&mut Check<'static>, &[Pin]) -> bool) {
        self.entries.reverse();
        self.entries.retain_mut(|entry| {
            let Entry::New(line) = entry else { return true };
            if let NewLine::Check(check, pins) = &mut **line { keep(check, pins) } else { true }
        });
        self.entries.reverse();
    }

    /// Whether each run's new blocks stand in the order of its output.
    pub fn is_in_order(&self) -> bool {
        let (mut seen, mut last) = (FxHashSet::default(), FxHashMap::default());
        let labels = self.new_checks().filter(|(check, _)| check.directive == Directive::Label);
        let mut pins = labels.flat_map(|(_, pins)| pins).filter(|pin| seen.insert(**pin));
        pins.all(|pin| last.insert(pin.run, pin.line) < Some(pin.line))
    }

    /// The old lines that stay, each by the index that it will have and the one that it had.
    pub fn kept_lines(&self) -> impl Iterator<Item = (usize, usize)> {
        let lines = self.entries.iter().filter(|entry| !matches!(entry, Entry::Dropped(..))).enumerate();
        lines.filter_map(|(new, entry)| match entry {
            Entry::Kept(old, _) | Entry::Moved(old, _) => Some((new, *old)),
            _ => None,
        })
    }

    /// The indices of the old checks that upstream would drop.
    pub fn dropped_lines(&self) -> impl Iterator<Item = usize> {
        self.entries.iter().filter_map(|entry| if let Entry::Dropped(index, _) = entry { Some(*index) } else { None })
    }

    /// The prefixes whose old checks go, and that have no other.
    pub fn emptied_prefixes(&self) -> FxHashSet<&'a str> {
        let prefixes = |is_dropped: bool| {
            self.entries.iter().filter_map(move |entry| match (entry, is_dropped) {
                (Entry::Dropped(index, _), true) | (Entry::Kept(index, _) | Entry::Moved(index, _), false) => {
                    self.file.lines[*index].prefix()
                }
                _ => None,
            })
        };
        let mut emptied: Vec<&str> = prefixes(true).collect::<FxHashSet<_>>().into_iter().collect();
        self.new_checks().for_each(|(check, _)| emptied.retain(|own| *own != check.prefix));
        prefixes(false).for_each(|prefix| emptied.retain(|own| *own != prefix));
        emptied.into_iter().collect()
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
                Entry::Moved(_, ref text) | Entry::Remainder(ref text) => {
                    bytes.extend_from_slice(text);
                    &[]
                }
                Entry::New(ref line) => {
                    match &**line {
                        NewLine::Check(check, _) => write!(bytes, "{check}").expect("writing to memory cannot fail"),
                        NewLine::Text(text) => bytes.extend_from_slice(text.as_bytes()),
                    }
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
    let mut text =
        if line.context.ends_in_string || spacing == Spacing::Untouched { line.bytes } else { line.trimmed_bytes() };
    let indentation = line.text.len() - line.text.trim_start().len();
    if let (Spacing::Indented(width), 1.., false) = (spacing, indentation, line.context.starts_in_string) {
        bytes.resize(bytes.len() + width, b' ');
        text = &text[indentation..];
    }
    bytes.extend_from_slice(text);
}
