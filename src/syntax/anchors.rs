//! Hand-written checks that stood among generated ones keep their places in the order, even with no match to go by.

use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;

use super::labels::labelled_function;
use super::layout::{Entry, Layout, NewLine};
use super::old_checks::{OldChecks, Place};
use super::placement::Placement;
use super::written::WrittenCheck;
use crate::filecheck::Directive;

/// A prefix and a function.
type Block<'a> = (&'a str, &'a str);

impl<'a> Placement<'a> {
    /// If a kept check follows an old block, each kept line goes below the new version of the block that it followed.
    pub fn restore_order(&self, layout: &mut Layout<'a>) {
        let last_code = self.file.code_lines().last().map_or(0, |(index, _)| index);
        let block_of = |entry: &Entry| match *entry {
            Entry::Dropped(index, _) if index > last_code => match self.old.place(index) {
                Place::Function(name) => Some((self.file.lines[index].prefix()?, name?)),
                _ => None,
            },
            _ => None,
        };
        let is_kept_check = |entry: &Entry| matches!(*entry, Entry::Kept(index, _) if self.file.lines[index].prefix().is_some_and(|it| self.prefixes.contains(it)));
        let mut from_first_block = layout.entries.iter().skip_while(|entry| block_of(entry).is_none());
        if !self.timeline.is_always_enabled() || !from_first_block.any(is_kept_check) {
            return;
        }

        let blocks = new_blocks(layout);
        let last_dropped = layout.entries.iter().rposition(|entry| matches!(entry, Entry::Dropped(..)));
        // It never moves up, so that kept lines stay in their own order.
        let mut target = 0;
        let places = layout.entries.iter().enumerate().map(|(position, entry)| {
            target = target.max(block_of(entry).and_then(|block| Some(blocks.get(&block)?.end)).unwrap_or(0));
            match entry {
                Entry::Kept(..) if last_dropped < Some(position) => (usize::MAX, false),
                Entry::Kept(..) if target > 0 => (target, false),
                _ => (position, true),
            }
        });
        let mut entries: Vec<_> = places.collect::<Vec<_>>().into_iter().zip(layout.entries.drain(..)).collect();
        entries.sort_by_key(|(place, _)| *place);
        layout.entries.extend(entries.into_iter().map(|(_, entry)| entry));
    }
}

/// The positions of each generated block, which is a run of checks under one prefix.
fn new_blocks<'l>(layout: &'l Layout) -> FxHashMap<Block<'l>, Range<usize>> {
    let mut blocks: FxHashMap<Block, Range<usize>> = FxHashMap::default();
    let mut block: Option<Block> = None;
    for (position, entry) in layout.entries.iter().enumerate() {
        let check = if let Some(NewLine::Check(check, _)) = entry.new_line() { Some(check) } else { None };
        block = match check {
            Some(label) if label.directive == Directive::Label => {
                labelled_function(label.pattern.spelling()).map(|(name, _)| (&*label.prefix, name))
            }
            _ => block.filter(|(prefix, _)| check.is_some_and(|it| it.prefix == *prefix)),
        };
        block.into_iter().for_each(|block| blocks.entry(block).or_insert(position..position).end = position + 1);
    }
    blocks
}

/// Where each old generated check has its successor, so that a check which matches nowhere can stay between them.
pub(super) struct Neighbours<'l> {
    by_prefix: FxHashMap<&'l str, Vec<Generated>>,
    end: usize,
}

/// The index of an old generated check, and positions in the new layout.
struct Generated {
    index: usize,
    successor: Option<usize>,
    block_end: usize,
}

impl<'l> Neighbours<'l> {
    pub fn new(layout: &'l Layout, old: &OldChecks<'l>) -> Self {
        // Line numbers in the output change with the test, so digits do not count.
        let key = |block: Block<'l>, pattern: &str| (block, pattern.trim().replace(|c: char| c.is_ascii_digit(), ""));
        let blocks = new_blocks(layout);
        let mut names = vec![""; layout.entries.len()];
        blocks.iter().for_each(|((_, name), positions)| names[positions.clone()].fill(name));
        let mut successors: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (position, entry) in layout.entries.iter().enumerate().rev() {
            if let Some(NewLine::Check(check, _)) = entry.new_line() {
                successors
                    .entry(key((&check.prefix, names[position]), check.pattern.spelling()))
                    .or_default()
                    .push(position);
            }
        }
        let mut by_prefix: FxHashMap<&str, Vec<_>> = FxHashMap::default();
        for (index, line) in layout.file.lines.iter().enumerate().filter(|(index, _)| old.is_generated(*index)) {
            let Some(prefix) = line.prefix() else { continue };
            let block = (prefix, if let Place::Function(Some(name)) = old.place(index) { name } else { "" });
            let successor = successors.get_mut(&key(block, line.pattern())).and_then(Vec::pop);
            let block_end = blocks.get(&block).map_or(0, |it| it.end);
            by_prefix.entry(prefix).or_default().push(Generated { index, successor, block_end });
        }
        Self { by_prefix, end: layout.entries.len() }
    }

    pub fn window(&self, written: &WrittenCheck) -> RangeInclusive<usize> {
        let generated = self.by_prefix.get(&*written.check.prefix).map_or(&[][..], Vec::as_slice);
        let (above, below) = generated.split_at(generated.partition_point(|it| it.index < written.index));
        let ends_block = |end: usize| below.first().is_none_or(|next| next.block_end != end);
        let start = match above.last() {
            Some(&Generated { block_end: end, .. }) if end > 0 && ends_block(end) => end,
            _ => above.iter().rev().find_map(|it| it.successor).map_or(0, |position| position + 1),
        };
        start..=below.iter().find_map(|it| it.successor).filter(|&end| end >= start).unwrap_or(self.end)
    }
}
