//! Follows a list of checks through the input, as FileCheck's directives ask.

use std::collections::BTreeMap;
use std::ops::Range;

use super::check::Directive;
use super::matcher::{Compiled, Match, Matcher};
use super::variables::Variables;

/// What became of a check that passed.
#[derive(Clone)]
pub struct Passed {
    /// For a `-COUNT` the range spans all its matches; for a `-NOT` it is the stretch that is guarded.
    pub found: Match,
    /// As they were before the check.
    pub variables: Variables,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failed {
    pub check: usize,
    /// Where a `-NOT` matched, or where the search for another check began.
    pub at: usize,
}

impl Matcher<'_> {
    /// One entry for each check, or the first failure. `--implicit-check-not` is left out.
    pub fn trace(&self, checks: &[Compiled]) -> Result<Vec<Passed>, Failed> {
        let (mut variables, end) = (Variables::defined_by(&self.settings.definitions), self.input.text().len());
        let (mut passed, mut start) = (Vec::with_capacity(checks.len()), 0);
        for block in checks.split_inclusive(|check| check.directive == Directive::Label) {
            let (first, last) = (passed.len(), &block[block.len() - 1]);
            let block_end = match last.directive {
                Directive::Label => self.find(last, start..end, &variables).map(|found| found.range.end),
                _ => Some(end),
            };
            let block_end = block_end.ok_or(Failed { check: first + block.len() - 1, at: start })?;
            if first > 0 && self.settings.forgets_variables_at_labels {
                variables.forget_locals();
            }
            let traced = self.trace_block(block, start..block_end, &mut variables);
            passed.extend(traced.map_err(|failed| Failed { check: first + failed.check, ..failed })?);
            start = block_end;
        }
        Ok(passed)
    }

    /// The first check that fails under each label. Unlike FileCheck, it goes on after a label that is not found.
    /// With each comes whether a variable that it uses has no value.
    pub fn failures(&self, checks: &[Compiled]) -> Vec<(usize, bool)> {
        let (mut variables, end) = (Variables::defined_by(&self.settings.definitions), self.input.text().len());
        let (mut failures, mut first, mut start, mut is_astray) = (Vec::new(), 0, 0, false);
        for block in checks.split_inclusive(|check| check.directive == Directive::Label) {
            let (label, body) = block.split_last().filter(|it| it.0.directive == Directive::Label).unzip();
            let found = label.and_then(|label| self.find(label, start..end, &variables));
            let body = body.filter(|_| found.is_none()).unwrap_or(block);
            if first > 0 && self.settings.forgets_variables_at_labels {
                variables.forget_locals();
            }
            let within = start..found.as_ref().map_or(end, |it| it.range.end);
            if !is_astray && let Err(Failed { check, .. }) = self.trace_block(body, within, &mut variables) {
                let lacks_variable =
                    body[check].parts.iter().any(|part| body[check].resolve(part, &variables).is_none());
                failures.push((first + check, lacks_variable));
            }
            (first, is_astray) = (first + block.len(), body.len() < block.len());
            failures.extend(is_astray.then(|| (first - 1, false)));
            start = found.map_or(start, |it| it.range.end);
        }
        failures
    }

    /// For checks that no label divides.
    pub fn trace_block(
        &self,
        checks: &[Compiled],
        within: Range<usize>,
        variables: &mut Variables,
    ) -> Result<Vec<Passed>, Failed> {
        let (mut passed, mut cursor) = (Vec::<Passed>::with_capacity(checks.len()), within.start);
        let mut guards = 0..0;
        for group in checks.chunk_by(|one, next| one.directive == Directive::Dag && next.directive == Directive::Dag) {
            let first = passed.len();
            if group[0].directive == Directive::Not {
                let found = Match { range: cursor..cursor, bounds: Vec::new() };
                passed.push(Passed { found, variables: variables.clone() });
                guards.end += 1;
                continue;
            }
            let mut taken = BTreeMap::new();
            for check in group {
                let (failed, before) = (Failed { check: passed.len(), at: cursor }, variables.clone());
                let overlap = |range: &Range<usize>| {
                    let (_, &end) = taken.range(..range.end).next_back()?;
                    (end > range.start && !self.settings.lets_dags_overlap).then_some(end)
                };
                let found = self.find_apart(check, cursor..within.end, variables, overlap).ok_or(failed)?;
                let found = self.complete(check, found, cursor..within.end, variables).ok_or(failed)?;
                taken.insert(found.range.start, found.range.end);
                passed.push(Passed { found, variables: before });
            }
            let start = taken.keys().next().map_or(cursor, |&start| start);
            self.guard(checks, guards, cursor..start, variables, &mut passed)?;
            cursor = passed[first..].iter().map(|it| it.found.range.end).max().unwrap_or(cursor);
            guards = passed.len()..passed.len();
        }
        self.guard(checks, guards, cursor..within.end, variables, &mut passed)?;
        Ok(passed)
    }

    /// The first match for which `overlap` names no place to go on from.
    pub fn find_apart(
        &self,
        check: &Compiled,
        mut within: Range<usize>,
        variables: &Variables,
        overlap: impl Fn(&Range<usize>) -> Option<usize>,
    ) -> Option<Match> {
        loop {
            let found = self.find(check, within.clone(), variables)?;
            let Some(end) = overlap(&found.range) else { return Some(found) };
            within.start = end.max(within.start + 1);
        }
    }

    /// Binds the first match, finds a `-COUNT`'s other ones, and sees that the line is the right one.
    fn complete(
        &self,
        check: &Compiled,
        mut found: Match,
        within: Range<usize>,
        variables: &mut Variables,
    ) -> Option<Match> {
        self.bind(check, &found, variables);
        let lines_on = || self.input.line_at(found.range.start) - self.input.line_at(within.start);
        match check.directive {
            Directive::Next | Directive::Empty if lines_on() != 1 => return None,
            Directive::Same if lines_on() != 0 => return None,
            Directive::Count(count) => {
                for _ in 1..count {
                    let next = self.find(check, found.range.end..within.end, variables)?;
                    self.bind(check, &next, variables);
                    found.range.end = next.range.end;
                }
            }
            _ => {}
        }
        Some(found)
    }

    fn guard(
        &self,
        checks: &[Compiled],
        guards: Range<usize>,
        stretch: Range<usize>,
        variables: &Variables,
        passed: &mut [Passed],
    ) -> Result<(), Failed> {
        for check in guards {
            if let Some(found) = self.find(&checks[check], stretch.clone(), variables) {
                return Err(Failed { check, at: found.range.start });
            }
            passed[check].found.range = stretch.clone();
        }
        Ok(())
    }
}
