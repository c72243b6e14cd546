//! Which old check became which new one, and which old variable became which new one, for one RUN line.
//!
//! Checks are paired by their looks, and each pair votes for the renames that it implies. The winners make a
//! one-to-one renaming, with which the checks are paired once more. A poor guess can only make the report longer:
//! a check counts as unchanged only if that one renaming turns the old into the new.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::align::{Looks, align};
use super::blocks::{BlockPair, pair_blocks};
use super::opcode::VARIABLE;
use super::sequence::stretches;
use super::shape::{Shape, Shapes};
use super::view::View;
use crate::filecheck::Directive;
use crate::text::without_trailing_digits;

pub struct Comparison<'a> {
    pub views: &'a [View<'a>; 2],
    pub shapes: &'a Shapes,
    pub blocks: Vec<BlockPair<'a>>,
    /// For each of `blocks`, the positions of the checks that are paired.
    pub pairs: Vec<Vec<[usize; 2]>>,
    /// For each variable of each view, the one that it is in the other.
    pub counterparts: [Vec<Option<u32>>; 2],
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

fn hash_all(values: impl Iterator<Item = impl Hash>) -> u64 {
    values.fold(0, |all, value| hash((all, value)))
}

impl<'a> Comparison<'a> {
    pub fn new(views: &'a [View<'a>; 2], shapes: &'a Shapes) -> Self {
        let (blocks, counterparts) = (pair_blocks(views), views.each_ref().map(|it| vec![None; it.variables.len()]));
        let mut this = Self { views, shapes, pairs: vec![Vec::new(); blocks.len()], blocks, counterparts };
        let ranges = |pair: &BlockPair| pair.blocks.map(|block| block.map_or(0..0, |it| it.positions.clone()));
        for (block, [old, new]) in this.blocks.iter().map(ranges).enumerate() {
            let shapes = |age: usize, range: &Range<usize>| views[age].checks[range.clone()].iter().map(|it| it.shape);
            this.pairs[block] = match shapes(0, &old).eq(shapes(1, &new)) {
                true => old.zip(new).map(Into::into).collect(),
                false => this.aligned([old, new], |age, variable| {
                    let view = &views[age];
                    hash(&this.shapes[view.checks[view.variables[variable as usize].origin].shape].study().opcode)
                }),
            };
        }
        this.vote();
        for (block, ranges) in this.blocks.iter().map(ranges).enumerate() {
            if !this.pairs[block].iter().all(|&pair| this.is_unchanged(pair)) {
                this.pairs[block] = this.aligned(ranges, |age, variable| {
                    this.counterparts[age][variable as usize].map_or(0, |_| this.identity(age, variable))
                });
            }
        }
        this.vote();
        this
    }

    /// The same number for a variable and its counterpart, and never 0.
    pub fn identity(&self, age: usize, variable: u32) -> u64 {
        match (age, self.counterparts[age][variable as usize]) {
            (0, None) => u64::MAX - u64::from(variable),
            (0, Some(new)) => u64::from(new) + 1,
            _ => u64::from(variable) + 1,
        }
    }

    pub fn shape(&self, age: usize, position: usize) -> &'a Shape {
        &self.shapes[self.views[age].checks[position].shape]
    }

    fn aligned(&self, ranges: [Range<usize>; 2], evidence: impl Fn(usize, u32) -> u64) -> Vec<[usize; 2]> {
        let [old, new] = [0, 1].map(|age| {
            let view = &self.views[age];
            let looks = ranges[age].clone().map(|position| {
                let (study, variables) = (self.shape(age, position).study(), view.variables_at(position).iter());
                let stems = variables.clone().map(|&it| without_trailing_digits(view.variables[it as usize].name));
                // Without variables, there is no evidence beyond the shape.
                let shape = view.checks[position].shape;
                let seed = if variables.len() == 0 { shape as u64 } else { 0 };
                Looks {
                    shape,
                    is_label: view.checks[position].directive == Directive::Label,
                    fingerprint: study.fingerprint,
                    opcode: study.opcode.as_ref().map_or(0, hash),
                    variables: [seed ^ hash_all(stems), seed ^ hash_all(variables.map(|&it| evidence(age, it)))],
                }
            });
            looks.collect::<Vec<_>>()
        });
        align(&old, &new).into_iter().map(|[from, to]| [ranges[0].start + from, ranges[1].start + to]).collect()
    }

    /// Gives counterparts to the variables that have none yet.
    fn vote(&mut self) {
        /// Uses cannot outvote two definitions that stand in the same place under the same name.
        const DECISIVE: u32 = 1 << 20;
        let [old, new] = self.views;
        let mut votes: FxHashMap<[u32; 2], u32> = FxHashMap::default();
        let mut known: FxHashMap<[usize; 2], Vec<[usize; 2]>> = FxHashMap::default();
        for &[from, to] in self.pairs.iter().flatten() {
            let variables = [old.variables_at(from), new.variables_at(to)];
            if (0..2).any(|age| variables[age].iter().all(|&it| self.counterparts[age][it as usize].is_some())) {
                continue;
            }
            let shapes = [old.checks[from].shape, new.checks[to].shape];
            for &[left, right] in
                known.entry(shapes).or_insert_with(|| mention_pairs(shapes.map(|it| &self.shapes[it]))).iter()
            {
                let pair = [variables[0][left], variables[1][right]];
                let (was, is) = (&old.variables[pair[0] as usize], &new.variables[pair[1] as usize]);
                let weight = match (was.origin, is.origin) == (from, to) {
                    true if was.name == is.name && shapes[0] == shapes[1] => DECISIVE,
                    true => 5,
                    false => 2 + u32::from(was.name == is.name),
                };
                let is_given = |age: usize, it: &super::view::Variable| {
                    it.regex.is_none() && self.views[age].side.is_given(it.name)
                };
                if was.name == is.name || !(is_given(0, was) || is_given(1, is)) {
                    let count = votes.entry(pair).or_default();
                    *count = count.saturating_add(weight);
                }
            }
        }
        let mut votes: Vec<_> = votes.into_iter().collect();
        votes.sort_unstable_by_key(|&(pair, count)| (Reverse(count), pair));
        for ([from, to], _) in votes {
            let [forwards, backwards] = &mut self.counterparts;
            if let (forwards @ None, backwards @ None) = (&mut forwards[from as usize], &mut backwards[to as usize]) {
                (*forwards, *backwards) = (Some(to), Some(from));
            }
        }
    }

    /// What a mention must share with another to be the same. A definition may move to a later mention of its
    /// variable, as it does when the first is removed, but it may not get another regex.
    pub fn mention_key(&self, age: usize, position: usize, mention: usize) -> (u64, bool) {
        let variable = self.views[age].variables_at(position)[mention];
        (self.identity(age, variable), self.views[age].variables[variable as usize].name.starts_with('$'))
    }

    pub fn regexes_agree(&self, positions: [usize; 2], mentions: [usize; 2]) -> bool {
        let [old, new] = [0, 1].map(|age| {
            let (view, position) = (&self.views[age], positions[age]);
            let is_use = view.side.mentions[view.checks[position].mentions.start + mentions[age]].regex.is_none();
            (is_use, view.variables[view.variables_at(position)[mentions[age]] as usize].regex)
        });
        (old.0 && new.0) || old.1 == new.1
    }

    /// Whether the renaming turns the one check into the other, whatever their prefixes.
    pub fn is_unchanged(&self, pair @ [from, to]: [usize; 2]) -> bool {
        let [old, new] = [self.views[0].checks[from], self.views[1].checks[to]];
        old.form() == new.form()
            && (0..old.mentions.len()).all(|at| {
                self.mention_key(0, from, at) == self.mention_key(1, to, at) && self.regexes_agree(pair, [at, at])
            })
    }
}

/// The mentions that stand in the same place in two shapes.
fn mention_pairs(shapes: [&Shape; 2]) -> Vec<[usize; 2]> {
    if std::ptr::eq(shapes[0], shapes[1]) {
        return (0..shapes[0].template.matches(VARIABLE).count()).map(|at| [at, at]).collect();
    }
    let [old, new] = shapes.map(|shape| {
        let mut mentions = 0..;
        shape.words().map(|word| word.starts_with(VARIABLE).then(|| mentions.next()).flatten()).collect::<Vec<_>>()
    });
    let same = stretches(shapes[0].words(), shapes[1].words()).into_iter().filter(|it| it.is_same);
    same.flat_map(|it| it.pairs()).filter_map(|[from, to]| Some([old[from]?, new[to]?])).collect()
}
