//! The difference between two sequences, be they lines, words or blocks.

use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

/// A range in the old sequence, and one in the new.
pub type Ranges = [Range<usize>; 2];

/// The two sequences in step. Stretches that are the same take turns with those that are not.
pub struct Stretch {
    pub is_same: bool,
    pub ranges: Ranges,
}

pub fn stretches<T: Eq + Hash + Default>(old: impl Iterator<Item = T>, new: impl Iterator<Item = T>) -> Vec<Stretch> {
    /// Beyond this many items, the very shortest difference may take too long to find.
    const FEW: usize = 1000;
    let mut input = InternedInput::default();
    input.reserve(old.size_hint().0 as u32, new.size_hint().0 as u32);
    input.update_before(old);
    input.update_after(new);
    let ends = [input.before.len(), input.after.len()];
    let mut diff =
        Diff::compute(if ends[0] + ends[1] < FEW { Algorithm::MyersMinimal } else { Algorithm::Myers }, &input);
    diff.postprocess_no_heuristic(&input);
    let hunks = diff.hunks().map(|hunk| [hunk.before, hunk.after].map(|it| it.start as usize..it.end as usize));
    let (mut stretches, mut done) = (Vec::new(), [0, 0]);
    for [old, new] in hunks.chain([ends.map(|end| end..end)]) {
        stretches.push(Stretch { is_same: true, ranges: [done[0]..old.start, done[1]..new.start] });
        done = [old.end, new.end];
        stretches.push(Stretch { is_same: false, ranges: [old, new] });
    }
    stretches.retain(|it| !it.ranges.iter().all(Range::is_empty));
    stretches
}

impl Stretch {
    /// The first old item with the first new one, and so on.
    pub fn pairs(&self) -> impl Iterator<Item = [usize; 2]> + use<> {
        let [old, new] = self.ranges.clone();
        old.zip(new).map(Into::into)
    }
}
