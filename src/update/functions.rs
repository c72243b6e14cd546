//! Fills a layout's slots with the checks of functions and globals.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::Note;
use super::draft::Draft;
use super::fill::Filled;
use super::passes::Member;
use super::repair::Repair;
use super::session::Session;
use super::write::PassWriter;
use crate::checks::{CheckedOutput, FunctionChecks, OldBodies, Style};
use crate::error::Result;
use crate::kind::Kind;
use crate::options::Timeline;
use crate::output::{Format, Function, SourceFunction};
use crate::place::{Layout, Placement, Slot};
use crate::syntax::Language;

/// Each prefix, with each function whose old checks under it are to go.
pub type AtStake<'a> = FxHashSet<(&'a str, &'a str)>;

/// Members whose outputs are compared with each other, by their indices in the pass.
type Group<'a> = Vec<(usize, &'a Member)>;

impl<'a> PassWriter<'a> {
    pub(super) fn fill_functions<'p>(
        &'p self,
        session: &Session,
        placement: &Placement<'p>,
        at_stake: &AtStake,
        source_functions: &[SourceFunction],
        layout: &mut Layout<'p>,
        draft: &mut Draft,
    ) -> Result<Filled<'a>> {
        let kind = self.pass.kind;
        let has_old_names = kind == Kind::Opt && !self.pass.options.reset_variable_names;
        let old_bodies = if has_old_names { OldBodies::of(self.file) } else { OldBodies::default() };
        let groups = self.groups();
        let writer = |group| self.function_checks(group, placement, at_stake, &old_bodies);
        let mut writers: Vec<FunctionChecks> = groups.iter().map(writer).collect();

        let placed = layout.functions();
        let has_place = |name: &str| self.is_at_end() || placed.contains(name);
        layout.fill(|slot, lines| {
            writers.iter_mut().try_for_each(|writer| self.fill_slot(slot, writer, placement.timeline, lines))
        })?;

        let in_source = self.defined_names(source_functions, placement.timeline);
        let is_owed = |prefix: &str, name: &str| {
            (self.is_new && (kind == Kind::Cc || in_source.contains(name))) || at_stake.contains(&(prefix, name))
        };
        let mut filled = Filled::default();
        for (writer, group) in writers.iter().zip(&groups) {
            let runs: Vec<usize> = group.iter().map(|(_, member)| member.run).collect();
            self.report_gaps(session, &runs, writer.gaps(has_place, is_owed), draft);
            draft.is_in_order &= writer.is_in_order();
            let own = self.pass.members.iter().flat_map(|member| &member.prefixes).map(String::as_str);
            let used: FxHashSet<&str> = writer.used_prefixes().collect();
            filled.used_prefixes.extend(own.filter(|prefix| used.contains(prefix)));
        }
        filled.unplaced =
            self.listings.functions().map(|function| function.name.as_str()).filter(|name| !has_place(name)).collect();

        // An empty machine function gets no checks, so its old ones stay unless they fail.
        if !self.repairs.has(Repair::ReplaceStrays) {
            let empty: FxHashSet<&str> = writers.iter().flat_map(|writer| &writer.empty_functions).copied().collect();
            let names = self.listings.functions().map(|function| function.name.as_str());
            filled.unplaced.extend(names.filter(|name| empty.contains(name)));
        }

        let is_renamed = |name: &str| {
            let is_made_of_it = |other: &&str| other.strip_prefix(name).is_some_and(|suffix| suffix.starts_with('.'));
            filled.unplaced.iter().any(is_made_of_it) && self.listings.functions().all(|function| function.name != name)
        };
        let may_follow = self.is_new && matches!(kind, Kind::Opt | Kind::Llc);
        draft.has_renamed_function |= may_follow && at_stake.iter().any(|(_, name)| is_renamed(name));

        let missed = self.listings.functions().filter(|it| it.is_passed_over || !has_place(&it.name));
        let mut missed: BTreeSet<&str> =
            missed.map(|it| it.name.as_str()).filter(|name| !self.is_new && in_source.contains(name)).collect();
        at_stake.iter().for_each(|(_, name)| _ = missed.remove(name));
        draft.notes.extend(self.note_on_unchecked(missed, placement.timeline));
        Ok(filled)
    }

    /// An llc test's MIR checks follow its assembly checks.
    fn groups(&self) -> Vec<Group<'a>> {
        let is_apart = |(_, member): &(usize, &Member)| self.pass.kind == Kind::Llc && member.format == Format::Mir;
        let (mir, others): (Group, Group) = self.pass.members.iter().enumerate().partition(is_apart);
        [others, mir].into_iter().filter(|group| !group.is_empty()).collect()
    }

    fn function_checks<'p>(
        &'p self,
        group: &Group<'p>,
        placement: &Placement,
        at_stake: &AtStake,
        old_bodies: &'p OldBodies,
    ) -> FunctionChecks<'p> {
        let outputs = group.iter().map(|&(index, member)| CheckedOutput {
            prefixes: &member.prefixes,
            listing: self.listings.of(index),
            forgets_variables: self.execution.plan.runs[member.run].filecheck.forgets_variables_at_labels(),
        });
        let had_checks = |name: &str| {
            let mut prefixes = group.iter().flat_map(|(_, member)| &member.prefixes);
            prefixes.any(|prefix| at_stake.contains(&(prefix.as_str(), name)))
        };
        let is_wanted = |function: &Function| !function.is_passed_over || self.is_new || had_checks(&function.name);
        let style = Style {
            kind: self.pass.kind,
            marker: self.marker(),
            initial: &self.pass.options,
            release: placement.release,
            care: self.repairs.care(),
        };
        FunctionChecks::new(style, group[0].1.format, outputs.collect(), old_bodies, is_wanted)
    }

    /// Empty where checks are indented as the body that they stand in.
    fn marker(&self) -> &'static str {
        match (self.file.language, self.pass.kind) {
            (Language::Mir, Kind::Llc) => "  ;",
            (Language::Mir, _) if self.is_at_end() => "#",
            (_, Kind::Mir | Kind::Givaluetracking) if !self.is_at_end() => "",
            (language, kind) => language.marker(kind),
        }
    }

    fn fill_slot(
        &self,
        slot: Slot,
        writer: &mut FunctionChecks,
        timeline: &Timeline,
        lines: &mut Vec<String>,
    ) -> Result<()> {
        let keeps_order = || self.repairs.has(Repair::OneBlockPerRun) || self.repairs.has(Repair::OutputOrder);
        match slot {
            Slot::Function { name, line, is_inside_block } => {
                writer.function(name, timeline.at(line), is_inside_block, lines)
            }
            Slot::EveryFunction if keeps_order() => writer.every_function_in_order(timeline.last(), lines),
            Slot::EveryFunction => writer.every_function(timeline.last(), lines),
            // In a disabled region, the next update would keep these checks and add them once more.
            Slot::Globals { line, .. } if timeline.at(line).disable => {}
            Slot::Globals { section, line } => writer.globals(section, timeline.at(line), lines)?,
            Slot::Instruction { .. } | Slot::Report => {}
        }
        Ok(())
    }

    fn defined_names<'s>(&'s self, source_functions: &'s [SourceFunction], timeline: &Timeline) -> FxHashSet<&'s str> {
        if self.pass.kind == Kind::Cc {
            return source_functions.iter().map(|function| function.symbol.as_str()).collect();
        }
        self.file.defined_functions().filter(|&(index, _)| !timeline.at(index).disable).map(|(_, name)| name).collect()
    }

    fn note_on_unchecked(&self, missed: BTreeSet<&str>, timeline: &Timeline) -> Option<Note> {
        let options = &self.pass.options;
        if options.function.is_some() || !options.functions.is_empty() {
            return Some(Note::OnlySomeFunctions(if self.pass.kind == Kind::Cc {
                "--functions"
            } else {
                "--function"
            }));
        }
        (!missed.is_empty() && timeline.is_always_enabled())
            .then(|| Note::PassedOver(missed.into_iter().map(|name| format!("`{name}`")).collect()))
    }
}
