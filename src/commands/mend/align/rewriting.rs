//! The lines that a check might be edited for.

use std::ops::Range;
use std::rc::Rc;

use super::costs::{self, Cost};
use super::options::Turn;
use super::reading::{Reading, Step, Support};
use super::subject::{Fitted, Fitting};
use super::support::{A_WORD, is_fragment, is_keyed, support};
use crate::commands::mend::reword::Rewriter;
use crate::filecheck::{Directive, Match};

/// A changed line of a chain is looked for among this many lines.
const CHAIN_REACH: usize = 40;
/// Shares of a pattern, in percent: for the line that a `-NEXT` stands for anyway, and for one with its function's name.
const LEAST_IN_CHAIN: i32 = 15;
const LEAST_OF_HEADING: i32 = 40;
/// A reading that costs this much more than the best is only followed to the likeliest lines.
const OUTSIDER: i32 = 150;

impl Turn<'_> {
    /// A `[[NAME:.*]]` takes in a new word beside it without failing, and it is a later use that fails.
    pub fn try_narrower_captures(&mut self, reading: &Reading, found: &Match, start: usize) {
        let is_used =
            |name: &str| self.subject.mentions[self.index].iter().any(|it| it.is_live_after && *it.name == *name);
        let mut parts = self.check.parts.iter().zip(found.bounds.windows(2));
        if !parts.any(|(part, it)| {
            part.defines.as_deref().is_some_and(is_used) && self.input.compared()[it[0]..it[1]].contains(&b' ')
        }) {
            return;
        }
        let line = self.input.span(self.input.line_at(found.range.start));
        let span = line.start.max(start)..line.end.min(self.end);
        let rewriter = Rewriter { captures_one_word: true, ..self.subject.rewriter(self.index, &reading.variables) };
        if let Some(rewrite) = rewriter.rewrite(span.clone()).filter(|rewrite| rewrite.resemblance.lost == 0)
            && let Some(found) = self.find(reading, &rewrite.check, span)
        {
            let cost = costs::rewriting(&rewrite, false, self.subject.evidence);
            self.place(
                reading,
                Step { rewrite: Some(rewrite.into()), support: Support::Words, ..self.step(Some(found)) },
                cost,
            );
        }
    }

    /// On the lines of `scope` that come before line `last`. Tells whether the next line needs only a small edit, and is
    /// not the next check's.
    pub fn try_rewrites(&mut self, reading: &Reading, scope: Range<usize>, last: usize) -> bool {
        let (subject, input, is_chained) = (self.subject, self.input, self.is_chained(reading));
        let (lookalikes, is_same) = (subject.lookalikes(), self.check.directive == Directive::Same);
        let first = input.line_at(scope.start);
        let last = last.min(input.line_at(scope.end) + 1).min(if is_chained { first + CHAIN_REACH } else { last });
        // What stands before the next label on its line is no line of this block.
        let span = |line: usize| {
            let Range { start, end } = input.span(line);
            start.max(scope.start)..if end > scope.end { start.max(scope.start) } else { end }
        };
        let is_free = |line: usize| !span(line).is_empty() && reading.overlap(&span(line)).is_none();
        let is_fresh = |line: usize| is_same || span(line).start == input.span(line).start;

        let rewriter = subject.rewriter(self.index, &reading.variables);
        let query = lookalikes.query(&rewriter.atoms, self.heading.as_ref().map(|it| &it.spelling));
        let most = if reading.cost > self.least_cost + OUTSIDER { 2 } else { 5 };
        let mut lines = lookalikes.among(&query, first..last, most, |line| is_free(line) && is_fresh(line));
        let next = input.line_at(reading.cursor) + usize::from(!is_same && reading.cursor > 0);
        let is_likely = |line: usize, least| {
            (first..last).contains(&line) && is_free(line) && lookalikes.likeness(&query, line) >= least
        };
        lines.extend(
            Some(next).filter(|&next| is_likely(next, 5) && !lines.contains(&next) && !lookalikes.quotes_a_check(next)),
        );
        // Several checks may be meant for one long line.
        lines.extend(Some(first).filter(|&first| !is_fresh(first) && is_likely(first, 50)));

        lines.sort_by_key(|&line| line != next);
        let mut to_beat = None;
        for line in lines {
            let likeness = lookalikes.likeness(&query, line);
            if to_beat.is_none_or(|least| likeness >= least) {
                let start = if is_chained { span(line).start } else { scope.start };
                let cost = self.try_rewrite(&rewriter, reading, span(line), start, line == next);
                let fits_better = |follower: usize| {
                    let query = lookalikes.query(&subject.rewriter(follower, &reading.variables).atoms, None);
                    lookalikes.likeness(&query, line) > likeness
                };
                let mut followers = (self.index + 1..subject.checks.len()).take(3);
                if line == next && cost.is_some_and(|it| it <= costs::SMALL_EDIT) && !followers.any(fits_better) {
                    to_beat = Some(likeness);
                }
            }
        }
        to_beat.is_some()
    }

    /// The cost of the edit for the line in `span`, if it is taken up. FileCheck would search from `start`.
    fn try_rewrite(
        &mut self,
        rewriter: &Rewriter,
        reading: &Reading,
        span: Range<usize>,
        start: usize,
        is_next: bool,
    ) -> Option<Cost> {
        let (subject, is_chained) = (self.subject, self.is_chained(reading));
        let (rewrite, is_keyed) = self.rewrite(rewriter, reading, span.clone())?;
        let (share, kept) = (rewrite.resemblance.share(), rewrite.resemblance.kept);
        let is_in_place = is_next && (is_chained || self.check.directive == Directive::Same);
        let support = match support(subject, self.index, &rewrite, self.input.line_at(span.start), is_keyed) {
            _ if self.heading.is_some() && share >= LEAST_OF_HEADING => Support::Words,
            _ if is_in_place && share >= LEAST_IN_CHAIN && kept >= A_WORD && !is_fragment(&rewrite) => Support::Words,
            Support::Place if is_chained => Support::Words,
            Support::Place if subject.is_out_of_place(self.index) => return None,
            Support::None => return None,
            support => support,
        };
        let found = self.find(reading, &rewrite.check, start..span.end)?;
        let cost = costs::rewriting(&rewrite, is_keyed, subject.evidence);
        self.place(reading, Step { rewrite: Some(rewrite), support, ..self.step(Some(found)) }, cost);
        Some(cost)
    }

    /// It is worked out once, for all readings and all rounds.
    fn rewrite(&self, rewriter: &Rewriter, reading: &Reading, span: Range<usize>) -> Option<Fitted> {
        let used = self.subject.mentions[self.index].iter().filter(|it| it.is_live_before);
        let fitting = Fitting {
            line: self.check.line,
            pattern: self.check.pattern.clone(),
            values: used.map(|it| reading.variables.get(&it.name).cloned()).collect(),
            start: span.start,
        };
        let work_out = || {
            let rewrite = rewriter.rewrite(span.clone())?;
            let (pattern, names) = (rewrite.check.pattern.spelling(), &self.subject.code.names);
            let keeps_name = self.heading.as_ref().is_none_or(|heading| heading.survives_in(pattern, names));
            let is_keyed =
                is_keyed(self.subject, self.index, &rewrite, self.input.line_at(span.start), &reading.variables);
            keeps_name.then(|| (Rc::new(rewrite), is_keyed))
        };
        self.subject.output.rewrites.borrow_mut().entry(fitting).or_insert_with(work_out).clone()
    }
}
