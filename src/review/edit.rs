//! The edits in one test, with like ones gathered.

use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::BlockPair;
use super::comparison::Comparison;
use super::words::{Mark, Marked, WordDiff, Words};
use crate::text::counted;

/// So many checks added or removed in a row are a rewrite.
const STRETCH: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EditKind {
    Removed,
    Changed,
    Moved,
    Added,
}

#[derive(Clone, Debug)]
pub struct Place {
    /// From 1. A removed check has its number in the old text.
    pub line: usize,
    /// Where that is among the lines of the new text.
    pub order: usize,
    pub function: String,
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub kind: EditKind,
    /// The same for like edits, in any test.
    pub likeness: String,
    /// The check at the first of `places`.
    pub example: Marked,
    /// Said of an edit that concerns more than the one check.
    pub remark: Option<String>,
    pub places: Vec<Place>,
    /// It is only ever part of a longer stretch that was added or removed, so it says little by itself.
    pub is_incidental: bool,
}

#[derive(Default)]
pub struct Edits {
    pub list: Vec<Edit>,
    /// Checks in which only the names of variables differ, by the index of their new line.
    pub renamed: FxHashSet<usize>,
    by_likeness: FxHashMap<(EditKind, String), usize>,
    /// RUN lines that share a prefix see the same edits.
    seen: FxHashSet<(EditKind, [Option<usize>; 2], bool)>,
}

/// Adds the edits of one block.
struct Collector<'c, 'a> {
    edits: &'c mut Edits,
    comparison: &'c Comparison<'a>,
    function: &'a str,
    /// The index of the latest new line.
    order: usize,
    has_changed: bool,
    is_in_stretch: bool,
}

impl Edits {
    /// Returns whether each block has changed in more than names, and whether it has changed at all.
    pub fn add(&mut self, comparison: &Comparison) -> Vec<(bool, bool)> {
        let blocks = comparison.blocks.iter().zip(&comparison.pairs).map(|(block, pairs)| {
            let function = block.blocks[1].or(block.blocks[0]).map_or("", |it| it.name);
            let order = block.blocks[1].map_or(usize::MAX, |it| comparison.views[1].checks[it.positions.start].index);
            let mut collector =
                Collector { edits: self, comparison, function, order, has_changed: false, is_in_stretch: false };
            let is_renamed = collector.block(block, pairs);
            (collector.has_changed, collector.has_changed || is_renamed)
        });
        blocks.collect()
    }
}

impl Collector<'_, '_> {
    /// Returns whether any variable has another name.
    fn block(&mut self, block: &BlockPair, pairs: &[[usize; 2]]) -> bool {
        let (comparison, [old, new]) = (self.comparison, self.comparison.views);
        let [from, to] = block.blocks.map(|block| block.map_or(0..0, |it| it.positions.clone()));
        if to.is_empty() || old.checks.is_empty() {
            let (age, kind, range) =
                if to.is_empty() { (0, EditKind::Removed, from) } else { (1, EditKind::Added, to) };
            // A RUN line that gains its first checks, or loses its last, is one edit.
            let is_all = comparison.views[1 - age].checks.is_empty();
            let others = if is_all { comparison.views[age].checks.len() } else { range.len() } - 1;
            let extent = if is_all { "all that its RUN line has" } else { "its whole block" };
            self.has_changed = true;
            if !is_all || range.start == 0 {
                let remark = (others > 0).then(|| format!("and {}: {extent}", counted(others, "more check")));
                self.whole(kind, age, range.start, remark);
            }
            return false;
        } else if block.has_moved {
            self.whole(EditKind::Moved, 1, to.start, Some("with its whole block".into()));
        }

        let is_paired = |age: usize, position: usize| pairs.binary_search_by_key(&position, |pair| pair[age]).is_ok();
        let key = |age: usize, position: usize| {
            let variables = comparison.views[age].variables_at(position).iter();
            (comparison.views[age].checks[position].shape, variables.map(|&it| comparison.identity(age, it)).collect())
        };
        let mut gone: FxHashMap<(usize, Vec<u64>), Vec<usize>> = FxHashMap::default();
        from.clone().rev().filter(|&at| !is_paired(0, at)).for_each(|at| gone.entry(key(0, at)).or_default().push(at));
        let moves: FxHashMap<usize, usize> = (to.clone().filter(|&at| !is_paired(1, at)))
            .filter_map(|at| {
                Some((at, gone.get_mut(&key(1, at))?.pop_if(|from| comparison.is_unchanged([*from, at]))?))
            })
            .collect();
        let moved: FxHashSet<usize> = moves.values().copied().collect();

        let (mut next, mut is_renamed, mut prefixes) = ([from.start, to.start], false, None);
        for &pair in pairs.iter().chain([&[from.end, to.end]]) {
            self.is_in_stretch = pair[0] - next[0] + pair[1] - next[1] >= STRETCH;
            let is_alone = pair == [next[0] + 1, next[1]];
            (next[0]..pair[0]).filter(|at| !moved.contains(at)).for_each(|at| self.removed(at, is_alone));
            for at in next[1]..pair[1] {
                self.whole(if moves.contains_key(&at) { EditKind::Moved } else { EditKind::Added }, 1, at, None);
            }
            self.is_in_stretch = false;
            if pair[1] == to.end {
                break;
            }
            next = pair.map(|at| at + 1);
            let checks = [old.checks[pair[0]], new.checks[pair[1]]];
            self.order = checks[1].index;
            let both = checks.map(|check| check.prefix);
            if prefixes.replace(both) != Some(both) && both[0] != both[1] {
                self.other_prefix(pair);
            }
            let names =
                |age: usize| comparison.views[age].side.mentions[checks[age].mentions.clone()].iter().map(|it| it.name);
            if !comparison.is_unchanged(pair) {
                self.changed(pair);
            } else if names(0).ne(names(1)) {
                is_renamed = true;
                self.edits.renamed.insert(checks[1].index);
            }
        }
        is_renamed
    }

