//! The reasons not to take an alignment, though it would make the test pass.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::align::{Alignment, DeadEnd, Step, Subject, is_chained};
use super::exclusions::{Hidden, first_hidden};
use super::functions::first_stray;
use super::reword::is_in_word;
use crate::filecheck::{Directive, Variables};
use crate::mending::Reason;

/// A check that keeps this much of itself on a line, in percent, may have changed into that line and not be gone.
const MAY_HAVE_CHANGED: i32 = 35;

pub struct Doubt {
    pub reason: Reason,
    pub check: usize,
    /// The lines of output to show beside it.
    pub lines: Vec<usize>,
}

/// Beside the line within the range that is most like the check, or else the first.
pub fn beside_nearest(
    subject: &Subject,
    reason: Reason,
    check: usize,
    within: Range<usize>,
    variables: &Variables,
) -> Doubt {
    let input = &subject.matcher.input;
    let lines = input.line_at(within.start)..input.line_at(within.end) + 1;
    let nearest = subject.nearest(check, lines.clone(), variables, |_| true).map(|(line, _)| line);
    let next =
        || lines.clone().find(|&line| input.span(line).start >= within.start && !input.line(line).trim().is_empty());
    Doubt { reason, check, lines: nearest.or_else(next).into_iter().collect() }
}

pub fn at_dead_end(subject: &Subject, DeadEnd { check, within, variables }: DeadEnd) -> Doubt {
    let (matcher, end) = (subject.matcher, within.end);
    let reason = match subject.heading(check) {
        _ if subject.locked[check] => Reason::Generated,
        _ if matcher.find(&subject.checks[check], 0..end, &variables).is_some() => {
            return beside_nearest(subject, Reason::LabelOutOfOrder, check, 0..end, &variables);
        }
        Some(heading) if !matcher.input.text().contains(&heading.name) => Reason::Vanished(heading.name),
        _ => Reason::LabelGone,
    };
    beside_nearest(subject, reason, check, within, &variables)
}

pub fn first(subject: &Subject, alignment: &Alignment, allows_drops: bool) -> Option<Doubt> {
    let (input, steps) = (&subject.matcher.input, &alignment.steps[..]);
    let line_of = |step: &Step| Some(input.line_at(step.found.as_ref()?.range.start));
    let pinned: FxHashSet<usize> = steps.iter().filter_map(line_of).collect();
    let removed = (0..steps.len()).filter(|&index| steps[index].found.is_none());
    let mut removals: Vec<Doubt> = removed.filter_map(|index| of_removal(subject, steps, index, &pinned)).collect();
    removals.retain(|doubt| doubt.reason != Reason::Gone || !allows_drops || pinned.is_empty());
    if pinned.is_empty() {
        removals.iter_mut().filter(|it| it.reason == Reason::Gone).for_each(|it| it.reason = Reason::NothingLeft);
    }
    let tie = alignment.ties.first().map(|tie| {
        let mut lines: Vec<usize> = tie.iter().filter_map(line_of).collect();
        lines.sort_unstable();
        Doubt { reason: Reason::TwoReadings, check: tie[0].check, lines }
    });
    let stray = first_stray(subject, steps).map(|(check, line)| Doubt {
        reason: Reason::OtherFunction,
        check,
        lines: vec![line],
    });
    let ruled_out = steps.iter().find(|step| step.rewrite.as_ref().is_some_and(|it| it.is_ruled_out));
    let ruled_out =
        ruled_out.map(|it| Doubt { reason: Reason::RuledOut, check: it.check, lines: Vec::from_iter(line_of(it)) });
    // `--allow-drops` is no advice while another doubt stands.
    let doubts = removals.into_iter().chain(of_exclusion(subject, steps)).chain(stray).chain(ruled_out).chain(tie);
    doubts.min_by_key(|doubt| (!matches!(doubt.reason, Reason::Vanished(_)), doubt.reason == Reason::Gone))
}

