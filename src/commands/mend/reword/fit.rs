//! Lays a pattern over one line so that as much of it as possible still matches.

use std::ops::Range;

use super::tokens::{Atom, Class, Form, tokens, weight};
use crate::filecheck::Regex;

/// A kept atom counts this many times as much as a new token of its weight.
const KEPT: i32 = 5;
const NEW_GAP: i32 = 20;
/// For keeping the first or the last atom, which say how much of the line the author meant to check.
const END: i32 = 50;
/// For keeping a mark or a blank that touches a wildcard, which would else take it in.
const TOUCHING: i32 = 25;
const MOST_CELLS: usize = 8 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    Kept(Range<usize>),
    /// Stands where a similarly spelled token does.
    Respelled(Range<usize>),
    Lost,
}

impl Fate {
    pub fn is_kept(&self) -> bool {
        matches!(self, Self::Kept(_))
    }

    pub fn place(&self) -> Option<Range<usize>> {
        match self {
            Self::Kept(range) | Self::Respelled(range) => Some(range.clone()),
            Self::Lost => None,
        }
    }
}

/// The best score for each number of atoms, offset in the line, and whether a gap is open; and the cell before.
struct Table {
    cells: Vec<(i32, u32)>,
    width: usize,
}

const UNREACHED: i32 = i32::MIN;
const START: u32 = u32::MAX;

impl Table {
    fn cell(&self, atoms: usize, at: usize, is_in_gap: bool) -> usize {
        (atoms * self.width + at) * 2 + usize::from(is_in_gap)
    }

    fn offer(&mut self, (atoms, at, is_in_gap): (usize, usize, bool), score: i32, from: usize) {
        let cell = self.cell(atoms, at, is_in_gap);
        if score > self.cells[cell].0 {
            self.cells[cell] = (score, from as u32);
        }
    }
}

/// Whether half of the longer word is a start and an end that both have. All hashes and addresses are alike.
fn are_alike(class: Class, old: &[u8], new: &[u8]) -> bool {
    if class != Class::Letters {
        return class == Class::Digits && old.len().min(new.len()) >= 8;
    }
    let same = |(left, right): &(&u8, &u8)| left.eq_ignore_ascii_case(right);
    let start = old.iter().zip(new).take_while(same).count();
    let shared = start + old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(same).count();
    let longer = old.len().max(new.len());
    (shared >= 3 || (start == 2 && longer == 3)) && 2 * shared >= longer - 1
}

fn gain_for_keeping(atoms: &[Atom], index: usize) -> i32 {
    let (atom, is_last) = (&atoms[index], index + 1 == atoms.len());
    let mut beside = atoms[index.saturating_sub(1)..atoms.len().min(index + 2)].iter();
    let bonus = match &atom.form {
        Form::Token(Class::Mark, mark) if is_last && b")]}>".contains(&mark[0]) => 2 * END,
        Form::Token(Class::Mark, _) if beside.any(|it| !it.is_token()) => TOUCHING,
        Form::Token(Class::Blanks, _)
            if beside.any(|it| matches!(it.form, Form::Wildcard(Regex::Anything { .. })) && !it.is_definition) =>
        {
            2 * TOUCHING
        }
        _ => 0,
    };
    KEPT * atom.weight + bonus + if index == 0 || is_last { END } else { 0 }
}

