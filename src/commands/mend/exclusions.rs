//! A `-NOT` does not see what a check matches, so text that it excludes must not be written into one.

use std::ops::Range;

use super::align::{Step, Subject};
use super::reword::{Source, Stretch};
use super::write::{Row, rows};
use crate::filecheck::{Compiled, Matcher};

/// Excluded text that an edit would hide.
pub struct Hidden {
    /// Nothing for `--implicit-check-not`.
    pub not: Option<usize>,
    pub check: usize,
    pub at: usize,
}

pub fn first_hidden(subject: &Subject, steps: &[Step]) -> Option<Hidden> {
    let mut edited =
        rows(subject, steps).into_iter().filter(|row| row.step.rewrite.is_some() || !row.gained.is_empty());
    edited.find_map(|row| {
        let check = row.step.check;
        subject.exclusions(check).find_map(|(not, excluded)| {
            // If the chain's lines hold the text anyway, the option only asks that all such lines are listed.
            let lists_them = || subject.matcher.find(excluded, row.found.range.clone(), &row.step.variables).is_some();
            let guards_gap = not.map_or_else(|| !lists_them(), |not| not < check);
            let at = guards_gap.then(|| in_gained_lines(subject, &row, excluded)).flatten();
            Some(Hidden { not, check, at: at.or_else(|| in_new_words(subject, &row, excluded, not.is_none()))? })
        })
    })
}

fn in_gained_lines(subject: &Subject, row: &Row, excluded: &Compiled) -> Option<usize> {
    let find = |line: usize| subject.matcher.find(excluded, subject.matcher.input.span(line), &row.step.variables);
    row.gained.clone().find_map(find).map(|found| found.range.start)
}

/// What is excluded everywhere may change in a check that was for such text before.
fn in_new_words(subject: &Subject, row: &Row, excluded: &Compiled, is_everywhere: bool) -> Option<usize> {
    let (wording, input, variables) =
        (&row.step.rewrite.as_ref()?.wording, &subject.matcher.input, &row.step.variables);
    let Range { start, end } = row.found.range;
    // A check hides such text also if it takes only a part of it.
    let line = input.span(input.line_at(start)).start..input.span(input.line_at(end)).end;
    let held_it = || {
        let old = wording.0.iter().map(|Stretch { range, source }| match source {
            Source::New { replaces } => replaces,
            _ => &input.text()[range.clone()],
        });
        let old = [&input.text()[line.start..start], &old.collect::<String>(), &input.text()[end..line.end]].concat();
        let matcher = Matcher::new(subject.matcher.settings, &old);
        matcher.find(excluded, 0..matcher.input.text().len(), variables).is_some()
    };
    let is_old = |found: &Range<usize>| {
        let within = wording.0.iter().filter(|it| it.range.start < found.end && found.start < it.range.end);
        let (new, kept): (Vec<_>, Vec<_>) = within.partition(|it| it.is_new());
        (new.is_empty() || (is_everywhere && !kept.is_empty() && held_it())).then_some(found.end)
    };
    let within = if is_everywhere { line.clone() } else { start..end };
    subject.matcher.find_apart(excluded, within, variables, is_old).map(|found| found.range.start)
}
