//! Pairs off equal lines of two texts, in order: the unchanged lines of a diff.

use rustc_hash::FxHashMap;

/// The longest chain of pairs `(left, right)` with equal keys.
///
/// Keys that occur once on each side are always candidates. Others join, rarest first, while the candidates stay
/// within twice the number of lines. That bounds the work, and which pairs upstream picks depends on it.
pub fn matching_lines(left: &[u64], right: &[u64]) -> Vec<(usize, usize)> {
    #[derive(Default)]
    struct Group {
        left: usize,
        right: Vec<usize>,
        is_candidate: bool,
    }
    let mut groups: Vec<Group> = Vec::new();
    let mut group_of: FxHashMap<u64, usize> = FxHashMap::default();
    for &key in left {
        let index = *group_of.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(index + 1), Group::default);
        groups[index].left += 1;
    }
    for (line, key) in right.iter().enumerate() {
        group_of.get(key).into_iter().for_each(|&index| groups[index].right.push(line));
    }
    let mut rarest_first: Vec<&mut Group> = groups.iter_mut().collect();
    rarest_first.sort_by_key(|group| group.left * group.right.len());
    let mut pairs = 0;
    for group in rarest_first {
        pairs += group.left * group.right.len();
        group.is_candidate = pairs <= 2 * (left.len() + right.len());
    }

    let candidates = left.iter().enumerate().flat_map(|(line, key)| {
        let group = &groups[group_of[key]];
        let others = if group.is_candidate { &group.right[..] } else { &[] };
        others.iter().rev().map(move |&other| (line, other))
    });
    longest_rising_chain(candidates)
}

/// Patience sorting. The pairs come by rising `left`, and within one `left` by falling `right`.
fn longest_rising_chain(pairs: impl Iterator<Item = (usize, usize)>) -> Vec<(usize, usize)> {
    let mut links: Vec<((usize, usize), Option<usize>)> = Vec::new();
    let mut ends: Vec<usize> = Vec::new();
    for pair in pairs {
        let length = ends.partition_point(|&end| links[end].0.1 < pair.1);
        links.push((pair, length.checked_sub(1).map(|shorter| ends[shorter])));
        ends.resize(ends.len().max(length + 1), 0);
        ends[length] = links.len() - 1;
    }
    let mut chain: Vec<_> =
        std::iter::successors(ends.last().copied(), |&at| links[at].1).map(|at| links[at].0).collect();
    chain.reverse();
    chain
}

#[cfg(test)]
mod tests {
    use super::matching_lines;

    #[test]
    fn moved_lines_do_not_cross() {
        assert_eq!(matching_lines(&[1, 2, 3, 2, 4], &[4, 1, 2, 2, 5]), [(0, 1), (1, 2), (3, 3)]);
        assert_eq!(matching_lines(&[7; 9], &[7; 9]), []);
    }
}
