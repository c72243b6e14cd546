//! Fills a layout's slots with checks: those of functions, of instructions or of a report.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::Draft;
use super::passes::Member;
use super::repair::Repair;
use super::session::Session;
use super::write::PassWriter;
use super::{Note, inquiries};
use crate::checks::{self, CheckedOutput, FunctionChecks, InstructionChecks, OldBodies};
use crate::error::Result;
use crate::kind::Kind;
use crate::options::Timeline;
use crate::output::{Answer, Format, SourceFunction, escaped};
use crate::place::{self, Layout, Placement, Slot};
use crate::testfile::Language;

/// What filling the slots came to.
#[derive(Default)]
pub struct Filled<'a> {
    pub used_prefixes: FxHashSet<&'a str>,
    /// Functions in the output that were given no slot.
    pub unplaced: FxHashSet<&'a str>,
    /// What `--sort` orders each instruction by, if not its text.
    pub sort_keys: FxHashMap<&'a str, String>,
}

impl<'a> PassWriter<'a> {
    pub(super) fn fill_functions<'p>(
        &'p self,
        session: &Session,
        placement: &Placement<'p>,
        at_stake: &FxHashSet<(&str, &str)>,
        source_functions: &[SourceFunction],
        layout: &mut Layout<'p>,
        draft: &mut Draft,
    ) -> Result<Filled<'a>> {
        let (kind, options, care) = (self.pass.kind, &self.pass.options, self.repairs.care());
        let has_old_names = kind == Kind::Opt && !options.reset_variable_names;
        let old_bodies = if has_old_names { OldBodies::of(self.file) } else { OldBodies::default() };
        let marker = match (self.file.language, kind) {
            (Language::Mir, _) if self.is_at_end() && kind != Kind::Llc => "#",
            (_, Kind::Mir | Kind::Givaluetracking) if !self.is_at_end() => "",
            (Language::Mir, Kind::Llc) => "  ;",
            (language, _) => language.marker(kind),
        };
        let owed: FxHashSet<&str> = at_stake.iter().map(|(_, name)| *name).collect();
        let is_owed = |name: &str| self.is_new || owed.contains(name);

        // An llc test's MIR checks follow its assembly checks.
        let members = || self.pass.members.iter().enumerate();
        let (mir, others): (Vec<_>, Vec<_>) =
            members().partition(|(_, member)| kind == Kind::Llc && member.format == Format::Mir);
        let groups: Vec<Vec<(usize, &Member)>> = [others, mir].into_iter().filter(|group| !group.is_empty()).collect();
        let writers = groups.iter().map(|group| {
            let outputs = group.iter().map(|&(index, member)| CheckedOutput {
                prefixes: &member.prefixes,
                listing: self.listings.of(index),
                forgets_variables: self.execution.plan.runs[member.run].filecheck.forgets_variables_at_labels(),
            });
            let is_wanted = |function: &crate::output::Function| !function.is_passed_over || is_owed(&function.name);
            FunctionChecks::new(
                (kind, group[0].1.format, marker),
                outputs.collect(),
                (options, placement.release, care),
                &old_bodies,
                is_wanted,
            )
        });
        let mut writers: Vec<FunctionChecks> = writers.collect();

        let placed = layout.functions();
        let has_place = |name: &str| self.is_at_end() || placed.contains(name);
        let keeps_order = care.one_block_per_run || self.repairs.has(Repair::OutputOrder);
        layout.fill(|slot, lines| {
            writers.iter_mut().try_for_each(|writer| {
                match slot {
                    Slot::Function { name, line, is_inside_block } => {
                        writer.function(name, placement.timeline.at(line), is_inside_block, lines)
                    }
                    Slot::EveryFunction if keeps_order => {
                        writer.every_function_in_order(placement.timeline.last(), lines)
                    }
                    Slot::EveryFunction => writer.every_function(placement.timeline.last(), lines),
                    Slot::Globals { section, line } => {
                        return writer.globals(section, placement.timeline.at(line), lines);
                    }
                    Slot::Instruction { .. } | Slot::Report => {}
                }
                Ok(())
            })
        })?;

        let in_source: FxHashSet<&str> = match kind {
            Kind::Cc => source_functions.iter().map(|function| function.symbol.as_str()).collect(),
            _ => self.defined_names(placement.timeline),
        };
        let is_checked = |prefix: &str, name: &str| {
            (self.is_new && (kind == Kind::Cc || in_source.contains(name))) || at_stake.contains(&(prefix, name))
        };
        let mut filled = Filled::default();
        for (writer, group) in writers.iter().zip(&groups) {
            let runs: Vec<usize> = group.iter().map(|(_, member)| member.run).collect();
            self.report_gaps(session, &runs, writer.gaps(has_place, is_checked), draft);
            draft.is_in_order &= writer.is_in_order();
            let own = self.pass.members.iter().flat_map(|member| &member.prefixes).map(String::as_str);
            let used: FxHashSet<&str> = writer.used_prefixes().collect();
            filled.used_prefixes.extend(own.filter(|prefix| used.contains(prefix)));
        }
        filled.unplaced =
            self.listings.functions().map(|function| function.name.as_str()).filter(|name| !has_place(name)).collect();

        let is_missed = |function: &&crate::output::Function| function.is_passed_over || !has_place(&function.name);
        let missed = self.listings.functions().filter(is_missed).map(|function| function.name.as_str());
        let missed: BTreeSet<&str> = missed.filter(|name| in_source.contains(name) && !is_owed(name)).collect();
        if options.function.is_some() || !options.functions.is_empty() {
            draft.notes.push(Note::OnlySomeFunctions(if kind == Kind::Cc { "--functions" } else { "--function" }));
        } else if !missed.is_empty() && placement.timeline.is_always_enabled() {
            draft.notes.push(Note::PassedOver(missed.into_iter().map(|name| format!("`{name}`")).collect()));
        }
        Ok(filled)
    }

    fn defined_names(&self, timeline: &Timeline) -> FxHashSet<&'a str> {
        self.file.defined_functions().filter(|&(index, _)| !timeline.at(index).disable).map(|(_, name)| name).collect()
    }

    fn report_gaps(&self, session: &Session, runs: &[usize], gaps: Vec<checks::Gap>, draft: &mut Draft) {
        if let Some(first) = gaps.first() {
            let subjects = gaps.iter().map(|gap| gap.subject.clone()).collect();
            draft.notes.push(Note::Gap { subjects, line: session.line_of(runs[first.uncovered[0]]) });
        }
        draft.gaps.extend(gaps.into_iter().map(|gap| (runs.to_vec(), gap)));
    }

    fn runs(&self) -> Vec<usize> {
        self.pass.members.iter().map(|member| member.run).collect()
    }

    pub(super) fn fill_instructions(
        &self,
        session: &mut Session,
        layout: &mut Layout,
        draft: &mut Draft,
    ) -> Result<Filled<'a>> {
        let file = self.file;
        let instructions = place::instruction_lines(file);
        let texts: Vec<&str> = instructions.iter().map(|(_, text)| *text).collect();
        let answers = inquiries::answers(session, self.execution, &self.runs(), &texts)?;
        let prefixes = self.pass.members.iter().map(|member| member.prefixes.as_slice());
        let mut writer = InstructionChecks::new(
            prefixes,
            file.language.marker(Kind::Mc),
            session.request.release(),
            self.repairs.care(),
        );
        let (mut filled, mut gaps) = (Filled::default(), Vec::new());
        layout.fill(|slot, lines| {
            let Slot::Instruction { line } = slot else { return Ok(()) };
            let position = instructions.partition_point(|(index, _)| *index < line);
            let own: Vec<&Answer> = answers.iter().map(|answers| &answers[position]).collect();
            let below = || file.lines[line + 1..].iter().map_while(|line| line.directive);
            gaps.extend(writer.instruction(
                texts[position].trim(),
                &own,
                |prefix| self.is_new || below().any(|it| it.prefix == prefix),
                lines,
            ));
            if self.pass.options.sort && file.language == Language::Encodings {
                filled.sort_keys.extend(writer.least_encoding(&own).map(|key| (texts[position], key)));
            }
            Ok(())
        })?;
        self.report_gaps(session, &self.runs(), gaps, draft);
        filled.used_prefixes = writer.used_prefixes().collect();
        Ok(filled)
    }

    pub(super) fn fill_report(&self, layout: &mut Layout, draft: &mut Draft) -> Result<Filled<'a>> {
        let care = self.repairs.care();
        let text_of = |member: &Member| {
            self.outputs[member.run]
                .map(|it| if care.is_verbatim { escaped(it) } else { it.into() })
                .unwrap_or_default()
        };
        let texts: Vec<_> = self.pass.members.iter().map(text_of).collect();
        let runs: Vec<(&[String], &str)> =
            self.pass.members.iter().zip(&texts).map(|(member, text)| (&member.prefixes[..], &**text)).collect();
        let (mut checks, gaps) = match self.pass.kind {
            Kind::Mca => checks::report_checks(&runs, &place::negated_prefixes(self.file), care),
            _ => (
                runs.iter().flat_map(|(prefixes, text)| checks::trace_checks(&prefixes[0], text, care)).collect(),
                Vec::new(),
            ),
        };
        draft.gaps.extend(gaps.into_iter().map(|gap| (self.runs(), gap)));
        layout.fill(|_, lines| {
            lines.append(&mut checks);
            Ok(())
        })?;
        Ok(Filled::default())
    }
}
