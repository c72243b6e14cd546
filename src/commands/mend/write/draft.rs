//! The lines of a test while it is mended, each of which remembers where it came from.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::commands::mend::reword::{as_offset, with_offset};
use crate::filecheck::{Check, Piece};
use crate::mending::{Edit, EditKind};

const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Clone)]
pub struct Line<'a> {
    pub text: Cow<'a, str>,
    ending: &'a str,
    /// The number of the line in the test as it was, which its `@LINE` still counts from. A new line has a neighbour's.
    pub origin: usize,
    pub is_new: bool,
    pub is_moved: bool,
}

#[derive(Clone)]
pub struct Draft<'a> {
    pub lines: Vec<Line<'a>>,
    old: Vec<&'a str>,
    removed: Vec<usize>,
    byte_order_mark: &'a str,
}

/// Of the line with this index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Before(usize),
    After(usize),
}

/// `code` is what stays of a line whose check goes.
pub enum Change {
    Replace(usize, String),
    Remove { index: usize, code: String },
    Add { side: Side, text: String, origin: usize },
    Move { from: usize, code: String, side: Side, text: String },
}

impl<'a> Draft<'a> {
    pub fn new(text: &'a str) -> Self {
        let (byte_order_mark, text) = text.split_at(text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len());
        let line = |(index, whole): (usize, &'a str)| {
            let text = whole.strip_suffix('\n').map_or(whole, |it| it.strip_suffix('\r').unwrap_or(it));
            Line { text: text.into(), ending: &whole[text.len()..], origin: index + 1, is_new: false, is_moved: false }
        };
        Self {
            lines: text.split_inclusive('\n').enumerate().map(line).collect(),
            old: text.lines().collect(),
            removed: Vec::new(),
            byte_order_mark,
        }
    }

    /// The line with this number, as it was.
    pub fn old(&self, number: usize) -> &'a str {
        self.old[number - 1]
    }

    /// The numbers of the checks that are gone.
    pub fn removed(&self) -> &[usize] {
        &self.removed
    }

    pub fn with(&self, changes: Vec<Change>) -> Self {
        let mut lines: Vec<Option<Line>> = self.lines.iter().cloned().map(Some).collect();
        let (mut added, mut removed) = (FxHashMap::<Side, Vec<Line>>::default(), self.removed.clone());
        let leftover = |index: usize, code: String| {
            (!code.is_empty()).then(|| Line { text: code.into(), ..self.lines[index].clone() })
        };
        for change in changes {
            match change {
                Change::Replace(index, text) => {
                    lines[index] = Some(Line { text: text.into(), ..self.lines[index].clone() })
                }
                Change::Remove { index, code } => {
                    removed.extend((!self.lines[index].is_new).then_some(self.lines[index].origin));
                    lines[index] = leftover(index, code);
                }
                Change::Add { side, text, origin } => {
                    added.entry(side).or_default().push(Line {
                        text: text.into(),
                        ending: "",
                        origin,
                        is_new: true,
                        is_moved: false,
                    });
                }
                Change::Move { from, code, side, text } => {
                    lines[from] = leftover(from, code);
                    added.entry(side).or_default().push(Line {
                        text: text.into(),
                        is_moved: true,
                        ..self.lines[from].clone()
                    });
                }
            }
        }
        let usual = self.lines.first().map(|line| line.ending).filter(|it| !it.is_empty()).unwrap_or("\n");
        let mut result = Vec::with_capacity(lines.len());
        for (index, line) in lines.into_iter().enumerate() {
            let ending = Some(self.lines[index].ending).filter(|it| !it.is_empty()).unwrap_or(usual);
            let [before, after] =
                [Side::Before(index), Side::After(index)].map(|side| added.remove(&side).unwrap_or_default());
            result.extend(before.into_iter().chain(line).chain(after).map(|line| Line { ending, ..line }));
        }
        if let (Some(last), Some(Line { ending: "", .. })) = (result.last_mut(), self.lines.last()) {
            last.ending = "";
        }
        Self { lines: result, old: self.old.clone(), removed, byte_order_mark: self.byte_order_mark }
    }

    /// The new text, in which each `@LINE` points at the line that it did, and how it differs from the old.
    pub fn finish(&self, check_in: impl Fn(&str) -> Option<Check>) -> (String, Vec<Edit>) {
        let mut numbers = vec![0; self.old.len() + 2];
        for (index, line) in self.lines.iter().enumerate().filter(|(_, line)| !line.is_new && !line.is_moved) {
            numbers[line.origin] = index + 1;
        }
        for old in 1..numbers.len() {
            numbers[old] = if numbers[old] == 0 { numbers[old - 1] + 1 } else { numbers[old] };
        }
        let removal =
            |&line: &usize| Edit { kind: EditKind::Removed, line, before: self.old(line).into(), after: String::new() };
        let (mut text, mut edits) =
            (self.byte_order_mark.to_owned(), self.removed.iter().map(removal).collect::<Vec<_>>());
        edits.sort_by_key(|edit| edit.line);
        for (index, line) in self.lines.iter().enumerate() {
            let renumber = |piece: Piece| {
                let (_, offset) = as_offset(piece).filter(|(base, _)| *base == "@LINE")?;
                let target = *numbers.get(usize::try_from(line.origin as i64 + offset).ok()?)?;
                Some(target as i64 - (index as i64 + 1))
                    .filter(|new| *new != offset)
                    .and_then(|new| with_offset(piece, new))
            };
            let check = line.text.contains("@LINE").then(|| check_in(&line.text)).flatten();
            let after = check.map_or(line.text.clone(), |check| {
                let spelling = check.pattern.pieces().map(|piece| renumber(piece).unwrap_or_else(|| piece.to_string()));
                Check { pattern: check.pattern.respelled(spelling.collect()), ..check.clone() }.to_string().into()
            });
            text.extend([&after, line.ending]);
            let before = if line.is_new { "" } else { self.old(line.origin) };
            let kind = match () {
                _ if line.is_new => EditKind::Added,
                _ if line.is_moved => EditKind::Moved,
                // What is left of a line whose check has gone.
                _ if after == before || check_in(&after).is_none() => continue,
                _ if line.text == before => EditKind::Renumbered,
                _ => EditKind::Changed,
            };
            edits.push(Edit { kind, line: index + 1, before: before.into(), after: after.into() });
        }
        (text, edits)
    }
}
