//! Edits to RUN lines after which an update shares their identical checks.

use std::collections::{BTreeMap, BTreeSet};

use super::tidier::{Tidier, editable};
use crate::engine::{Position, Tester, add_prefixes};
use crate::error::Result;
use crate::syntax::{OldChecks, Source, with_prefixes};

impl Tidier {
    /// RUN lines that check the same of every function take the prefixes of the first of them.
    pub(super) fn with_equal_runs_merged(&self, _: &mut Tester, text: &[u8]) -> Result<Option<Vec<u8>>> {
        let source = Source::new(text);
        let file = source.parse(self.language);
        let Some(runs) = editable(&file)? else { return Ok(None) };
        let checked = self.checked(text);
        let old = OldChecks::new(&file, self.arrangement, |_| Some(""));
        let hand_written = file.lines.iter().enumerate().filter(|(index, _)| !old.is_generated(*index));
        let hand_written: BTreeSet<&str> = hand_written.filter_map(|(_, line)| line.prefix()).collect();
        let is_free = |run: usize| {
            runs[run].1.iter().all(|it| !hand_written.contains(it.as_str()))
                && checked.iter().any(|(_, it)| !it[run].is_empty())
        };
        let edits = (0..runs.len()).filter(|&run| is_free(run)).filter_map(|run| {
            let first = (0..run).find(|&other| is_free(other) && checked.iter().all(|(_, it)| it[other] == it[run]))?;
            (runs[first].1 != runs[run].1).then(|| (&runs[run].0, runs[first].1.clone()))
        });
        let edits: Vec<_> = edits.collect();
        (!edits.is_empty()).then(|| with_prefixes(&file, &edits)).transpose()
    }

    /// RUN lines that have identical blocks under different prefixes get one more, which they all prefer.
    pub(super) fn with_common_prefixes(&self, tester: &mut Tester, text: &[u8]) -> Result<Option<Vec<u8>>> {
        let source = Source::new(text);
        let file = source.parse(self.language);
        let execution = tester.execution(text)?;
        let Some(runs) = editable(&file)?.filter(|runs| runs.len() == execution.plan.runs.len()) else {
            return Ok(None);
        };
        let has_prefix = |group: &[usize]| {
            runs[group[0]]
                .1
                .iter()
                .any(|prefix| (0..runs.len()).all(|run| runs[run].1.contains(prefix) == group.contains(&run)))
        };
        let mut savings: BTreeMap<Vec<usize>, usize> = BTreeMap::new();
        for (_, blocks) in self.checked(text) {
            for first in
                (0..blocks.len()).filter(|&run| !blocks[run].is_empty() && !blocks[..run].contains(&blocks[run]))
            {
                let group: Vec<usize> = (first..blocks.len()).filter(|&run| blocks[run] == blocks[first]).collect();
                if group.len() > 1 && !has_prefix(&group) {
                    *savings.entry(group).or_default() += blocks[first].len();
                }
            }
        }
        // Groups that nest, widest first, give each run one block; groups that cross might not.
        let mut by_saving: Vec<(Vec<usize>, usize)> = savings.into_iter().collect();
        by_saving.sort_by_key(|(group, lines)| std::cmp::Reverse(lines * (group.len() - 1)));
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for (group, _) in by_saving {
            let common = |other: &Vec<usize>| other.iter().filter(|run| group.contains(run)).count();
            if groups.iter().all(|other| [0, other.len(), group.len()].contains(&common(other))) {
                groups.push(group);
            }
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        let everyone: Vec<usize> = (0..runs.len()).collect();
        let added = (!groups.is_empty())
            .then(|| add_prefixes(text, self.language, &execution.plan, &groups, &everyone, Position::ByWidth));
        Ok(added.transpose()?.map(|(bytes, _)| bytes))
    }
}
