//! Where all generated checks go at the end, hand-written ones that stood among them must keep their places in the order.

use rustc_hash::FxHashMap;

use super::labels::labelled_function;
use super::layout::{Entry, Layout, NewLine};
use super::old_checks::Place;
use super::placement::Placement;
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
        let is_kept_check =
            |entry: &Entry| matches!(*entry, Entry::Kept(index, _) if self.owns(&self.file.lines[index]));
        let mut from_first_block = layout.entries.iter().skip_while(|entry| block_of(entry).is_none());
        if !self.timeline.is_always_enabled() || !from_first_block.any(is_kept_check) {
            return;
        }

        let ends = block_ends(layout);
        let last_dropped = layout.entries.iter().rposition(|entry| matches!(entry, Entry::Dropped(..)));
        // It never moves up, so that kept lines stay in their own order.
        let mut target = 0;
        let places = layout.entries.iter().enumerate().map(|(position, entry)| {
            target = target.max(block_of(entry).and_then(|block| ends.get(&block).copied()).unwrap_or(0));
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

/// The position just past each generated block, which is a run of checks under one prefix.
fn block_ends<'l>(layout: &'l Layout) -> FxHashMap<Block<'l>, usize> {
    let mut ends = FxHashMap::default();
    let mut block: Option<Block> = None;
    for (position, entry) in layout.entries.iter().enumerate() {
        let check = if let Some(NewLine::Check(check, _)) = entry.new_line() { Some(check) } else { None };
        block = match check {
            Some(label) if label.directive == Directive::Label => {
                labelled_function(label.pattern.spelling()).map(|(name, _)| (&*label.prefix, name))
            }
            _ => block.filter(|(prefix, _)| check.is_some_and(|it| it.prefix == *prefix)),
        };
        ends.extend(block.map(|block| (block, position + 1)));
    }
    ends
}