/// The fate of each atom. `shown` is the line, and `line` what is compared of it.
pub fn fit(atoms: &[Atom], line: &[u8], shown: &str, captures_one_word: bool) -> Option<Vec<Fate>> {
    let width = line.len() + 1;
    let size = Some((atoms.len() + 1) * width * 2).filter(|&size| size <= MOST_CELLS)?;
    let mut table = Table { cells: vec![(UNREACHED, START); size], width };
    let mut token_at = vec![None; width];
    tokens(shown.as_bytes()).for_each(|(class, range)| token_at[range.start] = Some((class, range.end)));
    // Of a new token. A definition pays it too, beyond its first word, so that new words are not lost in it.
    let price = |at: usize| token_at[at].map_or(0, |(class, end)| weight(class, end - at) * 3 / 4);
    let prices: Vec<i32> = (0..width).scan(0, |sum, at| Some(std::mem::replace(sum, *sum + price(at)))).collect();
    let is_edge = |at: usize| at == line.len() || token_at[at].is_some();

    // A pattern may start and end within a word, though seldom within a number.
    let is_open = |atom: &Atom| !matches!(atom.form, Form::Token(Class::Digits, _) | Form::Value(_));
    let (first, last) = (atoms.first()?, atoms.last()?);
    let within_word = |atom: &Atom| -END - KEPT * atom.weight / 2;
    for at in (0..width).filter(|&at| is_edge(at) || (is_open(first) && shown.is_char_boundary(at))) {
        table.offer((0, at, false), if is_edge(at) { 0 } else { within_word(first) }, START as usize);
    }
    for (index, atom) in atoms.iter().enumerate() {
        let gain = gain_for_keeping(atoms, index);
        let mut best_start = UNREACHED;
        for at in 0..width {
            let (closed, open) = (table.cell(index, at, false), table.cell(index, at, true));
            let best = if table.cells[open].0 > table.cells[closed].0 { open } else { closed };
            let score = table.cells[best].0;
            if score == UNREACHED {
                continue;
            }
            let (gap_score, before_gap) =
                (table.cells[closed].0.saturating_sub(NEW_GAP), closed).max((table.cells[open].0, open));
            match &atom.form {
                _ if !atom.may_follow(&line[..at]) => {}
                Form::Token(_, text) | Form::Value(Some(text)) => {
                    if text.first().is_none_or(|it| line.get(at) == Some(it)) && line[at..].starts_with(text) {
                        table.offer((index + 1, at + text.len(), false), score + gain, best);
                    }
                    // Also where the token is the start of a longer one, as `warning` is of `warnings`.
                    if let Form::Token(class, _) = &atom.form
                        && let Some((_, end)) =
                            token_at[at].filter(|(other, end)| other == class && line[at..*end] != **text)
                        && are_alike(*class, text, &line[at..end])
                    {
                        table.offer((index + 1, end, true), gap_score + gain / 2, before_gap);
                    }
                }
                // An earlier start reaches all the same ends.
                Form::Wildcard(Regex::Anything { .. }) if score <= best_start && !atom.is_definition => {}
                Form::Wildcard(regex) => {
                    best_start = score;
                    let word_end = memchr::memchr(b' ', &line[at..]).map_or(line.len(), |length| at + length);
                    regex.ends(line, at, |end| match () {
                        _ if !shown.is_char_boundary(end) => {}
                        _ if !atom.is_definition => table.offer((index + 1, end, false), score + gain, best),
                        _ if end == at
                            || (end > at + 1 && line[end - 1] == b',')
                            || (captures_one_word && end > word_end) => {}
                        _ => table.offer(
                            (index + 1, end, false),
                            score + gain - prices[end] + prices[end.min(word_end)],
                            best,
                        ),
                    });
                }
                _ => {}
            }
            if is_edge(at) {
                table.offer((index + 1, at, true), gap_score, before_gap);
            }
            if let Some((_, end)) = token_at[at] {
                table.offer((index, end, true), gap_score - price(at), before_gap);
            }
        }
    }

    let ends = (0..width).filter(|&at| is_edge(at) || is_open(last));
    let ends = ends.flat_map(|at| [false, true].map(|is_in_gap| (at, table.cell(atoms.len(), at, is_in_gap))));
    let score = |(at, cell): (usize, usize)| {
        table.cells[cell].0.saturating_add(if is_edge(at) { 0 } else { within_word(last) })
    };
    // Of equal ends the first, unless a last wildcard can take more.
    let order = |at: usize| if last.is_token() { -(at as isize) } else { at as isize };
    let (_, mut cell) = ends.max_by_key(|&end| (score(end), order(end.0)))?;
    let mut fates = vec![Fate::Lost; atoms.len()];
    while table.cells[cell].1 != START {
        let before = table.cells[cell].1 as usize;
        let (index, range) = (before / 2 / width, before / 2 % width..cell / 2 % width);
        match (cell / 2 / width > index, cell % 2 == 1) {
            (true, false) => fates[index] = Fate::Kept(range),
            (true, true) if !range.is_empty() => fates[index] = Fate::Respelled(range),
            _ => {}
        }
        cell = before;
    }
    Some(fates)
}
