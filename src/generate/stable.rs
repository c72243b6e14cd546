//! Renames variables so that new checks differ as little as they can from the old ones.
//!
//! Old and new lines are paired off with their variables blanked out. The largest set of pairs that agree on a
//! renaming settles those names, and the stretches between them are then treated in the same way.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

use super::matching::matching_lines;
use crate::filecheck::{Pattern, Piece};
use crate::text::{consists_of, without_trailing_digits};

const PLACEHOLDER: &str = "[[@@]]";
/// Lines that may be visited before the search gives way to one linear pass. A chain of near-identical lines settles
/// one name a level, which is quadratic; upstream has overflowed its stack by about this point.
const BUDGET: usize = 2_000_000;

type Name = usize;

/// A line with its variables taken out.
struct Shape {
    template: u64,
    /// Into `Renamer::uses`.
    names: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Open,
    Becomes(Name),
    /// Another variable has taken its name.
    Displaced,
}

#[derive(Default)]
pub struct Renamer<'a> {
    names: Vec<&'a str>,
    ids: FxHashMap<&'a str, Name>,
    uses: Vec<Name>,
    old: Vec<Shape>,
    new: Vec<Shape>,
    template: String,
    /// Of each name, as a new variable.
    fates: Vec<Fate>,
    /// Whether each name belongs to some variable for good.
    is_taken: Vec<bool>,
    work: usize,
}

/// Pairs of lines whose renamings do not contradict each other.
#[derive(Default)]
struct Agreement {
    pairs: Vec<(usize, usize)>,
    renames: FxHashMap<Name, Name>,
    targets: FxHashSet<Name>,
}

