//! Comments such as `expected-error @+1`, which aim at another line and must go on hitting it.

use std::ops::RangeInclusive;

use super::file::TestFile;
use super::layout::{Entry, Layout};
use crate::text::regex;

/// The lines from each such comment to its target, in either direction.
pub(super) fn aims(file: &TestFile) -> Vec<RangeInclusive<usize>> {
    let mut aims = Vec::new();
    for index in crate::text::lines_holding(file.text(), &["@+", "@-", "@above", "@below"]).into_iter().map(|it| it.0) {
        let pattern = regex!(r"-(?:error|warning|note|remark)(?:-re)? *@(above|below|[-+][0-9]+)");
        let is_target = |other: &usize| !file.lines[*other].text.contains("expected-");
        let targets = pattern.captures_iter(file.lines[index].text).filter_map(|found| match &found[1] {
            "above" => (0..index).rfind(is_target),
            "below" => (index + 1..file.lines.len()).find(is_target),
            offset => index.checked_add_signed(offset.parse().ok()?).filter(|&it| it < file.lines.len()),
        });
        aims.extend(targets.map(|target| index.min(target)..=index.max(target)));
    }
    aims
}

/// The nearest line, at or above this one, above which lines may be added.
pub(super) fn clear_of(aims: &[RangeInclusive<usize>], mut line: usize) -> usize {
    while let Some(aim) = aims.iter().find(|aim| *aim.start() < line && line <= *aim.end()) {
        line = *aim.start();
    }
    line
}

impl Layout<'_> {
    /// An empty comment takes the place of each check that goes from between a comment and its target.
    pub fn keep_aims(&mut self) {
        let (aims, marker) = (aims(self.file), self.file.own_marker());
        for entry in self.entries.iter_mut().filter(|_| !aims.is_empty()) {
            if matches!(entry, Entry::Dropped(index, _) if aims.iter().any(|aim| aim.contains(index))) {
                *entry = Entry::text(marker);
            }
        }
    }
}
