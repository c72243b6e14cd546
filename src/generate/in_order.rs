//! Checks for outputs that are checked in their own order, whatever the order of the source.
//!
//! Each unit goes to the place in the source that has its name, if the order allows that, and else follows the unit
//! before it. So no repair is needed for functions that move, come or go, or that have the same name.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::body::Body;
use super::job::{Filled, Job};
use super::matching::matching_lines;
use super::prefixes::{Gap, Prefixes};
use super::rows::{Rows, Spelled};
use super::unit::Unit;
use crate::error::Result;
use crate::filecheck::{Directive, Pattern, without_line_ends};
use crate::syntax::{Layout, Line, NewLine, Slot};

/// A unit, with an index into the places of the source. One past the last is the end of the test.
pub type Placed<'a> = (usize, &'a Unit);

/// A block that is about to be written.
pub struct Turn<'a> {
    pub unit: &'a Unit,
    /// The unit's own, or its loose one if only that suits all the runs.
    pub body: &'a Body,
    pub place: usize,
    /// The members that read it.
    pub runs: &'a [usize],
    /// Their generated checks at that place.
    pub old: &'a [&'a Line<'a>],
}

/// `key_of` gives what a unit's place is called. Units above the first that has a place go with that one.
pub fn placed<'u>(units: &'u [Unit], places: &[&str], key_of: impl Fn(&'u Unit) -> &'u str) -> Vec<Placed<'u>> {
    let keys = Vec::from_iter(units.iter().map(|unit| FxBuildHasher.hash_one(key_of(unit))));
    let mut pairs = matching_lines(&keys, &Vec::from_iter(places.iter().map(|it| FxBuildHasher.hash_one(it))))
        .into_iter()
        .peekable();
    let mut place = pairs.peek().map_or(places.len(), |(_, place)| *place);
    let placed = units.iter().enumerate().map(|(index, unit)| {
        place = pairs.next_if(|(own, _)| *own == index).map_or(place, |(_, place)| place);
        (place, unit)
    });
    placed.filter(|(_, unit)| !unit.body.is_empty()).collect()
}

/// `outputs` has the units of each member. `spell` gives a pattern for each row of a unit's body.
pub fn fill_in_order(
    job: &Job,
    outputs: Vec<Vec<Placed>>,
    mut rows: Rows,
    layout: &mut Layout,
    mut spell: impl FnMut(&Turn) -> Spelled,
) -> Result<Filled> {
    let prefixes = Prefixes::new(job.members.iter().map(|member| &member.prefixes[..]));
    let mut queues: Vec<VecDeque<Placed>> = outputs.into_iter().map(VecDeque::from).collect();
    let (mut filled, mut stretch) = (Filled::default(), 0..0);
    let mut last_prefix = None;
    layout.fill(|slot, lines| {
        let Slot::Place { place, line } = slot else { return Ok(()) };
        if line > stretch.end {
            (stretch, last_prefix) = (stretch.end..line, None);
        }
        let old_of = |runs: &[usize]| {
            let is_read =
                |prefix: &str| runs.iter().any(|&run| job.members[run].prefixes.iter().any(|it| it == prefix));
            Vec::from_iter(job.file.lines[stretch.clone()].iter().filter(|line| line.prefix().is_some_and(is_read)))
        };
        let marker = marker_at(job, line);
        // Those of places without a slot are in a `--disable` region.
        queues.iter_mut().for_each(|queue| _ = queue.drain(..queue.partition_point(|(own, _)| *own < place)));
        while let Some(units) = take_next(&mut queues, place) {
            let agree = |prefix: usize| {
                let first = units[prefixes.runs_of[prefix][0]];
                first.is_some() && prefixes.agree(prefix, |run| units[run].map(|unit| (unit.loose_body(), &unit.label)))
            };
            let choices = prefixes.choose(agree);
            for prefix in choices.iter().map(|choice| choice.prefix) {
                let (name, runs) = (prefixes.names[prefix], &prefixes.runs_of[prefix][..]);
                let own: Vec<(usize, &Unit)> = runs.iter().filter_map(|&run| Some((run, units[run]?))).collect();
                let old = if job.is_new { Vec::new() } else { old_of(&runs[..1]) };
                let unit = own[0].1;
                let body = if own.iter().all(|(_, it)| it.body == unit.body) { &unit.body } else { unit.loose_body() };
                let spelled = spell(&Turn { unit, body, place, runs, old: &old });
                if last_prefix.replace(prefix).is_some_and(|last| last != prefix) {
                    lines.push(NewLine::Text(marker.clone()));
                }
                rows.write(&own, spelled, (&marker, name), lines);
                filled.used_prefixes.insert(name.into());
            }
            let uncovered: Vec<usize> = prefixes.uncovered(&choices).filter(|&run| units[run].is_some()).collect();
            if !uncovered.is_empty() {
                let is_loss = job.is_new || was_checked(&units, &old_of(&uncovered));
                filled.gaps.push(gap(job, &units, uncovered, is_loss));
            }
        }
        Ok(())
    })?;
    layout.space_last_checks();
    Ok(filled)
}

