//! Finds each old block among the new ones.

use rustc_hash::FxHashSet;

use super::sequence::stretches;
use super::view::{Block, View};

pub struct BlockPair<'a> {
    /// One is missing for a block that appeared or vanished.
    pub blocks: [Option<&'a Block<'a>>; 2],
    pub has_moved: bool,
}

/// Blocks go by name. Those left over are paired where they stand in the same place and look alike, as they do when
/// a function's mangled name changes.
pub fn pair_blocks<'a>([old, new]: &'a [View<'a>; 2]) -> Vec<BlockPair<'a>> {
    let names = |view: &'a View<'a>| view.blocks.iter().map(|block| block.name);
    let (same, other): (Vec<_>, Vec<_>) = stretches(names(old), names(new)).into_iter().partition(|it| it.is_same);
    let mut origins: Vec<Option<(usize, bool)>> = vec![None; new.blocks.len()];
    same.iter().flat_map(|it| it.pairs()).for_each(|[from, to]| origins[to] = Some((from, false)));

    let mut left: rustc_hash::FxHashMap<&str, Vec<usize>> = Default::default();
    for from in other.iter().flat_map(|it| it.ranges[0].clone()).rev() {
        left.entry(old.blocks[from].name).or_default().push(from);
    }
    for to in other.iter().flat_map(|it| it.ranges[1].clone()) {
        origins[to] = left.get_mut(new.blocks[to].name).and_then(Vec::pop).map(|from| (from, true));
    }
    let mut left: FxHashSet<usize> = left.into_values().flatten().collect();
    for [from, to] in other.into_iter().map(|it| it.ranges) {
        let from: Vec<usize> = from.filter(|from| left.contains(from)).collect();
        let to: Vec<usize> = to.filter(|&to| origins[to].is_none()).collect();
        let are_as_many = from.len() == to.len();
        for (from, to) in from.into_iter().zip(to) {
            if are_as_many && look_alike([(old, &old.blocks[from]), (new, &new.blocks[to])]) {
                origins[to] = left.take(&from).map(|from| (from, false));
            }
        }
    }

    let kept = new.blocks.iter().zip(origins).map(|(block, origin)| BlockPair {
        blocks: [origin.map(|(from, _)| &old.blocks[from]), Some(block)],
        has_moved: origin.is_some_and(|(_, has_moved)| has_moved),
    });
    let vanished = old.blocks.iter().enumerate().filter(|(from, _)| left.contains(from));
    kept.chain(vanished.map(|(_, block)| BlockPair { blocks: [Some(block), None], has_moved: false })).collect()
}

fn look_alike(blocks: [(&View, &Block); 2]) -> bool {
    let [old, new] = blocks.map(|(view, block)| {
        view.checks[block.positions.clone()].iter().skip(1).map(|check| check.shape).collect::<FxHashSet<_>>()
    });
    2 * old.intersection(&new).count() >= old.len().max(new.len())
}
