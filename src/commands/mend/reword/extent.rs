//! The part of a line that an edited pattern checks: the part that corresponds to what it checked before.

use std::ops::Range;

use super::fit::Fate;
use super::reach;
use super::tokens::{Atom, chunks};
use crate::filecheck::Settings;

/// A pattern laid over a line.
pub struct Fitted<'a> {
    pub atoms: &'a [Atom<'a>],
    pub fates: &'a [Fate],
    pub old: &'a str,
    pub line: &'a str,
    /// A `-SAME` follows, and needs the rest of the line.
    pub shares_line: bool,
}

fn count(text: &str) -> usize {
    text.split_whitespace().count()
}

impl Fitted<'_> {
    fn placed(&self) -> impl DoubleEndedIterator<Item = (&Atom<'_>, Range<usize>)> {
        self.atoms.iter().zip(self.fates).filter_map(|(atom, fate)| Some((atom, fate.place()?)))
    }

    /// Where in the old pattern the last change is.
    fn last_change(&self) -> Option<usize> {
        let is_changed = |&index: &usize| match (&self.fates[index], self.fates[..index].last()) {
            (Fate::Kept(own), Some(before)) => before.place().is_none_or(|before| before.end != own.start),
            (fate, _) => !fate.is_kept(),
        };
        (0..self.fates.len()).rfind(is_changed).map(|index| self.atoms[index].spelling.start)
    }

    pub fn is_unchanged(&self) -> bool {
        self.last_change().is_none()
    }

    /// `kept` is the share of the pattern that is kept, in percent.
    pub fn extent(&self, settings: &Settings, kept: i32) -> Range<usize> {
        let Self { fates, old, line, .. } = *self;
        let words = chunks(line.as_bytes(), 0..line.len());
        let all = words.first().zip(words.last()).map_or(0..0, |(first, last)| first.start..last.end);
        let mut anchors = self.placed().filter(|(atom, _)| !atom.is_blank());
        let Some((first, left)) = anchors.next() else { return all };
        let (last, right) = anchors.next_back().unwrap_or((first, left.clone()));
        if settings.matches_margins() {
            return 0..line.len();
        } else if settings.matches_full_lines {
            return all.start.min(left.start)..all.end.max(right.end);
        }
        let (head, tail) = (&old[..first.spelling.start], &old[last.spelling.end..]);
        let start = match fates[0].is_kept() {
            true => left.start,
            false => reach::start(line, left.start, head, count(head) > 1 && kept < 50),
        };
        let end = match fates[fates.len() - 1].is_kept() {
            true => right.end,
            false => reach::end(line, right.end, tail, old, !self.shares_line && count(tail) > 1),
        };
        let whole = reach::end(line, end, "", old, true);
        let end = if !self.shares_line && self.takes_rest(start..end, whole, kept) { whole } else { end };
        start..self.with_brackets_closed(start..end)
    }

    /// Whether the pattern was most likely for all of its line, up to `whole`.
    fn takes_rest(&self, extent: Range<usize>, whole: usize, kept: i32) -> bool {
        let (before, now) = (count(self.old), count(&self.line[extent.clone()]));
        let with_rest = count(&self.line[extent.start..whole]);
        // Operands that changed places leave as many words as there were.
        let loses_piece = self.atoms.iter().zip(self.fates).any(|(atom, fate)| !atom.is_token() && !fate.is_kept());
        let is_known = |word: &str| loses_piece || self.old.contains(word.trim_matches(','));
        let is_reordered =
            now < before && with_rest == before && self.line[extent.end..whole].split_whitespace().all(is_known);
        // A message whose last word happens to survive has still been reworded.
        let has_shrunk = kept < 75 && now + 1 < before && self.old.ends_with(char::is_alphabetic);
        let is_message = before >= 5
            && (self.old.contains(": ")
                && self.old.split(' ').filter(|it| it.chars().all(char::is_alphabetic)).count() >= 2);
        let changes_at_end = self.last_change().is_some_and(|at| count(&self.old[at..]) <= 2);
        is_reordered || has_shrunk || (is_message && changes_at_end && now != before && with_rest <= now + 3)
    }

    /// What a wildcard or a variable matches is left out of the count.
    fn with_brackets_closed(&self, extent: Range<usize>) -> usize {
        let old = self.atoms.iter().map(|atom| if atom.is_token() { &self.old[atom.spelling.clone()] } else { "x" });
        let mut line = self.line.as_bytes().to_vec();
        self.placed().filter(|(atom, _)| !atom.is_token()).for_each(|(_, place)| line[place].fill(b'x'));
        reach::balanced(&line, extent, &old.collect::<String>())
    }
}
