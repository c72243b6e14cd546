//! Aligns all the checks of a RUN line with its output: the labels first, then each stretch between them that fails.
//!
//! It is a beam search. Every reading that is kept gets each way to go on over the next check, and the cheapest of
//! those are kept. So a check that matches in the wrong place is found out by what that costs the later ones.

use std::collections::hash_map::Entry;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::costs;
use super::options::Turn;
use super::reading::{Group, Reading, Step};
use super::subject::{Subject, is_chained};
use super::support::unsupported;
use crate::filecheck::{Directive, Variables};

/// A reading that has run ahead in the output is cheap now, and may pay later. So the best are kept under each of these
/// prices for the lines that a check usually takes. At no price, it is those that lag behind which pay in advance.
const PRICES_OF_HASTE: [i64; 3] = [0, 40, 160];
const KEPT_AT_EACH_PRICE: usize = 6;
/// After this many alignments, no edit may rest on its place alone.
const ROUNDS: usize = 3;
const MARGIN: i64 = 520;

#[derive(Default)]
pub struct Alignment {
    /// One for each check but the `-NOT`s, in order.
    pub steps: Vec<Step>,
    /// A check, as it is in `steps` and as it could be just as well.
    pub ties: Vec<[Step; 2]>,
}

/// No reading gets past this check, which is a label or locked.
pub struct DeadEnd {
    pub check: usize,
    pub within: Range<usize>,
    pub variables: Variables,
}

pub fn align(subject: &Subject) -> Result<Alignment, DeadEnd> {
    for round in 1.. {
        let alignment = align_once(subject)?;
        let unsupported = unsupported(subject, &alignment.steps);
        if unsupported.is_empty() {
            return Ok(alignment);
        }
        let mut out_of_place = subject.out_of_place.borrow_mut();
        out_of_place.extend(unsupported.into_iter().chain(0..if round < ROUNDS { 0 } else { subject.checks.len() }));
    }
    unreachable!("a round that may not go by places leaves nothing unsupported")
}

fn align_once(subject: &Subject) -> Result<Alignment, DeadEnd> {
    let (checks, matcher) = (subject.checks, subject.matcher);
    let mut variables = Variables::defined_by(&matcher.settings.definitions);
    let labels: Vec<usize> = (0..checks.len()).filter(|&index| checks[index].directive == Directive::Label).collect();
    let end = matcher.input.text().len();
    let labels = search(subject, &labels, Reading { variables: variables.clone(), ..Reading::default() }, end)?.0;
    let mut alignment = Alignment { steps: Vec::with_capacity(checks.len()), ties: labels.ties };

    let (mut first, mut start) = (0, 0);
    for label in labels.steps.into_iter().map(Some).chain([None]) {
        let last = label.as_ref().map_or(checks.len(), |label| label.check);
        let stop = label.as_ref().and_then(|label| label.found.clone()).map_or(end..end, |found| found.range);
        if first > 0 && matcher.settings.forgets_variables_at_labels {
            variables.forget_locals();
        }
        let before = variables.clone();
        if let Ok(passed) = matcher.trace_block(&checks[first..last], start..stop.start, &mut variables) {
            let steps = (first..).zip(passed).filter(|(check, _)| checks[*check].directive != Directive::Not);
            let step = |(check, it): (usize, crate::filecheck::Passed)| Step {
                check,
                found: Some(it.found),
                variables: it.variables,
                ..Step::default()
            };
            alignment.steps.extend(steps.map(step));
        } else {
            let chain_start = (first > 0).then(|| matcher.input.line_at(start));
            let reading = Reading { cursor: start, floor: start, chain_start, variables: before, ..Reading::default() };
            let block;
            (block, variables) = search(subject, &Vec::from_iter(first..last), reading, stop.start)?;
            alignment.steps.extend(block.steps);
            alignment.ties.extend(block.ties);
        }
        alignment.steps.extend(label);
        (first, start) = (last + 1, stop.end);
    }
    Ok(alignment)
}

