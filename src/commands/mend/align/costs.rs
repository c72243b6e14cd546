//! What each kind of edit costs. The cheapest reading of an output is taken for the one that the author would choose.

use crate::commands::mend::reword::{Resemblance, Rewrite};
use crate::mending::Evidence;

pub type Cost = i32;

/// Readings that are closer than this fit equally well.
pub const TIE: Cost = 3;
/// About a word in a line of four.
pub const SMALL_EDIT: Cost = 150;
/// For a `-NEXT` that becomes a `-SAME`, or the reverse.
pub const LINE_BREAK: Cost = 130;
pub const REMOVAL: Cost = 330;
/// The chain's other lines show that this one is gone.
pub const REMOVAL_WITHIN_CHAIN: Cost = 140;
/// More, for such a line that the chain does not show to be gone: it was the last, or a new line takes its place.
pub const UNPROVEN: Cost = 160;
/// For a check that moves along with the one before.
pub const FURTHER_MOVE: Cost = 40;

fn doublings(count: usize) -> Cost {
    (count + 1).ilog2() as Cost
}

/// A rewrite that `is_keyed` keeps a start which no other line near by has.
pub fn rewriting(rewrite: &Rewrite, is_keyed: bool, evidence: &Evidence) -> Cost {
    let Resemblance { kept, lost, loses_first_word, .. } = rewrite.resemblance;
    let lost = if is_keyed { lost.min(kept / 2) } else { lost };
    // Words more often change than come or go.
    let surplus = rewrite.growth.clamp(0, kept + lost) * 3 / 10;
    let deficit = (-rewrite.growth).clamp(0, lost) / 2;
    let size = 200 * (lost + surplus) / (kept + lost + surplus).max(1)
        + (lost / 3).min(30)
        + deficit.min(25)
        + 2 * doublings(rewrite.growth.unsigned_abs() as usize)
        + 5 * rewrite.changes.len().min(6) as Cost
        + 10 * Cost::from(loses_first_word)
        + 30 * Cost::from(rewrite.only_loses)
        + 25 * rewrite.lost_variables;
    if is_known(rewrite, evidence) { 70 + size / 3 } else { 85 + size }
}

pub fn is_known(rewrite: &Rewrite, evidence: &Evidence) -> bool {
    rewrite.changes.iter().all(|change| evidence.contains(change))
}

/// Of lines that no check pins. It only tips the scales towards checks that stay together.
pub fn skipping(lines: usize) -> Cost {
    3 * doublings(lines)
}

/// Of new lines in a chain.
pub fn filling(lines: usize) -> Cost {
    if lines == 0 { 0 } else { 75 + 25 * lines.min(8) as Cost + 6 * lines.saturating_sub(8).min(10_000) as Cost }
}

pub fn moving(lines: usize) -> Cost {
    110 + 10 * doublings(lines)
}

/// Of copies of a check, for earlier lines that it matches too.
pub fn copying(copies: usize) -> Cost {
    if copies == 0 { 0 } else { 120 + 60 * copies as Cost }
}

pub fn recounting(old: u32, new: u32) -> Cost {
    if old == new { 0 } else { 90 + 10 * old.abs_diff(new).min(10_000) as Cost }
}
