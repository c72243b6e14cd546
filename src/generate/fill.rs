//! Fills a layout's slots with the checks of functions and globals.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::block::Style;
use super::functions::FunctionChecks;
use super::job::{Filled, Job, Member};
use super::repair::Repair;
use super::sharing::Sharing;
use super::unit::Unit;
use super::upstream::OldBodies;
use crate::error::Result;
use crate::options::Options;
use crate::syntax::{Arrangement, Blocks, Language, Layout, NewLine, Placement, Section, Slot, look_generated};

pub type WriteGlobals = fn(&mut FunctionChecks, Section, &Options, &mut Vec<NewLine>) -> Result<()>;

/// A layout, with what it was made from.
pub struct Slots<'s, 'a> {
    pub layout: &'s mut Layout<'a>,
    pub placement: &'s Placement<'a>,
    /// The old blocks that go.
    pub replaced: &'s Blocks<'a>,
}

/// Only runs with the same notation are compared. In each slot, the notations come in the order given.
pub fn fill_functions(
    job: &Job,
    mut members: Vec<&Member>,
    style: Style,
    globals: Option<WriteGlobals>,
    slots: Slots,
) -> Result<Filled> {
    let Slots { layout, placement, replaced } = slots;
    let has_old_names = style.keeps_variable_names && !style.initial.reset_variable_names;
    let old_bodies = if has_old_names { OldBodies::of(job.file) } else { OldBodies::default() };
    let mut writers = Vec::new();
    while let Some(notation) = members.first().map(|member| member.reader.notation) {
        let own: Vec<&Member> = members.extract_if(.., |member| member.reader.notation == notation).collect();
        let prefixes = || own.iter().flat_map(|member| &member.prefixes);
        let had_checks = |name: &str| prefixes().any(|prefix| replaced.contains(&(prefix.as_str(), name)));
        let is_wanted = |unit: &Unit| !unit.is_passed_over || job.is_new || had_checks(&unit.name);
        let sharing = Sharing::new(own.clone(), job.repairs.has(Repair::OneBlockPerRun), is_wanted);
        writers.push(FunctionChecks::new(style, sharing, job.plan, &old_bodies));
    }

    let placed = layout.functions();
    let has_place = |name: &str| job.is_at_end || placed.contains(name);
    layout
        .fill(|slot, lines| writers.iter_mut().try_for_each(|writer| fill_slot(job, slot, writer, globals, lines)))?;

    let (in_source, is_in_c) = (defined_names(placement), job.file.language == Language::C);
    let is_owed = |prefix: &str, name: &str| {
        (job.is_new && (is_in_c || in_source.contains(name))) || replaced.contains(&(prefix, name))
    };
    // Where an empty machine function gets no checks, its old ones stay unless they fail.
    let empty = writers.iter().flat_map(|it| &it.empty_functions).filter(|_| !job.repairs.has(Repair::ReplaceStrays));
    let names = job.units().map(|unit| unit.name.as_str());
    let unplaced: FxHashSet<String> =
        names.filter(|name| !has_place(name)).chain(empty.copied()).map(From::from).collect();
    let is_renamed = |name: &str| {
        let is_made_of_it = |other: &String| other.strip_prefix(name).is_some_and(|suffix| suffix.starts_with('.'));
        unplaced.iter().any(is_made_of_it) && job.units().all(|unit| unit.name != name)
    };
    let missed = job.units().filter(|it| it.is_passed_over || !has_place(&it.name)).map(|it| it.name.as_str());
    let mut missed: BTreeSet<&str> = missed.filter(|name| !job.is_new && in_source.contains(name)).collect();
    replaced.iter().for_each(|(_, name)| _ = missed.remove(name));
    Ok(Filled {
        used_prefixes: writers.iter().flat_map(FunctionChecks::used_prefixes).map(From::from).collect(),
        passed_over: missed.into_iter().map(From::from).collect(),
        unread_runs: job.members.iter().filter(|member| is_unread(job, member)).map(|member| member.run).collect(),
        gaps: writers.iter().flat_map(|writer| writer.gaps(has_place, is_owed)).collect(),
        has_renamed_function: job.is_new && !is_in_c && replaced.iter().any(|(_, name)| is_renamed(name)),
        unplaced,
    })
}

fn fill_slot(
    job: &Job,
    slot: Slot,
    writer: &mut FunctionChecks,
    globals: Option<WriteGlobals>,
    lines: &mut Vec<NewLine>,
) -> Result<()> {
    let keeps_order = || job.repairs.has(Repair::OneBlockPerRun) || job.repairs.has(Repair::OutputOrder);
    match (slot, globals) {
        (Slot::Function { name, line, is_inside_block }, _) => {
            writer.function(name, job.timeline.at(line), is_inside_block, lines)
        }
        (Slot::EveryFunction, _) if keeps_order() => writer.every_function_in_order(job.timeline.last(), lines),
        (Slot::EveryFunction, _) => writer.every_function(job.timeline.last(), lines),
        // In a disabled region, the next update would keep these checks and add them once more.
        (Slot::Globals { section, line }, Some(write)) if !job.timeline.at(line).disable => {
            write(writer, section, job.timeline.at(line), lines)?
        }
        _ => {}
    }
    Ok(())
}

fn defined_names<'a>(placement: &Placement<'a>) -> FxHashSet<&'a str> {
    let enabled = placement.file.defined_functions().filter(|&(index, _)| !placement.timeline.at(index).disable);
    enabled.map(|(_, name)| name).chain(placement.source_functions.iter().map(|it| it.symbol.as_str())).collect()
}

/// A module may really have lost its last function. Any other output without one is not what the checks were about.
fn is_unread(job: &Job, member: &Member) -> bool {
    match member.reader.is_passed_over {
        true => !look_generated(job.file, Arrangement::ByFunction, &member.prefixes),
        false => member.listing.units.is_empty() && !(member.reader.notation.is_in)(member.output),
    }
}