fn search(subject: &Subject, checks: &[usize], first: Reading, end: usize) -> Result<(Alignment, Variables), DeadEnd> {
    let input = &subject.matcher.input;
    let lines = input.line_at(end) - input.line_at(first.cursor) + 1;
    let mut readings = vec![first];
    for &index in checks {
        let directive = subject.checks[index].directive;
        for reading in &mut readings {
            let group = || reading.group.take().unwrap_or_else(|| Group { start: reading.cursor, ..Group::default() });
            reading.group = (directive == Directive::Dag).then(group);
        }
        if directive == Directive::Not {
            if readings.iter().any(|reading| reading.ahead.is_empty()) {
                readings.retain(|reading| reading.ahead.is_empty());
            }
            readings.iter_mut().for_each(|reading| reading.floor = usize::MAX);
            continue;
        }
        let mut turn = Turn::new(subject, index, end, readings[0].cost);
        readings.iter().for_each(|reading| turn.extend(reading));
        let mut next = std::mem::take(&mut turn.next);
        if is_chained(directive) && !subject.chain_goes_on(index) {
            next.iter_mut().for_each(|reading| turn.close_chain(reading));
        }
        if next.is_empty() {
            let Reading { cursor, variables, .. } = readings.swap_remove(0);
            return Err(DeadEnd { check: index, within: cursor..end, variables });
        }
        let progress = |reading: &Reading| (input.line_at(reading.cursor) * checks.len().min(lines)) as i64;
        readings = best(merged(next, Reading::key), |reading, price| match price {
            0 => reading.just_removed as i64 * i64::from(costs::UNPROVEN),
            _ => price * progress(reading) / lines as i64,
        });
    }
    for reading in &mut readings {
        reading.cost += costs::skipping(input.line_at(end).saturating_sub(input.line_at(reading.cursor) + 1));
    }
    let Reading { steps, rival, variables, .. } = merged(readings, |_| 0).swap_remove(0);
    let mut steps: Vec<Step> = steps.iter().cloned().collect();
    steps.reverse();
    let ties = rival.iter().filter_map(|rival| {
        let pattern = |step: &Step| {
            step.found.as_ref().map(|_| (step.compiled(subject).pattern.clone(), step.new_count, step.copies))
        };
        let pairs = steps[..rival.len()].iter().rev().zip(rival.iter());
        pairs
            .filter(|(own, other)| pattern(own) != pattern(other))
            .last()
            .map(|(own, other)| [own.clone(), other.clone()])
    });
    Ok((Alignment { ties: ties.collect(), steps }, variables))
}

/// The cheapest reading for each key, cheapest first.
fn merged(mut readings: Vec<Reading>, key: impl Fn(&Reading) -> u64) -> Vec<Reading> {
    readings.sort_by_key(|reading| reading.cost);
    let (mut kept, mut places) = (Vec::<Reading>::new(), FxHashMap::default());
    for reading in readings {
        match places.entry(key(&reading)) {
            Entry::Vacant(place) => {
                place.insert(kept.len());
                kept.push(reading);
            }
            Entry::Occupied(place) => {
                let best = &mut kept[*place.get()];
                if best.rival.is_none() && reading.cost - best.cost <= costs::TIE && reading.differs_from(best) {
                    best.rival = Some(reading.steps);
                }
            }
        }
    }
    kept
}

fn best(readings: Vec<Reading>, haste: impl Fn(&Reading, i64) -> i64) -> Vec<Reading> {
    let mut is_kept = vec![false; readings.len()];
    for price in PRICES_OF_HASTE {
        let rank = |(index, reading): (usize, &Reading)| (i64::from(reading.cost) + haste(reading, price), index);
        let mut ranks: Vec<(i64, usize)> = readings.iter().enumerate().map(rank).collect();
        ranks.sort_unstable();
        let within_margin = ranks.iter().take_while(|(rank, _)| rank - ranks[0].0 <= MARGIN);
        within_margin.take(KEPT_AT_EACH_PRICE).for_each(|&(_, index)| is_kept[index] = true);
    }
    readings.into_iter().zip(is_kept).filter_map(|(reading, is_kept)| is_kept.then_some(reading)).collect()
}