/// Checks are indented as the line below them, except in IR and assembly, where they never are.
fn marker_at(job: &Job, line: usize) -> String {
    let below = job.file.lines.get(line).filter(|_| job.file.language.indents_checks());
    format!(
        "{}{}",
        below.map_or("", |it| &it.text[..it.text.len() - it.text.trim_start().len()]),
        job.file.own_marker()
    )
}

/// Takes a unit of one name from the runs that have it next. If it can, it waits for all that have one at this place.
fn take_next<'u>(queues: &mut [VecDeque<Placed<'u>>], place: usize) -> Option<Vec<Option<&'u Unit>>> {
    let names = |queue: &'_ VecDeque<Placed<'u>>| {
        Vec::from_iter(queue.iter().take_while(|(own, _)| *own == place).map(|(_, unit)| unit.name.as_str()))
    };
    let head =
        |queue: &VecDeque<Placed<'u>>| queue.front().filter(|(own, _)| *own == place).map(|it| it.1.name.as_str());
    let is_ready = |name: &&str| {
        queues.iter().all(|queue| head(queue).is_none_or(|head| head == *name || !names(queue).contains(name)))
    };
    let name = queues.iter().filter_map(head).find(is_ready).or_else(|| queues.iter().find_map(head))?;
    let taken = queues.iter_mut().map(|queue| (head(queue) == Some(name)).then(|| queue.pop_front()).flatten());
    Some(taken.map(|placed| placed.map(|(_, unit)| unit)).collect())
}

/// Whether the old checks have the unit's label, or one of its lines if it has none.
fn was_checked(units: &[Option<&Unit>], old: &[&Line]) -> bool {
    let shape = |text: &str| Pattern::new(without_line_ends(text)).skeleton();
    let is_labelled = units.iter().flatten().any(|unit| !unit.label.is_empty());
    let outside_labels = old.iter().take_while(|line| line.directive() != Some(Directive::Label)).count();
    let old = if is_labelled || outside_labels == 0 { old } else { &old[..outside_labels] };
    let old: FxHashSet<String> = old.iter().map(|line| shape(line.pattern())).collect();
    let mut rows = units.iter().flatten().flat_map(|unit| {
        unit.body.rows().filter(|(_, origin)| !is_labelled || *origin == unit.anchor).take(if is_labelled {
            1
        } else {
            usize::MAX
        })
    });
    rows.any(|(row, _)| row.contains(char::is_alphanumeric) && old.contains(&shape(row)))
}

fn gap(job: &Job, units: &[Option<&Unit>], uncovered: Vec<usize>, is_loss: bool) -> Gap {
    let unit = units.iter().flatten().next().expect("some run has it");
    let shown = |row: &str| Pattern::new(row).outline();
    let subject = match unit.name.split('\n').next().filter(|_| !unit.label.is_empty()) {
        Some(name) => format!("`{name}`"),
        None => format!("the lines from `{}`", shown(unit.body.lines().next().unwrap_or_default()).trim()),
    };
    // Bodies that differ only in which variable stands where must still read differently.
    let bodies = || units.iter().flatten().map(|unit| unit.loose_body());
    let is_told_apart = |own: &Body| bodies().all(|it| it == own || shown(it) != shown(own));
    let text = |body: &Body| if is_told_apart(body) { shown(body) } else { body.to_string() };
    let texts = job
        .members
        .iter()
        .zip(units)
        .map(|(member, unit)| (member.run, unit.map(|it| text(it.loose_body()))))
        .collect();
    Gap { subject, texts, uncovered, is_loss }
}
