//! Gives one group its checks: lays the text out, has the format fill the slots, and renders the result.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::coverage::Keeper;
use super::draft::Draft;
use super::groups::{Group, HeaderOf};
use super::note::Note;
use super::tester::{Execution, Tester};
use super::tools::ToolsFor;
use crate::error::Result;
use crate::filecheck::Pattern;
use crate::generate::upstream::is_shortened;
use crate::generate::{self, CheckoutTraces, Filled, Job, Repair, Repairs, Slots, Unit};
use crate::syntax::{Arrangement, Blocks, HeaderEdit, Layout, OldChecks, Placement, Section, Slot, TestFile};

pub struct Rewrite<'a> {
    pub tester: &'a Tester<'a>,
    pub execution: &'a Execution,
    /// The text that the draft started from, which `file` is too for the first group.
    pub start: (&'a [u8], &'a TestFile<'a>),
    pub file: &'a TestFile<'a>,
    pub group: &'a Group<'a>,
    pub headers: &'a [HeaderEdit],
    pub traces: &'a CheckoutTraces,
    pub repairs: &'a Repairs,
    pub is_new: bool,
    /// No group follows this one.
    pub is_last: bool,
}

pub enum Rewritten {
    Done,
    /// These runs' checks must stay as they are, and the draft be made again without them.
    LeftAlone(Vec<usize>),
}

