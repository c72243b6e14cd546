//! A failing test with the outputs of its RUN lines, and what those that share a check make of it.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::write::Draft;
use crate::filecheck::{Check, Compiled, Directive, Matcher, Settings};
use crate::mending::{Evidence, Reason, Refusal};
use crate::syntax::Language;

/// A RUN line that gives FileCheck the test's own checks.
pub struct Run<'a> {
    pub line: usize,
    pub part: Part,
    pub settings: Settings,
    pub output: &'a str,
    pub standing: Standing,
}

/// The lines of a test that a FileCheck is given.
pub struct Part {
    pub numbers: Range<usize>,
    /// How much less their numbers are in the file that FileCheck reads.
    pub lines_before: usize,
}

impl Part {
    pub const WHOLE: Self = Self { numbers: 0..usize::MAX, lines_before: 0 };
}

/// FileCheck's verdict on a run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Passes,
    Fails,
    /// The RUN line cannot be run here.
    Unknown,
}

pub struct Breakage<'a> {
    pub text: &'a str,
    pub file_name: &'a str,
    pub language: Language,
    pub runs: Vec<Run<'a>>,
    /// The numbers of the lines that `utc update` writes.
    pub generated: FxHashSet<usize>,
    pub allows_drops: bool,
    /// From other tests.
    pub evidence: &'a Evidence,
}

pub struct Runs<'a> {
    pub test: &'a Breakage<'a>,
    pub matchers: Vec<Matcher<'a>>,
}

impl<'a> Runs<'a> {
    pub fn new(test: &'a Breakage<'a>) -> Self {
        Self { test, matchers: test.runs.iter().map(|run| Matcher::new(&run.settings, run.output)).collect() }
    }

    /// Each with the index of its line.
    pub fn checks<'d>(&self, run: usize, draft: &'d Draft) -> (Vec<(usize, Check<'d>)>, Vec<Compiled>) {
        let matcher = &self.matchers[run];
        let part = &self.test.runs[run].part;
        let lines = draft.lines.iter().enumerate().filter(|(_, line)| part.numbers.contains(&line.origin));
        let checks: Vec<_> =
            lines.filter_map(|(index, line)| Some((index, matcher.settings.check_in(&line.text)?))).collect();
        let compiled = checks
            .iter()
            .map(|(index, check)| matcher.compile(check, draft.lines[*index].origin - part.lines_before))
            .collect();
        (checks, compiled)
    }

    /// Whether the `other` run reads the checks that `run` has under this prefix.
    pub fn shares(&self, run: usize, other: usize, prefix: &str) -> bool {
        let [own, theirs] = [run, other].map(|it| &self.test.runs[it].part.numbers);
        own.start < theirs.end
            && theirs.start < own.end
            && self.test.runs[other].settings.prefixes.iter().any(|it| it == prefix)
    }

    /// With what the other run has for the check in the line with this index.
    pub fn disagreement(&self, other: usize, draft: &Draft, index: usize) -> Reason {
        if self.test.runs[other].standing == Standing::Unknown {
            return Reason::SharedWithUnverified { other_run: self.test.runs[other].line };
        }
        let (matcher, (checks, compiled)) = (&self.matchers[other], self.checks(other, draft));
        let passed = matcher.trace(&compiled).unwrap_or_default();
        let found =
            checks.iter().zip(&passed).find(|((place, _), _)| *place == index).map(|(_, it)| it.found.range.start);
        let line = found.map(|at| matcher.input.line(matcher.input.line_at(at)).trim().into());
        Reason::Disagreement { other_run: self.test.runs[other].line, other_line: line }
    }

    /// A shared check that another run changed or removed, though it still holds for this one.
    pub fn needless_change(&self, run: usize, draft: &Draft) -> Option<Box<Refusal>> {
        let (matcher, (checks, compiled)) = (&self.matchers[run], self.checks(run, draft));
        let passed = matcher.trace(&compiled).ok()?;
        let rows = || checks.iter().zip(&passed).filter(|((_, check), _)| check.directive != Directive::Not);
        let part = &self.test.runs[run].part;
        let origin = |index: usize| draft.lines[index].origin;
        let changed = rows().filter_map(|((index, check), passed)| {
            let old = matcher.settings.check_in(draft.old(origin(*index)))?;
            let line = matcher.input.span(matcher.input.line_at(passed.found.range.start));
            let mut new = check.pattern.spelling().chars();
            let has_only_grown = old.pattern.spelling().chars().all(|letter| new.any(|it| it == letter));
            (!draft.lines[*index].is_new && !has_only_grown).then_some((origin(*index), line, passed))
        });
        let removed = draft.removed().iter().filter(|it| part.numbers.contains(it)).filter_map(|&number| {
            let previous = rows().rfind(|((index, _), _)| origin(*index) < number).map(|(_, it)| it);
            let next = rows().find(|((index, _), _)| origin(*index) > number).map(|(_, it)| it);
            let end = next.map_or(matcher.input.text().len(), |it| it.found.range.start);
            Some((number, previous.map_or(0, |it| it.found.range.end)..end, next.or(previous)?))
        });
        changed.chain(removed).find_map(|(number, within, passed)| {
            let old = matcher.settings.check_in(draft.old(number))?;
            let other =
                (0..self.test.runs.len()).find(|&other| other != run && self.shares(run, other, &old.prefix))?;
            let found = matcher.find(&matcher.compile(&old, number - part.lines_before), within, &passed.variables)?;
            let reason = Reason::Disagreement { other_run: self.test.runs[other].line, other_line: None };
            Some(self.refusal(run, number, reason, &[matcher.input.line_at(found.range.start)]))
        })
    }

    pub fn refusal(&self, run: usize, line: usize, reason: Reason, output: &[usize]) -> Box<Refusal> {
        let input = &self.matchers[run].input;
        let output =
            output.iter().filter(|&&it| it < input.line_count()).map(|&it| (it + 1, input.line(it).trim().into()));
        Box::new(Refusal { reason, run: self.test.runs[run].line, line, output: output.collect() })
    }
}
