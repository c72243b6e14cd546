//! One way to read an output as the checks so far, and the edits that it takes.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::rc::Rc;

use rpds::{List, RedBlackTreeMap};
use rustc_hash::FxBuildHasher;

use super::costs::Cost;
use super::subject::Subject;
use crate::commands::mend::reword::Rewrite;
use crate::filecheck::{Compiled, Match, Variables};

/// What speaks for the line of an edited check.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Support {
    /// Only a `-NEXT` or a `-SAME` can vouch for the line.
    #[default]
    None,
    /// It is the line if the checks around it leave no other.
    Place,
    /// The pattern's first words are kept, and no other line near by has them.
    Key,
    /// The edit is small, or certain elsewhere.
    Words,
}

/// What becomes of one check.
#[derive(Clone, Default)]
pub struct Step {
    pub check: usize,
    /// Nothing if the check is removed. For a `-COUNT` the range spans all its matches.
    pub found: Option<Match>,
    pub rewrite: Option<Rc<Rewrite>>,
    pub support: Support,
    pub new_count: Option<u32>,
    pub is_moved: bool,
    /// Its text goes on over further lines, up to the end of the match.
    pub is_split: bool,
    /// The earlier lines that it matches too, each of which gets a copy of it.
    pub copies: usize,
    /// As they were before the check.
    pub variables: Variables,
}

#[derive(Clone, Default)]
pub struct Reading {
    pub cost: Cost,
    /// The end of the last match.
    pub cursor: usize,
    pub variables: Variables,
    /// The latest first.
    pub steps: List<Step>,
    /// The steps of a reading that came to the same place as cheaply, by other edits.
    pub rival: Option<List<Step>>,
    /// The first line of the current chain, unless the check that pinned it is gone or the checks have not begun.
    pub chain_start: Option<usize>,
    /// No check moves to before this, since a `-NOT` or a label stands there.
    pub floor: usize,
    /// The matches of checks that moved to beyond the cursor.
    pub ahead: Vec<Range<usize>>,
    /// How many lines the chain has lost since its last match.
    pub just_removed: usize,
    pub group: Option<Group>,
    pub digests: Digests,
}

/// A run of `-DAG` checks.
#[derive(Clone, Default)]
pub struct Group {
    pub start: usize,
    /// The start and the end of each match.
    pub taken: RedBlackTreeMap<usize, usize>,
    pub digest: u64,
}

/// Sums of hashes, by which two readings are compared at once.
#[derive(Clone, Copy, Default)]
pub struct Digests {
    /// The variables that later checks use.
    pub values: u64,
    pub patterns: u64,
    pub pinned_lines: u64,
}

pub fn add_hash(sum: &mut u64, value: impl Hash) {
    // Squared, since the sum of two such hashes is nearly the hash of the sum.
    let hash = FxBuildHasher.hash_one(value);
    *sum = sum.wrapping_add(hash.wrapping_mul(hash | 1).rotate_left(29));
}

impl Step {
    pub fn compiled<'a>(&'a self, subject: &'a Subject) -> &'a Compiled {
        self.rewrite.as_ref().map_or(&subject.checks[self.check], |rewrite| &rewrite.check)
    }

    pub fn is_edit(&self) -> bool {
        self.found.is_none() || self.rewrite.is_some() || self.new_count.is_some() || self.is_moved || self.copies > 0
    }
}

impl Reading {
    /// Readings with the same key fare alike from here on.
    pub fn key(&self) -> u64 {
        let group = self.group.as_ref().map(|group| (group.start, group.digest));
        FxBuildHasher.hash_one((
            self.cursor,
            self.digests.values,
            self.chain_start.is_some(),
            &self.ahead,
            group,
            self.just_removed,
        ))
    }

    /// Two ways to write checks for the same lines are no reason to ask the author.
    pub fn differs_from(&self, other: &Self) -> bool {
        self.digests.patterns != other.digests.patterns && self.digests.pinned_lines != other.digests.pinned_lines
    }

    /// The end of a match, of this group or of a moved check, that the range overlaps.
    pub fn overlap(&self, range: &Range<usize>) -> Option<usize> {
        let in_group = self.group.as_ref().and_then(|group| group.taken.range(..range.end).next_back());
        let others = in_group.map(|(&start, &end)| start..end).into_iter().chain(self.ahead.iter().cloned());
        others.filter(|other| other.start < range.end && range.start < other.end).map(|other| other.end).next()
    }

    /// With the step taken and its variables bound. The cursor is the caller's to move.
    pub fn after(&self, subject: &Subject, mut step: Step, cost: Cost) -> Self {
        let mut next = Self { cost: self.cost + cost, ..self.clone() };
        if let Some(found) = &step.found {
            let check = step.compiled(subject);
            subject.matcher.bind(check, found, &mut next.variables);
            add_hash(&mut next.digests.patterns, (&check.pattern, step.new_count, step.copies));
            add_hash(&mut next.digests.pinned_lines, subject.matcher.input.line_at(found.range.start));
        }
        for mention in &subject.mentions[step.check] {
            for (is_live, variables) in
                [(mention.is_live_before, &self.variables), (mention.is_live_after, &next.variables)]
            {
                if is_live {
                    next.digests.values ^= FxBuildHasher.hash_one((&mention.name, variables.get(&mention.name)));
                }
            }
        }
        step.variables = self.variables.clone();
        next.steps.push_front_mut(step);
        next
    }
}