impl<'a> Renamer<'a> {
    /// `variables` gives, in order, the text that each variable replaces and its name.
    pub fn add_new_line(&mut self, line: &str, variables: impl Iterator<Item = (Range<usize>, &'a str)>) {
        let shape = self.shape(line, variables);
        self.new.push(shape);
    }

    pub fn add_new_pattern(&mut self, pattern: &'a Pattern) {
        self.add_new_line(pattern.spelling(), variables_in(pattern));
    }

    /// With `takes_in_labels`, a block's `label %` and `:` count as part of its variable, as they do in a new line.
    pub fn add_old_line(&mut self, pattern: &'a Pattern, takes_in_labels: bool) {
        let (line, mut at) = (pattern.spelling(), 0);
        let variables = variables_in(pattern).map(|(mut range, name)| {
            if takes_in_labels && line[at..range.start].ends_with("label %") {
                range.start -= "label %".len();
            } else if takes_in_labels && range.start == at && line[range.end..].starts_with(':') {
                range.end += 1;
            }
            at = range.end;
            (range, name)
        });
        let shape = self.shape(line, variables);
        self.old.push(shape);
    }

    fn shape(&mut self, line: &str, variables: impl Iterator<Item = (Range<usize>, &'a str)>) -> Shape {
        self.template.clear();
        let (first, mut at) = (self.uses.len(), 0);
        for (range, name) in variables {
            self.template.extend([&line[at..range.start], PLACEHOLDER]);
            at = range.end;
            let id = *self.ids.entry(name).or_insert(self.names.len());
            self.names.extend((id == self.names.len()).then_some(name));
            self.uses.push(id);
        }
        self.template.push_str(&line[at..]);
        Shape { template: FxBuildHasher.hash_one(self.template.trim()), names: first..self.uses.len() }
    }

    /// The variables that change their names. Those for which `is_fixed` holds keep theirs, and no other gets one.
    pub fn renames(mut self, is_fixed: impl Fn(&str) -> bool) -> FxHashMap<String, String> {
        let contents = |shapes: &'_ [Shape]| {
            shapes.iter().map(|it| (it.template, &self.uses[it.names.clone()])).collect::<Vec<_>>()
        };
        if contents(&self.old) == contents(&self.new) {
            return FxHashMap::default();
        }
        self.is_taken = self.names.iter().map(|name| is_fixed(name)).collect();
        self.fates =
            self.is_taken.iter().enumerate().map(|(id, &is)| if is { Fate::Becomes(id) } else { Fate::Open }).collect();
        let mut stretches = vec![(0..self.old.len(), 0..self.new.len())];
        while let Some((old, new)) = stretches.pop() {
            if old.is_empty() || new.is_empty() {
                continue;
            }
            if self.work > BUDGET {
                self.settle_ends(old, new);
            } else if let Some(pairs) = self.settle(old.clone(), new.clone()) {
                let starts = [(old.start, new.start)].into_iter().chain(pairs.iter().map(|&(a, b)| (a + 1, b + 1)));
                let ends = pairs.iter().copied().chain([(old.end, new.end)]);
                let between: Vec<_> = starts.zip(ends).map(|(start, end)| (start.0..end.0, start.1..end.1)).collect();
                stretches.extend(between.into_iter().rev());
            }
        }
        self.final_names(is_fixed)
    }

    fn key(&self, shape: &Shape, settled: impl Fn(Name) -> Option<Name>) -> u64 {
        let mut hasher = FxHasher::with_seed(shape.template as usize);
        self.uses[shape.names.clone()]
            .iter()
            .for_each(|&name| hasher.write_usize(settled(name).map_or(1, |name| name + 2)));
        hasher.finish()
    }

    fn settle(&mut self, old: Range<usize>, new: Range<usize>) -> Option<Vec<(usize, usize)>> {
        self.work += old.len() + new.len();
        let old_keys: Vec<u64> =
            self.old[old.clone()].iter().map(|it| self.key(it, |name| self.is_taken[name].then_some(name))).collect();
        let new_keys: Vec<u64> =
            self.new[new.clone()].iter().map(|it| self.key(it, |name| self.settled(name))).collect();
        let mut agreements: Vec<Agreement> = Vec::new();
        let mut renames = Vec::new();
        for (left, right) in matching_lines(&old_keys, &new_keys) {
            let pair = (old.start + left, new.start + right);
            if !self.renames_for(pair, &mut renames) {
                continue;
            }
            self.work += agreements.len() / 4;
            let is_full = self.work > BUDGET && !agreements.is_empty();
            let agrees = |it: &&mut Agreement| {
                renames
                    .iter()
                    .all(|(from, to)| it.renames.get(from).map_or(!it.targets.contains(to), |known| known == to))
            };
            let chosen = match agreements.iter_mut().filter(agrees).min_by_key(|it| std::cmp::Reverse(it.pairs.len())) {
                Some(chosen) => chosen,
                None if is_full => continue,
                None => {
                    agreements.push(Agreement::default());
                    agreements.last_mut().expect("one was just added")
                }
            };
            chosen.pairs.push(pair);
            chosen.renames.extend(renames.iter().copied());
            chosen.targets.extend(renames.iter().map(|(_, to)| to));
        }
        let largest = agreements.into_iter().min_by_key(|it| std::cmp::Reverse(it.pairs.len()))?;
        largest.renames.into_iter().for_each(|(from, to)| self.rename(from, to));
        Some(largest.pairs)
    }

    /// Pairs lines off from the top, and then from the bottom, for as long as they agree.
    fn settle_ends(&mut self, old: Range<usize>, new: Range<usize>) {
        let mut renames = Vec::new();
        let mut settles = |pair: &(usize, usize)| {
            let agrees =
                self.old[pair.0].template == self.new[pair.1].template && self.renames_for(*pair, &mut renames);
            renames.iter().filter(|_| agrees).for_each(|&(from, to)| self.rename(from, to));
            agrees
        };
        let top = old.clone().zip(new.clone()).take_while(&mut settles).count();
        old.skip(top).rev().zip(new.skip(top).rev()).take_while(&mut settles).for_each(drop);
    }

    fn settled(&self, name: Name) -> Option<Name> {
        if let Fate::Becomes(name) = self.fates[name] { Some(name) } else { None }
    }

    /// Whether some renaming makes the two lines equal. If so, `renames` is what it adds to those already settled.
    fn renames_for(&self, (old, new): (usize, usize), renames: &mut Vec<(Name, Name)>) -> bool {
        renames.clear();
        let uses = |shape: &Shape| self.uses[shape.names.clone()].iter().copied();
        uses(&self.new[new]).zip(uses(&self.old[old])).all(|(from, to)| {
            match self.settled(from).or_else(|| renames.iter().find(|known| known.0 == from).map(|known| known.1)) {
                Some(known) => known == to,
                None if self.is_taken[to] || renames.iter().any(|known| known.1 == to) => false,
                None => {
                    renames.push((from, to));
                    true
                }
            }
        })
    }

    fn rename(&mut self, from: Name, to: Name) {
        self.fates[from] = Fate::Becomes(to);
        self.is_taken[to] = true;
        if self.fates[to] == Fate::Open {
            self.fates[to] = Fate::Displaced;
        }
    }

    /// An open variable keeps its name. A displaced one gets the next free number after its own.
    fn final_names(mut self, is_fixed: impl Fn(&str) -> bool) -> FxHashMap<String, String> {
        let mut is_listed = vec![false; self.names.len()];
        let in_new_lines = self.new.iter().flat_map(|shape| &self.uses[shape.names.clone()]).copied();
        let variables: Vec<Name> =
            in_new_lines.filter(|&name| !std::mem::replace(&mut is_listed[name], true)).collect();
        variables.iter().for_each(|&name| self.is_taken[name] |= self.fates[name] == Fate::Open);

        // For each taken number of a stem, one that is no later than the next free one.
        let mut skips: FxHashMap<(&str, u64), u64> = FxHashMap::default();
        let mut renames = FxHashMap::default();
        for name in variables {
            let own = self.names[name];
            let renamed = match self.fates[name] {
                Fate::Becomes(other) if other != name => self.names[other].to_owned(),
                Fate::Open | Fate::Becomes(_) => continue,
                Fate::Displaced => {
                    let stem = without_trailing_digits(own);
                    let is_used =
                        |text: &str| self.ids.get(text).map_or_else(|| is_fixed(text), |&id| self.is_taken[id]);
                    let mut passed = vec![own[stem.len()..].parse::<u32>().map_or(1, u64::from)];
                    let free = loop {
                        let number = passed[passed.len() - 1];
                        match skips.get(&(stem, number)) {
                            Some(&later) => passed.push(later),
                            None if is_used(&format!("{stem}{number}")) => passed.push(number + 1),
                            None => break number,
                        }
                    };
                    skips.extend(passed.into_iter().map(|number| ((stem, number), free + 1)));
                    format!("{stem}{free}")
                }
            };
            renames.insert(own.to_owned(), renamed);
        }
        renames
    }
}

/// As for upstream, only upper-case names count, and a definition whose regex holds a `]` is plain text.
fn variables_in<'p>(pattern: &'p Pattern) -> impl Iterator<Item = (Range<usize>, &'p str)> {
    let variables = pattern.spans().filter_map(|(range, piece)| match piece {
        Piece::Use(name) => Some((range, name)),
        Piece::Definition { name, regex } if !regex.is_empty() && !regex.contains(']') => Some((range, name)),
        _ => None,
    });
    variables.filter(|(_, name)| consists_of(name, |byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn renames(old: &[String], new: &[String]) -> Vec<(String, String)> {
        let [old, new] = [old, new].map(|lines| Vec::from_iter(lines.iter().map(Pattern::new)));
        let mut renamer = Renamer::default();
        new.iter().for_each(|line| renamer.add_new_line(line.spelling(), variables_in(line)));
        old.iter().for_each(|line| renamer.add_old_line(line, false));
        let mut renames: Vec<_> = renamer.renames(|name| name == "ARG").into_iter().collect();
        renames.sort();
        renames
    }

    #[test]
    fn an_inserted_value_does_not_shift_the_others() {
        let old = ["[[T0:%.*]] = add [[ARG]]", "ret [[T0]]"].map(String::from);
        let new = ["[[T0]] = mul [[ARG]]", "[[T1]] = add [[ARG]]", "ret [[T1]]"].map(String::from);
        assert_eq!(renames(&old, &new), [("T0".into(), "T1".into()), ("T1".into(), "T0".into())]);
    }

    #[test]
    fn a_long_chain_of_like_lines_keeps_every_name() {
        let chain = |stem: &str| -> Vec<String> {
            let name = |index: usize| if index == 0 { "ARG".into() } else { format!("{stem}{index}") };
            (1..=3000).map(|index| format!("[[{}]] = add [[{}]]", name(index), name(index - 1))).collect()
        };
        let renames = renames(&chain("OLD"), &chain("NEW"));
        assert_eq!(renames.len(), 3000);
        assert!(renames.iter().all(|(from, to)| from[3..] == to[3..]));
    }
}
