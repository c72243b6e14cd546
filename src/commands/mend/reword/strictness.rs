//! A pattern that only loses words may still accept the old output, and so check less. These edits prevent that.

use std::ops::Range;

use super::fit::Fate;
use super::tokens::{Atom, Form, chunks};
use super::wording::{Source, Stretch, Wording};
use crate::filecheck::Piece;

pub struct Strictness<'a> {
    pub atoms: &'a [Atom<'a>],
    pub line: &'a str,
    /// As without `--match-full-lines`.
    pub has_open_ends: bool,
}

impl Strictness<'_> {
    fn lost(&self, fates: &[Fate]) -> Vec<usize> {
        (0..fates.len()).filter(|&index| fates[index] == Fate::Lost && !self.atoms[index].is_blank()).collect()
    }

    /// The nearest atoms on either side that are neither lost nor blank.
    fn neighbours(&self, fates: &[Fate], index: usize) -> [Option<usize>; 2] {
        let counts = |&other: &usize| fates[other] != Fate::Lost && !self.atoms[other].is_blank();
        [(0..index).rev().find(counts), (index + 1..fates.len()).find(counts)]
    }

    /// Whether words are lost only at an end or beside a `.*`, and none are new.
    pub fn is_weaker(&self, fates: &[Fate], wording: &Wording) -> bool {
        let is_open = |side: Option<usize>| side.map_or(self.has_open_ends, |it| self.atoms[it].is_wide());
        let lost = self.lost(fates);
        wording.0.iter().all(|it| !it.is_new() || it.range.is_empty())
            && !lost.is_empty()
            && lost.into_iter().all(|index| self.neighbours(fates, index).into_iter().any(is_open))
    }

    /// A wildcard beside a loss gives up the word that stands there now. Tells whether any did.
    pub fn narrow_wildcards(&self, fates: &mut [Fate], wording: &Wording) -> bool {
        let is_weaker = self.is_weaker(fates, wording);
        let is_narrowable = |index: &usize| self.atoms[*index].is_wide() && !self.atoms[*index].is_definition;
        let mut beside: Vec<[Option<usize>; 2]> =
            self.lost(fates).into_iter().map(|it| self.neighbours(fates, it)).collect();
        beside.dedup();
        let mut has_narrowed = false;
        for sides in beside {
            let [left, right] = sides.map(|side| side.filter(is_narrowable));
            let places = sides.map(|side| fates[side?].place());
            let is_replaced =
                matches!(&places, [Some(left), Some(right)] if !self.line[left.end..right.start].trim().is_empty());
            // Between two wildcards nothing else would show the loss.
            if is_replaced || !(is_weaker || (left.is_some() && right.is_some())) {
                continue;
            }
            for (index, gives_last) in [(left, true), (right, false)] {
                let Some((index, place)) = index.and_then(|index| Some((index, fates[index].place()?))) else {
                    continue;
                };
                if let Some(fate) = self.without_word(&self.atoms[index], place, gives_last) {
                    (fates[index], has_narrowed) = (fate, true);
                    break;
                }
            }
        }
        has_narrowed
    }

    /// An address is what the wildcard is there for, so it stays in it.
    fn without_word(&self, wildcard: &Atom, place: Range<usize>, gives_last: bool) -> Option<Fate> {
        let words = chunks(self.line.as_bytes(), place.clone());
        let is_steady =
            |word: &Range<usize>| !self.line[word.clone()].contains("0x") && !self.line[word.clone()].contains('/');
        match &words[..] {
            [only] if is_steady(only) => match wildcard.form {
                Form::Wildcard(regex) if regex.matches_whole("") && gives_last => {
                    Some(Fate::Kept(place.start..place.start))
                }
                Form::Wildcard(regex) if regex.matches_whole("") => Some(Fate::Kept(place.end..place.end)),
                _ => Some(Fate::Lost),
            },
            [first, second, ..] if !gives_last && is_steady(first) => Some(Fate::Kept(second.start..place.end)),
            [.., before, last] if is_steady(last) => Some(Fate::Kept(place.start..before.end)),
            _ => None,
        }
    }

    /// `align 1` would accept the old `align 16`, and `add` the old `fadd`. Such a pattern says where its word ends.
    pub fn close_cut_words(&self, wording: &mut Wording) {
        let cut = |stretch: Option<&Stretch>, is_part: fn(&str, &str) -> bool| {
            let Stretch { range, source: Source::New { replaces } } = stretch? else { return None };
            let new = &self.line[range.clone()];
            (self.has_open_ends && !new.is_empty() && new != replaces && is_part(replaces, new)).then(|| range.clone())
        };
        let piece = |range, regex| Stretch { range, source: Source::Piece(Piece::Regex(regex).to_string()) };
        let text = |range| Stretch { range, source: Source::New { replaces: String::new() } };
        if wording.0.iter().filter(|it| it.is_new()).count() != 1 {
            return;
        }
        if let Some(Range { end, .. }) = cut(wording.0.last(), |old, new| old.starts_with(new)) {
            wording.0.push(match self.line[end..].chars().next() {
                None => piece(end..end, "$"),
                Some(' ') => piece(end..end + 1, " "),
                Some('\t') => piece(end..end + 1, "[[:blank:]]"),
                Some(mark) => text(end..end + mark.len_utf8()),
            });
        } else if let Some(Range { start, .. }) = cut(wording.0.first(), |old, new| old.ends_with(new)) {
            let before = match self.line[..start].chars().next_back() {
                None => piece(start..start, "^"),
                Some(' ') => piece(start - 1..start, " "),
                Some('\t') => piece(start - 1..start, "[[:blank:]]"),
                Some(mark) => text(start - mark.len_utf8()..start),
            };
            wording.0.insert(0, before);
        }
    }

    /// Says that the line now ends, or starts, where the lost words were.
    pub fn close_ends(&self, fates: &[Fate], wording: &mut Wording) -> Option<()> {
        let (start, end) = (wording.0.first()?.range.start, wording.0.last()?.range.end);
        let is_firm =
            |side: Option<usize>| side.is_some_and(|it| !self.atoms[it].is_wide() || self.atoms[it].is_definition);
        let anchor =
            |at: usize, regex| Stretch { range: at..at, source: Source::Piece(Piece::Regex(regex).to_string()) };
        if fates.last() == Some(&Fate::Lost) && is_firm(self.neighbours(fates, fates.len() - 1)[0]) {
            match chunks(self.line.as_bytes(), end..self.line.len()).first() {
                // Only a comment is left, and its marker shows as much.
                Some(marker) => wording.0.last_mut()?.range.end = marker.end,
                None => wording.0.push(anchor(end, if end == self.line.len() { "$" } else { " *$" })),
            }
        } else if fates[0] == Fate::Lost
            && is_firm(self.neighbours(fates, 0)[1])
            && self.line[..start].trim().is_empty()
        {
            wording.0.insert(0, anchor(start, if start == 0 { "^" } else { "^ *" }));
        } else {
            return None;
        }
        Some(())
    }
}