    fn whole(&mut self, kind: EditKind, age: usize, position: usize, remark: Option<String>) {
        let positions = [0, 1].map(|it| (it == age).then_some(position));
        if self.is_news(kind, positions, remark.is_some()) {
            let words = Words::of(self.comparison, age, position);
            let likeness = match (&remark, kind) {
                (Some(_), EditKind::Moved) => "block".into(),
                (Some(_), _) => format!("block {}", self.function),
                (None, EditKind::Moved) => {
                    self.comparison.shape(age, position).study().opcode.clone().unwrap_or_default()
                }
                (None, _) => words.likeness(),
            };
            let mark = [(EditKind::Removed, Mark::Removed), (EditKind::Added, Mark::Added)]
                .into_iter()
                .find(|it| it.0 == kind);
            self.record(kind, likeness, (age, position), remark, || {
                vec![(mark.map_or(Mark::Same, |it| it.1), words.spelled())]
            });
        }
    }

    /// A check that goes on its own is more likely to be lost coverage than one in a stretch that was rewritten.
    fn removed(&mut self, position: usize, is_alone: bool) {
        if self.is_news(EditKind::Removed, [Some(position), None], false) {
            let (comparison, [old, new]) = (self.comparison, self.comparison.views);
            let is_orphaned = |&variable: &u32| {
                let counterpart = comparison.counterparts[0][variable as usize];
                old.variables[variable as usize].regex.is_some()
                    && counterpart.is_some_and(|it| new.variables[it as usize].regex.is_none())
            };
            let remark =
                old.variables_at(position).iter().any(is_orphaned).then(|| "its variable is still used".into());
            let words = Words::of(comparison, 0, position);
            let likeness = format!("{is_alone}{}{}", remark.is_some(), words.likeness());
            self.record(EditKind::Removed, likeness, (0, position), remark, || vec![(Mark::Removed, words.spelled())]);
        }
    }

    fn changed(&mut self, pair: [usize; 2]) {
        if self.is_news(EditKind::Changed, pair.map(Some), false) {
            let diff = WordDiff::new(self.comparison, pair);
            self.record(EditKind::Changed, diff.likeness(), (1, pair[1]), None, || diff.marked());
        }
    }

    fn other_prefix(&mut self, pair: [usize; 2]) {
        if self.is_news(EditKind::Changed, pair.map(Some), true) {
            let [old, new] = [0, 1].map(|age| self.comparison.views[age].checks[pair[age]].prefix);
            let rest = Words::of(self.comparison, 1, pair[1]).spelled().split_off(new.len());
            let example = || vec![(Mark::Removed, old.into()), (Mark::Added, new.into()), (Mark::Same, rest)];
            let remark = Some("another prefix from here on".into());
            self.record(EditKind::Changed, format!("prefix {old} {new}"), (1, pair[1]), remark, example);
        }
    }

    fn is_news(&mut self, kind: EditKind, positions: [Option<usize>; 2], is_of_block: bool) -> bool {
        self.has_changed = true;
        let lines = [0, 1].map(|age| positions[age].map(|at| self.comparison.views[age].checks[at].index));
        self.order = lines[1].unwrap_or(self.order);
        self.edits.seen.insert((kind, lines, is_of_block))
    }

    fn record(
        &mut self,
        kind: EditKind,
        likeness: String,
        (age, position): (usize, usize),
        remark: Option<String>,
        example: impl FnOnce() -> Marked,
    ) {
        let Edits { list, by_likeness, .. } = self.edits;
        let at = *by_likeness.entry((kind, likeness)).or_insert_with_key(|(_, likeness)| {
            list.push(Edit {
                kind,
                likeness: likeness.clone(),
                example: example(),
                remark,
                places: Vec::new(),
                is_incidental: true,
            });
            list.len() - 1
        });
        let line = self.comparison.views[age].checks[position].index + 1;
        list[at].is_incidental &= self.is_in_stretch;
        list[at].places.push(Place { line, order: self.order, function: self.function.to_owned() });
    }
}
