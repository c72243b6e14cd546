//! Picks the few lines that are worth fitting a pattern to, by the tokens that they have in common with it.

use std::cell::{Cell, OnceCell};
use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::FxBuildHasher;

use crate::commands::mend::reword::{Atom, Class, Form, tokens};
use crate::filecheck::Matcher;

/// Once this many lines have been rated in all, a search that has found a likeness stops at the near ones.
const THOROUGH_FOR: usize = 100_000;
const NEAR: usize = 40;
const FURTHEST: usize = 20_000;
/// The lines by which a token's rarity is judged.
const SAMPLE: usize = 128;
const BITS: usize = 512;

/// A bit for each token of a line.
type Sketch = [u64; BITS / 64];

pub struct Sketches {
    lines: Vec<OnceCell<Sketch>>,
    rarities: OnceCell<Vec<i32>>,
    rated: Cell<usize>,
}

pub struct Lookalikes<'a> {
    pub matcher: &'a Matcher<'a>,
    pub known: &'a Sketches,
}

/// The bit and the weight of each token of a pattern.
pub struct Query(Vec<(usize, i32)>);

/// A word counts by its start too, since it may have been respelled.
fn bits(class: Class, token: &[u8]) -> [usize; 2] {
    let start = if class == Class::Letters { &token[..token.len().min(3)] } else { token };
    [token, start].map(|it| FxBuildHasher.hash_one(it) as usize % BITS)
}

impl Sketches {
    pub fn new(matcher: &Matcher) -> Self {
        Self {
            lines: vec![OnceCell::new(); matcher.input.line_count()],
            rarities: OnceCell::new(),
            rated: Cell::new(0),
        }
    }
}

impl Lookalikes<'_> {
    /// The atoms within `stressed` count most, and rare tokens more than common ones.
    pub fn query(&self, atoms: &[Atom], stressed: Option<&Range<usize>>) -> Query {
        let rarities = self.known.rarities.get_or_init(|| self.rarities());
        let mut query = Vec::new();
        for atom in atoms.iter().filter(|atom| !atom.is_blank()) {
            let (Form::Token(_, text) | Form::Value(Some(text))) = &atom.form else { continue };
            let stress = if stressed.is_some_and(|range| range.contains(&atom.spelling.start)) { 4 } else { 1 };
            let share = (stress * atom.weight / tokens(text).count().max(1) as i32).max(1);
            for (class, range) in tokens(text) {
                let [whole, start] = bits(class, &text[range]);
                query.extend([(whole, 2 * share * rarities[whole]), (start, share * rarities[start])]);
            }
        }
        query.sort_unstable_by_key(|&(bit, weight)| (bit, -weight));
        query.dedup_by_key(|(bit, _)| *bit);
        Query(query)
    }

    fn rarities(&self) -> Vec<i32> {
        let lines = (0..self.known.lines.len()).step_by(self.known.lines.len().div_ceil(SAMPLE));
        let sample: Vec<&Sketch> = lines.map(|line| self.known.lines[line].get_or_init(|| self.sketch(line))).collect();
        let holders = |bit: usize| sample.iter().filter(|sketch| sketch[bit / 64] >> (bit % 64) & 1 == 1).count();
        (0..BITS).map(|bit| 2 + (sample.len() / holders(bit).max(1)).ilog2().min(3) as i32).collect()
    }

    /// The share of the query that the line holds, in percent.
    pub fn likeness(&self, query: &Query, line: usize) -> i32 {
        let sketch = self.known.lines[line].get_or_init(|| self.sketch(line));
        let (mut held, mut all) = (0, 0);
        for &(bit, weight) in &query.0 {
            held += weight * (sketch[bit / 64] >> (bit % 64) & 1) as i32;
            all += weight;
        }
        100 * held / all.max(1)
    }

    /// A diagnostic quotes its source line, and a check in that line is not what the check was after.
    pub fn quotes_a_check(&self, line: usize) -> bool {
        self.matcher.settings.check_in(self.matcher.input.line(line)).is_some()
    }

    fn sketch(&self, line: usize) -> Sketch {
        let (input, mut sketch) = (&self.matcher.input, Sketch::default());
        let compared = &input.compared()[input.span(line)];
        for (class, range) in tokens(input.line(line).as_bytes()) {
            bits(class, &compared[range]).into_iter().for_each(|bit| sketch[bit / 64] |= 1 << (bit % 64));
        }
        sketch
    }

    /// The `most` best of the lines, and the first that are nearly as good.
    pub fn among(
        &self,
        query: &Query,
        lines: Range<usize>,
        most: usize,
        is_free: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let (mut rated, mut best) = (Vec::new(), 0);
        for (seen, line) in lines.take(FURTHEST).enumerate() {
            self.known.rated.set(self.known.rated.get() + 1);
            if seen >= NEAR && self.known.rated.get() > THOROUGH_FOR && best >= 60 - (seen / 4).min(45) as i32 {
                break;
            }
            let likeness = self.likeness(query, line);
            if likeness >= 12 && 10 * likeness >= 6 * best && is_free(line) && !self.quotes_a_check(line) {
                rated.push((likeness, line));
                best = best.max(likeness);
            }
        }
        rated.retain(|&(likeness, _)| 10 * likeness >= 6 * best);
        let good_enough = best * 3 / 4;
        let mut chosen: Vec<usize> = rated.iter().take(most / 2).map(|it| it.1).collect();
        // A long line holds many tokens by chance.
        let size = |line: usize| {
            self.known.lines[line].get().map_or(0, |it| it.iter().map(|bits| bits.count_ones()).sum::<u32>())
        };
        let surplus = |line: usize| (size(line) as i32 - query.0.len() as i32).clamp(0, 40) / 4;
        rated.sort_by_cached_key(|&(likeness, line)| (surplus(line) - likeness, line));
        chosen.extend(rated.iter().filter(|it| it.0 >= good_enough).take(most).map(|it| it.1));
        chosen.sort_unstable();
        chosen.dedup();
        chosen
    }
}
