//! Pairs the old checks of a block with the new ones that they most resemble, in order.

use super::sequence::{Ranges, stretches};

/// What is compared of a check.
#[derive(Clone, Copy)]
pub struct Looks {
    pub shape: usize,
    pub is_label: bool,
    pub fingerprint: u128,
    /// A hash, or 0 for a check on no instruction.
    pub opcode: u64,
    /// Hashes of what is known about its variables, the weaker evidence first. They tell checks of one shape apart.
    pub variables: [u64; 2],
}

/// Weighing every old check against every new one is quadratic, so longer stretches are cut up first.
const MAX_COMPARISONS: usize = 10_000;

pub fn align(old: &[Looks], new: &[Looks]) -> Vec<[usize; 2]> {
    let mut pairs = Vec::new();
    cut([old, new], [0..old.len(), 0..new.len()], 0, &mut pairs);
    pairs
}

/// Cuts at checks that are the same in everything, then at those of the same shape, and then in the middle.
fn cut(looks: [&[Looks]; 2], [old, new]: Ranges, depth: usize, pairs: &mut Vec<[usize; 2]>) {
    let parts = [&looks[0][old.clone()], &looks[1][new.clone()]];
    if old.len() * new.len() <= MAX_COMPARISONS {
        pairs.extend(best_pairs(parts).into_iter().map(|[from, to]| [old.start + from, new.start + to]));
    } else if depth < 2 {
        let [from, to] = parts.map(|it| it.iter().map(|it| (it.shape, if depth == 0 { it.variables[1] } else { 0 })));
        let mut start = [old.start, new.start];
        // A short run of equal checks is likely to be chance.
        for run in stretches(from, to).into_iter().filter(|it| it.is_same && it.ranges[0].len() > 2) {
            let [from, to] = [old.start + run.ranges[0].start, new.start + run.ranges[1].start];
            cut(looks, [start[0]..from, start[1]..to], depth + 1, pairs);
            pairs.extend((0..run.ranges[0].len()).map(|step| [from + step, to + step]));
            start = [from, to].map(|at| at + run.ranges[0].len());
        }
        cut(looks, [start[0]..old.end, start[1]..new.end], depth + 1, pairs);
    } else {
        let [from, to] = [&old, &new].map(|range| range.start + range.len() / 2);
        cut(looks, [old.start..from, new.start..to], depth, pairs);
        cut(looks, [from..old.end, to..new.end], depth, pairs);
    }
}

/// 0 for checks that are better shown as one removed and one added.
fn resemblance(old: &Looks, new: &Looks) -> u32 {
    let evidence =
        2 * u32::from(old.variables[0] == new.variables[0]) + 6 * u32::from(old.variables[1] == new.variables[1]);
    if old.is_label || new.is_label {
        return 20 * u32::from(old.is_label == new.is_label);
    } else if old.shape == new.shape {
        return 12 + evidence;
    }
    let (common, all) =
        ((old.fingerprint & new.fingerprint).count_ones(), (old.fingerprint | new.fingerprint).count_ones());
    match (old.opcode == new.opcode, old.opcode == 0) {
        (true, false) if 3 * common >= all => 4 + 6 * common / all + evidence,
        (true, true) if 3 * common >= all || all <= 4 => 1 + 8 * common / all.max(1) + evidence,
        (false, _) if 2 * common >= all && (evidence > 0 || 3 * common >= 2 * all) => 1 + evidence,
        _ => 0,
    }
}

/// The pairs with the greatest resemblance in all.
fn best_pairs([old, new]: [&[Looks]; 2]) -> Vec<[usize; 2]> {
    let width = new.len() + 1;
    // What the checks from these two on can reach.
    let mut best = vec![0; (old.len() + 1) * width];
    for (from, looks) in old.iter().enumerate().rev() {
        let (row, below) = best[from * width..].split_at_mut(width);
        for (to, other) in new.iter().enumerate().rev() {
            row[to] = (below[to + 1] + resemblance(looks, other)).max(below[to]).max(row[to + 1]);
        }
    }
    let (mut pairs, mut from, mut to) = (Vec::new(), 0, 0);
    while from < old.len() && to < new.len() {
        let (at, gain) = (from * width + to, resemblance(&old[from], &new[to]));
        if gain > 0 && best[at] == best[at + width + 1] + gain {
            pairs.push([from, to]);
            (from, to) = (from + 1, to + 1);
        } else if best[at] == best[at + width] {
            from += 1;
        } else {
            to += 1;
        }
    }
    pairs
}
