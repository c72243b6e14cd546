//! How much of a pattern is still there in a line.

use super::fit::Fate;
use super::tokens::{Atom, Class, Form, is_in_word};

/// The weight of about three words.
const LONG_RUN: i32 = 28;
/// A mark or two match anywhere.
const CHANCE: i32 = 7;

#[derive(Clone, Copy, Debug, Default)]
pub struct Resemblance {
    /// Weights. A long run of lost tokens is still one change, and counts little more than a short one.
    pub kept: i32,
    pub lost: i32,
    /// The share of the pattern that is in words which are kept whole, in percent.
    pub intact: i32,
    /// The first word is commonly what says what a line is.
    pub loses_first_word: bool,
    /// The length of the spelling and the weight of the whole words that stand before any change.
    pub head: (usize, i32),
}

impl Resemblance {
    /// In percent.
    pub fn share(&self) -> i32 {
        100 * self.kept / (self.kept + self.lost).max(1)
    }

    /// For a piece that has found another place, or another form.
    pub fn regain(&mut self, weight: i32) {
        let weight = weight.min(self.lost);
        self.intact += 100 * weight / (self.kept + self.lost).max(1);
        (self.kept, self.lost) = (self.kept + weight, self.lost - weight);
    }

    pub fn of(atoms: &[Atom], fates: &[Fate], line: &[u8]) -> Self {
        let pairs: Vec<(&Atom, &Fate)> = atoms.iter().zip(fates).collect();
        let mut result = Self::default();
        for run in pairs.chunk_by(|one, next| one.1.is_kept() == next.1.is_kept()) {
            let all: i32 = run.iter().map(|(atom, _)| atom.weight).sum();
            let alike: i32 = run.iter().filter(|(_, fate)| **fate != Fate::Lost).map(|(atom, _)| atom.weight / 2).sum();
            match run[0].1.is_kept() {
                true => result.kept += if all > CHANCE { all } else { all / 3 },
                false => {
                    result.kept += alike;
                    result.lost += (all - alike).min(LONG_RUN + (all - alike) / 8);
                }
            }
        }

        let is_in_name = |atom: &Atom| matches!(&atom.form, Form::Token(_, text) if is_in_word(text[0]));
        let (mut intact, mut whole, mut is_first) = (0, 0, true);
        for word in pairs.chunk_by(|one, next| is_in_name(one.0) && is_in_name(next.0)) {
            let places: Vec<_> = word.iter().filter_map(|(_, fate)| fate.place()).collect();
            let is_whole =
                word.iter().all(|(_, fate)| fate.is_kept()) && places.windows(2).all(|it| it[0].end == it[1].start);
            let weight =
                |atom: &Atom| if matches!(atom.form, Form::Wildcard(_)) { atom.weight / 3 } else { atom.weight };
            let all: i32 = word.iter().map(|(atom, _)| weight(atom)).sum();
            let placed: i32 = word.iter().filter(|(_, fate)| **fate != Fate::Lost).map(|(atom, _)| weight(atom)).sum();
            let counted = if is_whole { all } else { all.min(LONG_RUN + all / 8) };
            (intact, whole) =
                (intact + (if is_whole { all } else { placed * 2 / 3 }) * counted / all.max(1), whole + counted);
            if is_first && word.iter().any(|(atom, _)| matches!(atom.form, Form::Token(Class::Letters, _))) {
                (result.loses_first_word, is_first) = (!is_whole, false);
            }
        }
        result.intact = 100 * intact / whole.max(1);

        let (mut weight, mut end) = (0, fates[0].place().map(|place| place.start));
        for (atom, fate) in pairs {
            let Fate::Kept(place) = fate else { break };
            if end.replace(place.end) != Some(place.start) {
                break;
            }
            weight += if matches!(atom.form, Form::Wildcard(_)) { 0 } else { atom.weight };
            if atom.is_blank() || matches!(line[place.clone()], [b'(' | b':']) {
                result.head = (atom.spelling.end, weight);
            }
        }
        result
    }
}
