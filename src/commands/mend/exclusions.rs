//! A `-NOT` does not see what a check matches, so text that it excludes must not be written into one.

use std::ops::Range;

use super::align::{Step, Subject};
use super::write::{Row, rows};
use crate::filecheck::{Compiled, Directive, Pattern};

/// Excluded text that an edit would hide.
pub struct Hidden {
    /// Nothing for `--implicit-check-not`.
    pub not: Option<usize>,
    pub check: usize,
    pub at: usize,
}

pub fn first_hidden(subject: &Subject, steps: &[Step]) -> Option<Hidden> {
    let compile = |pattern: &String| subject.matcher.compile_pattern(Directive::Not, Pattern::new(pattern.clone()), 0);
    let everywhere: Vec<Compiled> = subject.matcher.settings.excluded.iter().map(compile).collect();
    let is_not = |check: &usize| subject.checks[*check].directive == Directive::Not;
    let mut edited =
        rows(subject, steps).into_iter().filter(|row| row.step.rewrite.is_some() || !row.gained.is_empty());
    edited.find_map(|row| {
        let check = row.step.check;
        let beside = (0..check).rev().take_while(is_not).chain((check + 1..subject.checks.len()).take_while(is_not));
        let mut guards =
            beside.map(|not| (Some(not), &subject.checks[not])).chain(everywhere.iter().map(|it| (None, it)));
        guards.find_map(|(not, excluded)| {
            // If the chain's lines hold the text anyway, the option only asks that all such lines are listed.
            let lists_them = || subject.matcher.find(excluded, row.found.range.clone(), &row.step.variables).is_some();
            let guards_gap = not.map_or_else(|| !lists_them(), |not| not < check);
            let at = guards_gap.then(|| in_gained_lines(subject, &row, excluded)).flatten();
            Some(Hidden { not, check, at: at.or_else(|| in_new_words(subject, &row, excluded, not.is_some()))? })
        })
    })
}

fn in_gained_lines(subject: &Subject, row: &Row, excluded: &Compiled) -> Option<usize> {
    let find = |line: usize| subject.matcher.find(excluded, subject.matcher.input.span(line), &row.step.variables);
    row.gained.clone().find_map(find).map(|found| found.range.start)
}

/// Under `--implicit-check-not`, a check that keeps some of the text was for such a line before.
fn in_new_words(subject: &Subject, row: &Row, excluded: &Compiled, counts_parts: bool) -> Option<usize> {
    let wording = &row.step.rewrite.as_ref()?.wording;
    let is_old = |found: &Range<usize>| {
        let within = wording.0.iter().filter(|it| it.range.start < found.end && found.start < it.range.end);
        let (new, kept): (Vec<_>, Vec<_>) = within.partition(|it| it.is_new());
        (new.is_empty() || (!counts_parts && !kept.is_empty())).then_some(found.end)
    };
    let found = subject.matcher.find_apart(excluded, row.found.range.clone(), &row.step.variables, is_old);
    found.map(|found| found.range.start)
}
