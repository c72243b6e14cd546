//! Drops hand-written checks from a layout, and moves those that stay to where the output's order needs them.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::anchors::Neighbours;
use super::language::Language;
use super::layout::{Entry, Layout, NewLine, Pin};
use super::line::SET_APART;
use super::old_checks::OldChecks;
use super::written::WrittenCheck;
use crate::filecheck::{Check, Directive, Pattern};

/// Where a check that stays must stand. A `Pin` here is the place just above that line of its output.
pub struct Destination<'c> {
    pub check: &'c WrittenCheck<'c>,
    /// For each run that matches it, the first and the last place that will do. Empty if it matches nowhere.
    pub bounds: Vec<[Pin; 2]>,
    /// A `-NOT` needs a copy at each of these.
    pub copies: Vec<Pin>,
}

/// Positions among a layout's entries. Each is just above the entry with that index.
type Window = RangeInclusive<usize>;

/// One line to be placed.
struct Item<'d> {
    destination: &'d Destination<'d>,
    home: usize,
    window: Window,
}

fn narrowed(window: &Window, other: &Window) -> Window {
    *window.start().max(other.start())..=*window.end().min(other.end())
}

impl Layout<'_> {
    /// Gives each of these checks, which are in order, its fate: it stays where it is, or it goes.
    pub fn settle(&mut self, fates: &[(&WrittenCheck, bool)]) {
        for entry in &mut self.entries {
            let (Entry::Kept(index, spacing) | Entry::Dropped(index, spacing)) = *entry else { continue };
            let Ok(at) = fates.binary_search_by_key(&index, |(check, _)| check.index) else { continue };
            *entry = match fates[at] {
                (_, true) => Entry::Kept(index, spacing),
                (check, _) if check.remainder == Some("") => Entry::Dropped(index, spacing),
                (check, _) => Entry::Remainder(check.split(&self.file.lines[index]).0.to_vec()),
            };
        }
    }

    /// Checks keep their order among themselves. One that no place suits stays where it is.
    pub fn move_checks(&mut self, destinations: &[Destination], old: &OldChecks) {
        let mut items = self.items(destinations, old);
        let runs = |item: &Item| Vec::from_iter(item.destination.bounds.iter().map(|[first, _]| first.run));
        let mut limits: FxHashMap<usize, usize> = FxHashMap::default();
        for item in items.iter_mut().rev() {
            let limit = runs(item).iter().filter_map(|run| limits.get(run).copied()).min();
            let window = narrowed(&item.window, &(0..=limit.unwrap_or(usize::MAX)));
            item.window = if window.is_empty() { item.window.clone() } else { window };
            limits.extend(runs(item).into_iter().map(|run| (run, *item.window.end())));
        }
        limits.clear();
        let mut copies: FxHashMap<(&Cow<str>, &Pattern), BTreeSet<usize>> = FxHashMap::default();
        let mut placed: Vec<(usize, &Item)> = Vec::new();
        for item in &items {
            let limit = runs(item).iter().filter_map(|run| limits.get(run).copied()).max();
            let window = narrowed(&item.window, &(limit.unwrap_or(0)..=usize::MAX));
            let window = if window.is_empty() { item.window.clone() } else { window };
            // One copy of a `-NOT` serves for all that are like it.
            let check = &item.destination.check.check;
            let alike = copies.entry((&check.prefix, &check.pattern)).or_default();
            if item.destination.copies.is_empty() || alike.range(window.clone()).next().is_none() {
                let position = self.best_position(item, &window);
                limits.extend(runs(item).into_iter().map(|run| (run, position)));
                if check.directive == Directive::Not {
                    alike.insert(position);
                } else {
                    // This check ends the stretches that they guard.
                    let own = copies.iter_mut().filter(|((prefix, _), _)| **prefix == check.prefix);
                    own.for_each(|(_, positions)| _ = positions.remove(&position));
                }
                placed.push((position, item));
            }
        }

        let mut entries: Vec<((usize, usize), Entry)> = Vec::new();
        let mut order_at_home = FxHashMap::default();
        for (order, &(position, item)) in placed.iter().enumerate() {
            let written = item.destination.check;
            if position == item.home {
                order_at_home.insert(position, order);
            } else {
                let check = written.split(&self.file.lines[written.index]).1;
                entries.push((
                    (position, order),
                    Entry::Moved(written.index, [self.lead_for(written, position).as_bytes(), check].concat()),
                ));
            }
        }
        let gone = items.iter().filter(|item| !order_at_home.contains_key(&item.home));
        self.settle(&Vec::from_iter(gone.map(|item| (item.destination.check, false))));
        let key = |position| (position, order_at_home.get(&position).copied().unwrap_or(usize::MAX));
        entries.extend(self.entries.drain(..).enumerate().map(|(position, entry)| (key(position), entry)));
        entries.sort_by_key(|(key, _)| *key);
        self.entries.extend(entries.into_iter().map(|(_, entry)| entry));
    }

    fn items<'d>(&self, destinations: &'d [Destination], old: &OldChecks) -> Vec<Item<'d>> {
        let (mut homes, mut pinned) = (FxHashMap::default(), FxHashMap::<usize, Vec<(usize, usize)>>::default());
        for (position, entry) in self.entries.iter().enumerate() {
            match (entry, entry.new_line()) {
                (Entry::Kept(index, _), _) => _ = homes.insert(*index, position),
                (_, Some(NewLine::Check(_, pins))) => {
                    pins.iter().for_each(|pin| pinned.entry(pin.run).or_default().push((pin.line, position)))
                }
                _ => {}
            }
        }
        let window_at = |place: Pin| {
            let pinned = pinned.get(&place.run).map_or(&[][..], Vec::as_slice);
            let (above, below) = pinned.split_at(pinned.partition_point(|(line, _)| *line < place.line));
            above.last().map_or(0, |(_, position)| position + 1)..=below.first().map_or(self.entries.len(), |it| it.1)
        };
        let neighbours = std::cell::LazyCell::new(|| Neighbours::new(self, old));
        let mut items = Vec::new();
        for destination in destinations {
            let Some(&home) = homes.get(&destination.check.index) else { continue };
            let bounds =
                destination.bounds.iter().map(|&[first, last]| *window_at(first).start()..=*window_at(last).end());
            let window = bounds.reduce(|window, other| narrowed(&window, &other));
            let window = window.unwrap_or_else(|| neighbours.window(destination.check));
            let mut windows: Vec<Window> =
                destination.copies.iter().map(|&it| narrowed(&window, &window_at(it))).collect();
            windows.retain(|window| !window.is_empty());
            windows.sort_by_key(|window| *window.end());
            windows.extend(windows.is_empty().then_some(window));
            let is_fixed = |window: &Window| window.is_empty() || destination.check.remainder.is_none();
            let windows = windows.into_iter().map(|window| if is_fixed(&window) { home..=home } else { window });
            items.extend(windows.map(|window| Item { destination, home, window }));
        }
        items
    }

    /// Where it is, or else the nearest place between two functions, or else the nearest of all.
    fn best_position(&self, item: &Item, window: &Window) -> usize {
        let is_marker = |position: &usize| matches!(self.entries[*position].new_line(), Some(NewLine::Text(_)));
        match (*window.start(), *window.end()) {
            _ if window.contains(&item.home) => item.home,
            (start, end) if item.home > end => {
                window.clone().rev().find(|&it| self.is_between_functions(it)).unwrap_or(end.max(start))
            }
            (start, end) => {
                let past_block = start + (start..end).take_while(is_marker).count();
                window.clone().find(|&it| self.is_between_functions(it)).unwrap_or(past_block)
            }
        }
    }

    fn is_between_functions(&self, position: usize) -> bool {
        let line_of = |entry: &Entry| match entry {
            Entry::Dropped(..) => None,
            Entry::Kept(index, _) => Some(Some((*index, &self.file.lines[*index]))),
            _ => Some(None),
        };
        let (above, below) = self.entries.split_at(position);
        let Some((_, above)) = above.iter().rev().find_map(line_of).flatten() else { return false };
        let Some(below) = below.iter().find_map(line_of) else { return true };
        match (self.file.language, below) {
            (Language::Mir, _) => above.text == "..." || below.is_some_and(|(_, line)| line.text.starts_with("---")),
            (_, Some((index, line))) if line.context.function().is_some_and(|opener| opener != index) => false,
            (_, None) if above.context.function().is_some() && !above.text.ends_with('}') => false,
            _ => !above.context.ends_in_string && (above.text.is_empty() || above.text.ends_with(['}', ';'])),
        }
    }

    /// A check that had a line to itself keeps its comment marker, wherever that is one.
    fn lead_for(&self, written: &WrittenCheck, position: usize) -> String {
        let (own, language) = (&written.check.lead, self.file.language);
        let is_assembly = matches!(language, Language::Assembly | Language::Encodings);
        let is_marker = own.trim_start().starts_with(language.marker())
            || (is_assembly && !own.contains('*') && !own.trim().is_empty());
        if language != Language::Mir && written.remainder == Some("") && is_marker {
            own.trim_start().to_owned()
        } else {
            self.lead_at(position)
        }
    }

    /// What starts a comment at this position: in MIR, that depends on whether it is in a function's body.
    fn lead_at(&self, position: usize) -> String {
        let mut near = [1, 0, 2].into_iter().filter_map(|back| self.entries.get(position.checked_sub(back)?));
        let of_neighbour = near.find_map(|entry| match (entry, entry.new_line()) {
            (_, Some(NewLine::Check(check, _))) => Some(check.lead.to_string()),
            (Entry::Kept(index, _), _) => Some(Check::in_comment(self.file.lines[*index].text)?.lead.into()),
            _ => None,
        });
        of_neighbour
            .filter(|_| !self.is_between_functions(position))
            .unwrap_or(format!("{} ", self.file.language.marker()))
    }

    /// Sets apart the checks with these indices in the rendered text, which are in order.
    pub fn set_apart(&mut self, lines: &[usize]) {
        let entries = self.entries.iter_mut().filter(|entry| !matches!(entry, Entry::Dropped(..)));
        for (_, entry) in entries.enumerate().filter(|(index, _)| lines.binary_search(index).is_ok()) {
            let (index, mut text) = match entry {
                Entry::Kept(index, _) => (*index, self.file.lines[*index].trimmed_bytes().to_vec()),
                Entry::Moved(index, text) => (*index, std::mem::take(text)),
                _ => continue,
            };
            let marker = text.find_byteset(b";#/").map_or(0, |at| at + if text[at] == b'/' { 2 } else { 1 });
            text.splice(marker..text.len() - text[marker..].trim_ascii_start().len(), SET_APART.bytes());
            *entry = Entry::Moved(index, text);
        }
    }
}
