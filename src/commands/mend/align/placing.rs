//! Puts a check at a match: after the cursor as FileCheck would, or somewhere else in the order of the checks.

use std::ops::Range;

use super::costs::{self, Cost};
use super::options::Turn;
use super::reading::{Reading, Step, add_hash};
use super::subject::is_chained;
use crate::filecheck::{Directive, Match};

/// How many lines a check may move back, and how many a line of a chain may move either way.
const FURTHEST_MOVE: usize = 300;
const FURTHEST_MOVE_IN_CHAIN: usize = 16;
const MOST_AHEAD: usize = 12;

impl Turn<'_> {
    /// `step` has a match.
    pub fn place(&mut self, reading: &Reading, step: Step, cost: Cost) {
        let (Directive::Count(count), Some(first)) = (self.check.directive, &step.found) else {
            return self.advance(reading, step, cost);
        };
        // The lines that match in a row, and as many as the check asks for.
        let (mut ends, mut in_a_row) = (vec![first.range.end], 1);
        while let Some(found) = self.find(reading, step.compiled(self.subject), ends[ends.len() - 1]..self.end) {
            let is_next = self.input.line_at(found.range.start) <= self.input.line_at(ends[ends.len() - 1]) + 1;
            in_a_row += usize::from(is_next && in_a_row == ends.len());
            if found.range.is_empty() || ends.len() >= in_a_row.max(count as usize) {
                break;
            }
            ends.push(found.range.end);
        }
        let most = ends.len().min(count as usize);
        let counts = (most.saturating_sub(8).max(1)..=most).chain([in_a_row.min(ends.len())]);
        let is_locked = self.subject.locked[self.index];
        for new in counts.filter(|&new| new == count as usize || !is_locked) {
            let found = Match { range: first.range.start..ends[new - 1], ..first.clone() };
            let new_count = Some(new as u32).filter(|&new| new != count);
            let step = Step { found: Some(found), new_count, ..step.clone() };
            self.advance(reading, step, cost + costs::recounting(count, new as u32));
        }
    }

    fn advance(&mut self, reading: &Reading, step: Step, cost: Cost) {
        let Some(range) = step.found.as_ref().map(|found| found.range.clone()) else { return };
        let mut just_moved = reading.steps.iter().take_while(|it| it.is_moved).filter_map(|it| it.found.as_ref());
        if just_moved.any(|moved| (reading.cursor..range.start).contains(&moved.range.start)) {
            // It has moved past nothing.
            return;
        }
        let line = self.input.line_at(range.start);
        let passed = self.unpinned(reading, line);
        let is_chained = self.is_chained(reading);
        let gap = if is_chained { costs::filling(passed.len()) } else { costs::skipping(passed.len()) };
        // A line that itself needs a large edit shows no more than a new one does.
        let replaced =
            if cost > costs::SMALL_EDIT { reading.just_removed } else { passed.len().min(reading.just_removed) }
                as Cost;
        let mut next = reading.after(self.subject, step, cost + gap + replaced * costs::UNPROVEN);
        next.just_removed = 0;
        if is_chained {
            passed.for_each(|line| add_hash(&mut next.digests.pinned_lines, line));
        } else if self.check.directive != Directive::Same || next.chain_start.is_none() {
            next.chain_start = Some(line);
        }
        if let Some(group) = &mut next.group {
            if !self.subject.matcher.settings.lets_dags_overlap {
                group.taken.insert_mut(range.start, range.end);
            }
            add_hash(&mut group.digest, &range);
        }
        next.cursor = next.cursor.max(range.end);
        next.floor = next.floor.min(next.cursor);
        next.ahead.retain(|it| it.start >= range.end);
        self.next.push(next);
    }

    /// The lines between the cursor and `line`, less one for each that a moved check pins.
    fn unpinned(&self, reading: &Reading, line: usize) -> Range<usize> {
        let start =
            self.input.line_at(reading.cursor) + usize::from(reading.cursor > 0 || reading.chain_start.is_some());
        let pinned = reading.ahead.iter().filter(|it| self.input.line_at(it.start) < line).count();
        (start + pinned).min(line)..line
    }

    /// `later` is the check's first match beyond the cursor.
    pub fn try_moves(&mut self, reading: &Reading, later: Option<Match>) {
        let (checks, index) = (self.subject.checks, self.index);
        let mut beside = checks[index.saturating_sub(1)..checks.len().min(index + 2)].iter();
        if !matches!(self.check.directive, Directive::Plain | Directive::Next)
            || beside.any(|it| it.directive == Directive::Not)
            || self.subject.follower(index) == Some(Directive::Same)
        {
            return;
        }
        let is_in_chain = is_chained(self.check.directive) || self.subject.chain_goes_on(index);
        // The less a pattern says, the sooner it matches some other line.
        let (line, reach) = (
            self.input.line_at(reading.cursor),
            if is_in_chain {
                FURTHEST_MOVE_IN_CHAIN
            } else {
                FURTHEST_MOVE.min(self.check.pattern.spelling().len().pow(2) / 6)
            },
        );
        let is_near = |found: &Match| {
            (is_in_chain && !self.is_chained(reading)) || self.input.line_at(found.range.start) <= line + reach + 2
        };
        let later = later.filter(|found| is_near(found) && reading.ahead.len() < MOST_AHEAD);
        // A line of a chain stays in it.
        let chain_start = reading.chain_start.filter(|_| self.is_chained(reading));
        let first_line = line.saturating_sub(reach).max(chain_start.map_or(0, |start| start.saturating_sub(1)));
        let earlier = self.free_match_before(reading, self.input.span(first_line).start.max(reading.floor));

        for found in [later, earlier.filter(|_| chain_start.is_some() || !is_in_chain)].into_iter().flatten() {
            let (range, target) = (found.range.clone(), self.input.line_at(found.range.start));
            let previous = reading.steps.first().filter(|step| step.is_moved).and_then(|step| step.found.as_ref());
            let follows =
                previous.is_some_and(|it| (1..=2).contains(&target.wrapping_sub(self.input.line_at(it.range.start))));
            let mut cost = if follows { costs::FURTHER_MOVE } else { costs::moving(target.abs_diff(line)) };
            if range.start < reading.cursor && chain_start.is_some_and(|start| start < target) {
                cost -= costs::filling(1).min(cost);
            }
            let mut next = reading.after(self.subject, Step { is_moved: true, ..self.step(Some(found)) }, cost);
            next.chain_start = chain_start.map(|start| start.min(target));
            next.ahead.extend(Some(range).filter(|range| range.start >= reading.cursor));
            self.next.push(next);
        }
    }

    /// The last match before the cursor on a line that no check pins.
    fn free_match_before(&self, reading: &Reading, mut start: usize) -> Option<Match> {
        let (mut matches, matcher) = (Vec::new(), self.subject.matcher);
        while let Some(found) = matcher.find(self.check, start..reading.cursor, &reading.variables) {
            start = self.input.span(self.input.line_at(found.range.end)).end + 1;
            matches.push(found);
        }
        let is_pinned = |found: &Match| {
            let line = self.input.span(self.input.line_at(found.range.start));
            let mut pinned = reading.steps.iter().take(2 * FURTHEST_MOVE).filter_map(|step| step.found.as_ref());
            pinned.any(|it| it.range.start <= line.end && line.start <= it.range.end)
        };
        matches.into_iter().rfind(|found| !is_pinned(found))
    }

    /// Where a chain ends, it reaches to its lines that moved ahead, and proves no more losses.
    pub fn close_chain(&self, reading: &mut Reading) {
        reading.cost += std::mem::take(&mut reading.just_removed) as Cost * costs::UNPROVEN;
        let in_chain =
            reading.steps.iter().take_while(|step| step.check == self.index || self.subject.chain_goes_on(step.check));
        let moved = in_chain.take(2 * FURTHEST_MOVE_IN_CHAIN).filter(|step| step.is_moved);
        let last = moved.filter_map(|step| step.found.as_ref()).map(|found| found.range.end).max();
        if let Some(end) = last.filter(|&end| end > reading.cursor) {
            reading.cost += costs::filling(self.unpinned(reading, self.input.line_at(end)).len());
            reading.cursor = end;
            reading.ahead.retain(|it| it.start >= end);
        }
    }
}
