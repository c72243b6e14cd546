//! How the author checks each kind of value: spelled out, with a wildcard, or captured in a variable.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::commands::mend::reword::{as_offset, is_in_word};
use crate::filecheck::{Compiled, Input, Match, Piece};
use crate::text::without_trailing_digits;

const SIGILS: &[u8] = b"%!#@^";
/// This many of the nearest values decide.
const VOTERS: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Habit {
    SpellsOut,
    /// All but the first `lead` bytes are left to this piece.
    Leaves {
        lead: usize,
        piece: String,
    },
}

/// What the values of one kind have in common, and whether they are assigned to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape(String, bool);

#[derive(Default)]
pub struct Habits(FxHashMap<Shape, Vec<(usize, Habit)>>);

/// The names and numbers of a text, each with its sigil, as offsets from `start`.
pub fn words(text: &str, start: usize) -> impl Iterator<Item = Range<usize>> {
    let is_in_name = |byte: u8| is_in_word(byte) || byte == b'.' || byte == b'$';
    let runs = text
        .as_bytes()
        .chunk_by(move |&left, &right| (is_in_name(left) || SIGILS.contains(&left)) && is_in_name(right));
    let spans = runs.scan(start, |start, run| {
        *start += run.len();
        Some((*start - run.len()..*start, run))
    });
    spans.filter(|(_, run)| run.iter().any(|&byte| is_in_word(byte))).map(|(span, _)| span)
}

/// The words that reach into `range`.
pub fn words_over(input: &Input, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let line = input.line_at(range.start);
    words(input.line(line), input.span(line).start).filter(move |word| word.start < range.end && range.start < word.end)
}

impl Shape {
    /// `%5` and `%17` have one shape; so have `%a` and `%b`, `v1` and `v2`, and all addresses. Plain words have none.
    pub fn of(word: &str, rest: &str) -> Option<Self> {
        let (is_assigned, sigil) = (rest.starts_with(" = "), word.bytes().next().filter(|it| SIGILS.contains(it)));
        let shape = match sigil {
            Some(b'@') => return None,
            Some(_) if is_assigned => word[..1].into(),
            Some(_) if word[1..].starts_with(|c: char| c.is_ascii_digit()) => format!("{}0", &word[..1]),
            Some(_) => format!("{}a", &word[..1]),
            None if word.starts_with("0x") => format!("0x{}", if word.len() > 10 { "long" } else { "" }),
            None if word.starts_with(|c: char| c.is_ascii_digit()) || without_trailing_digits(word) == word => {
                return None;
            }
            None => {
                word.split(|c: char| c.is_ascii_digit()).filter(|it| !it.is_empty()).flat_map(|it| [it, "0"]).collect()
            }
        };
        Some(Self(shape, is_assigned))
    }

    /// Such a value says nothing, and is likely to change again.
    pub fn is_numbered(&self) -> bool {
        !self.0.ends_with('a')
    }

    pub fn has_sigil(&self) -> bool {
        SIGILS.contains(&self.0.as_bytes()[0])
    }
}

/// The word that a part of a match ends, and how much of the word stands before the part.
pub fn word_ended_by(input: &Input, part: Range<usize>) -> Option<(Range<usize>, usize)> {
    let word =
        words_over(input, part.clone()).next().filter(|word| word.start <= part.start && word.end == part.end)?;
    Some((word.clone(), part.start - word.start))
}

impl Habits {
    /// The matches must come in the order of the output, more or less.
    pub fn learn(&mut self, input: &Input, check: &Compiled, found: &Match) {
        let text = input.text();
        for (piece, bounds) in check.pattern.pieces().zip(found.bounds.windows(2)) {
            let part = bounds[0]..bounds[1];
            for word in words_over(input, part.clone()).filter(|word| word.end <= part.end) {
                let lead = part.start.saturating_sub(word.start);
                let is_filled = word.end == part.end && word.start <= part.start;
                let habit = match piece {
                    Piece::Text(_) if lead == 0 => Habit::SpellsOut,
                    Piece::Text(_) | Piece::Use(_) | Piece::Line(_) => continue,
                    _ if as_offset(piece).is_some_and(|(base, offset)| base == "@LINE" || offset == 0) => continue,
                    _ if is_filled => Habit::Leaves { lead, piece: piece.to_string() },
                    _ => continue,
                };
                if let Some(shape) = Shape::of(&text[word.clone()], &text[word.end..]) {
                    self.0.entry(shape).or_default().push((word.start, habit));
                }
            }
        }
    }

    /// The nearest way to leave such a value open, unless most of its neighbours are spelled out.
    pub fn near(&self, shape: &Shape, at: usize) -> Option<(usize, &str)> {
        let all = self.0.get(shape)?;
        let middle = all.partition_point(|(place, _)| *place < at);
        let voters = &all[middle.saturating_sub(VOTERS / 2)..all.len().min(middle + VOTERS / 2)];
        let open = voters.iter().filter_map(|(place, habit)| match habit {
            Habit::Leaves { lead, piece } => Some((place.abs_diff(at), *lead, piece.as_str())),
            Habit::SpellsOut => None,
        });
        let is_usual = 2 * open.clone().count() >= voters.len();
        open.min().filter(|_| is_usual).map(|(_, lead, piece)| (lead, piece))
    }
}