impl Rewrite<'_> {
    pub fn apply(&self, draft: &mut Draft) -> Result<Rewritten> {
        let Self { tester, execution, file, group, repairs, is_new, .. } = *self;
        let (kind, about, release) = (group.kind, group.kind.about(), tester.request.release());
        let (timeline, file_name) = (&group.timeline(file)?, &tester.file_name());
        let (plan, members, is_at_end) = (&execution.plan, &group.members, self.is_at_end());
        let job = Job { file, file_name, plan, members, timeline, release, repairs, is_new, is_at_end };
        let tools = ToolsFor { execution, runner: tester.runner(&execution.workspace.paths), memo: &tester.memo };

        let names: FxHashSet<&str> = job.units().map(|unit| unit.name.as_str()).collect();
        let function_called = &|word: &str| job.function_called(word, &names);
        let placement = Placement {
            file,
            old: &OldChecks::new(file, about.arrangement, function_called),
            source_functions: &if is_at_end { Vec::new() } else { kind.source_functions(&job, &tools)? },
            timeline,
            release,
            prefixes: &members.iter().flat_map(|member| &member.prefixes).map(String::as_str).collect(),
            headers: self.headers,
            wants: &|name| is_new && names.contains(name),
            replaces_strays: repairs.has(Repair::ReplaceStrays),
            replaces_trailer: about.script.has_trailer || repairs.has(Repair::Trailer) || !self.is_last,
        };
        let mut layout = self.layout(&job, &placement);
        let replaced = placement.replaced_blocks(&layout);
        // A function that upstream does not see gets new checks if it would otherwise lose its old ones.
        let (owed, placed) = (replaced.iter().map(|(_, name)| *name).collect::<FxHashSet<_>>(), layout.functions());
        let wants = |name: &str| names.contains(name) && owed.contains(name);
        if !is_new && !is_at_end && owed.iter().any(|name| wants(name) && !placed.contains(name)) {
            layout = self.layout(&job, &Placement { wants: &wants, ..placement });
        }
        if repairs.has(Repair::OneBlockPerRun) {
            layout.drop_repeated_slots();
        }

        let filled =
            kind.fill(&job, &tools, Slots { layout: &mut layout, placement: &placement, replaced: &replaced })?;
        let has_header = !matches!(group.header, HeaderOf::New);
        let (start, placement, arrangement, unplaced) = (self.start, &placement, about.arrangement, &filled.unplaced);
        let keeper = Keeper {
            tester,
            execution,
            start,
            job: &job,
            placement,
            arrangement,
            has_header,
            unplaced,
            function_called,
        };
        self.sanitize(&mut layout, draft);
        if group.options.check_line_ends {
            generate::close_line_ends(&job, &mut layout);
        }
        draft.fates.push(keeper.settle(&mut layout)?);
        let emptied = layout.emptied_prefixes();
        if arrangement == Arrangement::InOrder {
            layout.keep_aims();
        }
        let left_alone = self.runs_to_leave_alone(&filled, &replaced, &emptied);
        if !left_alone.is_empty() {
            return Ok(Rewritten::LeftAlone(left_alone));
        }
        draft.emptied_prefixes.extend(emptied.into_iter().map(str::to_owned));
        draft.is_in_order &= layout.is_in_order();
        self.record(&job, &filled, draft);

        let runs = draft.generated_runs.iter().map(|&run| &plan.runs[run]);
        let every_prefix: FxHashSet<&str> = runs.flat_map(|run| &run.filecheck.prefixes).map(String::as_str).collect();
        let kept = layout
            .kept_lines()
            .filter(|&(_, old)| file.check_at(old, |prefix| every_prefix.contains(prefix)).is_some());
        draft.kept_checks = kept.map(|(index, _)| index).collect();
        draft.bytes = layout.render();
        if let Some(rearranged) = kind.rearranged(&job, &tools, &draft.bytes)? {
            (draft.bytes, draft.moves_code) = (rearranged, true);
        }
        Ok(Rewritten::Done)
    }

    fn is_at_end(&self) -> bool {
        let about = self.group.kind.about();
        (self.group.options.include_generated_funcs && about.repairs.contains(&Repair::IncludeGeneratedFuncs))
            || (about.arrangement == Arrangement::ByFunction && self.repairs.has(Repair::OutputOrder))
    }

    fn layout<'p>(&self, job: &Job, placement: &Placement<'p>) -> Layout<'p> {
        let globals = |section| Slot::Globals { section, line: usize::MAX };
        let slots = [globals(Section::Leading), Slot::EveryFunction, globals(Section::Trailing)];
        let kind = self.group.kind;
        if job.is_at_end { placement.at_end(kind.check_marker(job).trim(), &slots) } else { kind.layout(placement) }
    }

    /// Upstream replaces the checks on an output that it cannot read by nothing. An adopted run's old checks have
    /// been seen to fail, so there is nothing to keep.
    fn runs_to_leave_alone(&self, filled: &Filled, replaced: &Blocks, emptied: &FxHashSet<&str>) -> Vec<usize> {
        let is_unread = |run: usize| filled.unread_runs.contains(&run) && !self.repairs.has(Repair::Adopt(run));
        let (unread, read): (Vec<_>, Vec<_>) = self.group.members.iter().partition(|member| is_unread(member.run));
        let loses = |prefix: &String| {
            emptied.contains(prefix.as_str())
                || (replaced.iter().any(|(own, _)| own == prefix)
                    && read.iter().all(|it| !it.prefixes.contains(prefix)))
        };
        unread.into_iter().filter(|member| member.prefixes.iter().any(loses)).map(|member| member.run).collect()
    }

    fn record(&self, job: &Job, filled: &Filled, draft: &mut Draft) {
        let options = &self.group.options;
        if let Some(first) = filled.gaps.first() {
            let subjects = filled.gaps.iter().map(|gap| gap.subject.clone()).collect();
            draft.notes.push(Note::Gap { subjects, line: self.tester.line_of(first.texts[first.uncovered[0]].0) });
        }
        if options.function.is_some() || !options.functions.is_empty() {
            draft.notes.push(Note::OnlySomeFunctions(if options.function.is_some() {
                "--function"
            } else {
                "--functions"
            }));
        } else if !filled.passed_over.is_empty() && job.timeline.is_always_enabled() {
            draft.notes.push(Note::PassedOver(filled.passed_over.iter().map(|name| format!("`{name}`")).collect()));
        }
        if self.group.kind.about().script.has_trailer && !job.timeline.last().no_trailer {
            let prefixes = job.members.iter().flat_map(|member| &member.prefixes);
            draft.unused_prefixes.extend(prefixes.filter(|prefix| !filled.used_prefixes.contains(*prefix)).cloned());
        }
        let new_units = |is_meant: fn(&Unit) -> bool| {
            let units = job.units().filter(|unit| job.is_new && is_meant(unit));
            let names: BTreeSet<String> = units.map(|unit| format!("`{}`", unit.name)).collect();
            (!names.is_empty()).then(|| Vec::from_iter(names))
        };
        draft.notes.extend(new_units(is_shortened).map(Note::OnlyLastLine));
        draft.notes.extend(new_units(|unit| unit.is_cut_short).map(Note::CutShort));
        draft.gaps.extend_from_slice(&filled.gaps);
        draft.has_renamed_function |=
            filled.has_renamed_function && self.group.kind.about().repairs.contains(&Repair::IncludeGeneratedFuncs);
    }

    /// Takes out of the new checks what would make them fail elsewhere, or be misread.
    fn sanitize(&self, layout: &mut Layout, draft: &mut Draft) {
        let mut patterns: Vec<&mut Pattern> = layout.new_checks_mut().map(|check| &mut check.pattern).collect();
        if patterns.iter_mut().fold(false, |hid, pattern| self.traces.hide(pattern) | hid) {
            draft.notes.push(Note::HidCheckoutTraces);
        }
        let mut prefixes = Vec::new();
        if self.repairs.has(Repair::Verbatim) {
            patterns.iter_mut().for_each(|pattern| generate::loosen_back_references(pattern));
            prefixes
                .extend(self.execution.plan.runs.iter().flat_map(|run| &run.filecheck.prefixes).map(String::as_str));
        }
        if generate::defuse_keywords(&mut patterns, &prefixes) {
            draft.notes.push(Note::DefusedKeywords);
        }
    }
}
