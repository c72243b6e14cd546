//! The ways in which a reading can go on over one more check.

use std::ops::Range;

use super::costs::{self, Cost};
use super::heading::Heading;
use super::reading::{Reading, Step};
use super::subject::{Subject, is_chained};
use crate::filecheck::{Compiled, Directive, Input, Match};

const MOST_COPIES: usize = 3;

/// One check's turn.
pub struct Turn<'a> {
    pub subject: &'a Subject<'a>,
    pub index: usize,
    pub check: &'a Compiled,
    pub input: &'a Input,
    /// The end of the block.
    pub end: usize,
    pub next: Vec<Reading>,
    pub heading: Option<Heading>,
    /// The least cost of the readings that it starts from.
    pub least_cost: Cost,
}

impl<'a> Turn<'a> {
    pub fn new(subject: &'a Subject<'a>, index: usize, end: usize, least_cost: Cost) -> Self {
        let (check, input, heading) = (&subject.checks[index], &subject.matcher.input, subject.heading(index));
        Self { subject, index, check, input, end, next: Vec::new(), heading, least_cost }
    }

    pub fn step(&self, found: Option<Match>) -> Step {
        Step { check: self.index, found, ..Step::default() }
    }

    /// Whether the check must match on the next line.
    pub fn is_chained(&self, reading: &Reading) -> bool {
        is_chained(self.check.directive) && reading.chain_start.is_some()
    }

    /// Where the check may match, if a chain gains lines as needed.
    fn scope(&self, reading: &Reading) -> Range<usize> {
        let line_end = self.input.span(self.input.line_at(reading.cursor)).end.min(self.end);
        match (self.check.directive, &reading.group) {
            (Directive::Dag, Some(group)) => group.start..self.end,
            (Directive::Same, _) if reading.chain_start.is_some() => reading.cursor..line_end,
            (Directive::Next, _) if self.is_chained(reading) => (line_end + 1).min(self.end)..self.end,
            _ => reading.cursor..self.end,
        }
    }

    pub fn find(&self, reading: &Reading, check: &Compiled, within: Range<usize>) -> Option<Match> {
        self.subject.matcher.find_apart(check, within, &reading.variables, |range| reading.overlap(range))
    }

    pub fn extend(&mut self, reading: &Reading) {
        let (scope, line) = (self.scope(reading), self.input.line_at(reading.cursor));
        let exact = self.find(reading, self.check, scope.clone());
        if let Some(found) = &exact {
            self.place(reading, self.step(Some(found.clone())), 0);
        }
        if self.subject.locked[self.index] {
            return;
        }
        self.try_other_side_of_break(reading, exact.is_some());
        match &exact {
            Some(found) => self.try_narrower_captures(reading, found, scope.start),
            None => self.try_broken_line(reading, scope.clone()),
        }
        let exact_line = exact.as_ref().map(|found| self.input.line_at(found.range.start));
        let is_misleading = exact.as_ref().is_some_and(|found| self.try_later_matches(reading, found));
        if exact_line.is_some_and(|it| it <= line + 1) && !is_misleading {
            return;
        }
        let last = exact_line.filter(|_| !is_misleading).unwrap_or(self.input.line_at(self.end) + 1);
        let is_obvious = self.try_rewrites(reading, scope, last);
        if self.check.directive != Directive::Label {
            self.try_moves(reading, exact);
        }
        if self.check.directive != Directive::Label && !is_obvious {
            self.try_removal(reading);
        }
    }

    /// A check that now matches too early gets a copy for each such line. Tells whether its follower fails there.
    fn try_later_matches(&mut self, reading: &Reading, first: &Match) -> bool {
        let subject = self.subject;
        let follower =
            subject.checks.get(self.index + 1).filter(|it| matches!(it.directive, Directive::Next | Directive::Same));
        let is_misleading = follower.is_some_and(|follower| {
            let mut variables = reading.variables.clone();
            subject.matcher.bind(self.check, first, &mut variables);
            let line = self.input.line_at(first.range.end) + usize::from(follower.directive == Directive::Next);
            let end = self.input.span(line.min(self.input.line_count() - 1)).end.min(self.end);
            subject.matcher.find(follower, first.range.end..end, &variables).is_none()
        });
        let captures = subject.mentions[self.index].iter().any(|it| it.is_live_after && !it.is_live_before);
        if self.check.directive != Directive::Plain || !(is_misleading || captures) {
            return false;
        }
        let mut end = first.range.end;
        for copies in 1..=MOST_COPIES {
            let Some(found) = self.find(reading, self.check, end..self.end) else { break };
            end = found.range.end;
            self.place(reading, Step { copies, ..self.step(Some(found)) }, costs::copying(copies));
        }
        is_misleading
    }

    fn try_removal(&mut self, reading: &Reading) {
        let leaves_same = self.subject.follower(self.index) == Some(Directive::Same);
        let is_within_chain = self.is_chained(reading) && !leaves_same;
        let cost = if is_within_chain { costs::REMOVAL_WITHIN_CHAIN } else { costs::REMOVAL };
        let mut next = reading.after(self.subject, self.step(None), cost);
        next.just_removed += usize::from(is_within_chain);
        if self.check.directive != Directive::Same && !is_within_chain {
            next.chain_start = None;
        }
        self.next.push(next);
    }
}