fn of_removal(subject: &Subject, steps: &[Step], index: usize, pinned: &FxHashSet<usize>) -> Option<Doubt> {
    let (input, Step { check, variables, .. }) = (&subject.matcher.input, &steps[index]);
    let is_dag = |step: &Step| subject.checks[step.check].directive == Directive::Dag;
    let stays = |step: &&Step| step.found.is_some() && !step.is_moved && !(is_dag(step) && is_dag(&steps[index]));
    let (previous, next) = (steps[..index].iter().rfind(stays), steps[index..].iter().find(stays));
    let start = previous.and_then(|it| it.found.as_ref()).map_or(0, |found| found.range.end);
    let end = next.and_then(|it| it.found.as_ref()).map_or(input.text().len(), |found| found.range.start).max(start);
    let is_free = |line: usize| !pinned.contains(&line) && !input.line(line).trim().is_empty();
    let mut lines = input.line_at(start)..input.line_at(end) + 1;

    if let Some(heading) = subject.heading(*check) {
        let reason =
            if input.text().contains(&heading.name) { Reason::LabelGone } else { Reason::Vanished(heading.name) };
        return Some(beside_nearest(subject, reason, *check, start..end, variables));
    }
    let is_in_chain = |last: usize| {
        (*check + 1..=last).all(|it| {
            !matches!(
                subject.checks[it].directive,
                Directive::Plain | Directive::Dag | Directive::Label | Directive::Count(_)
            )
        })
    };
    if is_chained(subject.checks[*check].directive)
        && (next.is_some_and(|it| is_chained(subject.checks[it.check].directive) && is_in_chain(it.check))
            || !lines.clone().any(is_free))
    {
        return None;
    }
    if let Some(line) = free_match_in_block(subject, steps, index, is_free) {
        return Some(Doubt { reason: Reason::Elsewhere, check: *check, lines: vec![line] });
    }
    Some(match subject.nearest(*check, lines.clone(), variables, is_free) {
        Some((line, kept)) if kept >= MAY_HAVE_CHANGED => {
            Doubt { reason: Reason::ChangedOrGone, check: *check, lines: vec![line] }
        }
        nearest => {
            let line = nearest
                .map(|it| it.0)
                .or_else(|| lines.find(|&line| input.span(line).start >= start && !input.line(line).trim().is_empty()));
            Doubt { reason: Reason::Gone, check: *check, lines: line.into_iter().collect() }
        }
    })
}

/// A line between the same labels that holds the words of the removed check, and that no check pins.
fn free_match_in_block(
    subject: &Subject,
    steps: &[Step],
    index: usize,
    is_free: impl Fn(usize) -> bool,
) -> Option<usize> {
    let (input, step) = (&subject.matcher.input, &steps[index]);
    let label = |it: &Step| {
        it.found.as_ref().filter(|_| subject.checks[it.check].directive == Directive::Label).map(|it| it.range.clone())
    };
    let start = steps[..index].iter().rev().find_map(label).map_or(0, |it| it.end);
    let end = steps[index..].iter().find_map(label).map_or(input.text().len(), |it| it.start);
    let is_edge = |at: Option<usize>| {
        at.and_then(|at| input.compared().get(at)).is_none_or(|&byte| !is_in_word(byte) && byte != b'.')
    };
    let is_unfit = |it: &Range<usize>| {
        !is_free(input.line_at(it.start)) || !is_edge(it.start.checked_sub(1)) || !is_edge(Some(it.end))
    };
    let found = subject
        .matcher
        .find_apart(&subject.checks[step.check], start..end, &step.variables, |it| is_unfit(it).then_some(it.end));
    found.map(|found| input.line_at(found.range.start))
}

fn of_exclusion(subject: &Subject, steps: &[Step]) -> Option<Doubt> {
    let Hidden { not, check, at } = first_hidden(subject, steps)?;
    let reason = if not.is_some() { Reason::Excluded } else { Reason::ExcludedEverywhere };
    Some(Doubt { reason, check: not.unwrap_or(check), lines: vec![subject.matcher.input.line_at(at)] })
}
