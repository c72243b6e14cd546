//! One pass over a text: lays it out, fills the slots with checks, and renders it.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::draft::{Draft, Listings};
use super::passes::{Member, Pass};
use super::repair::{Repair, Repairs};
use super::session::{Execution, Session};
use super::{Note, inquiries};
use crate::checks::{self, Accidents, CheckedOutput, FunctionChecks, InstructionChecks, OldBodies, Section};
use crate::error::{Error, Result};
use crate::kind::Kind;
use crate::options::Timeline;
use crate::output::{Answer, Format, SourceFunction, escaped};
use crate::place::{self, HeaderEdit, Layout, Placement, Slot};
use crate::testfile::{Definition, Directive, Language, OldChecks, Source, TRAILER_NOTE, TestFile};

pub struct PassWriter<'a> {
    pub file: &'a TestFile<'a>,
    pub execution: &'a Execution,
    pub outputs: &'a [Option<&'a str>],
    pub pass: &'a Pass,
    pub listings: &'a Listings,
    pub headers: &'a [HeaderEdit],
    pub accidents: &'a Accidents,
    pub repairs: &'a Repairs,
    pub is_new: bool,
    /// The last pass writes the trailer for all.
    pub is_last: bool,
}

pub struct Written {
    pub bytes: Vec<u8>,
    pub reorders: bool,
}

/// What filling the slots came to.
#[derive(Default)]
struct Filled<'a> {
    used_prefixes: FxHashSet<&'a str>,
    /// Functions in the output that were given no slot.
    unplaced: FxHashSet<&'a str>,
    /// What `--sort` orders each instruction by, if not its text.
    sort_keys: rustc_hash::FxHashMap<&'a str, String>,
}

impl<'a> PassWriter<'a> {
    pub fn write(&self, session: &mut Session, draft: &mut Draft) -> Result<Written> {
        let (file, kind, options) = (self.file, self.pass.kind, &self.pass.options);
        let timeline = self.pass.timeline(file)?;
        let names: FxHashSet<&str> = self.listings.functions().map(|function| function.name.as_str()).collect();
        // A hand-written label may give only the readable part of a mangled name.
        let mangled = |word: &str| {
            names
                .iter()
                .copied()
                .filter(|name| kind == Kind::Cc && name.contains(word))
                .min_by_key(|it| (it.len(), *it))
        };
        let old = OldChecks::new(file, kind, |word| {
            names.get(word).or(names.get(word.trim_start_matches(['_', '.']))).copied().or_else(|| mangled(word))
        });
        let prefixes: FxHashSet<&str> =
            self.pass.members.iter().flat_map(|member| &member.prefixes).map(String::as_str).collect();
        let is_owed = |name: &str| self.is_new || prefixes.iter().any(|prefix| old.covers(prefix, name));
        // Upstream leaves the checks of a function that it does not see in the source, unless it also drops them.
        let replaces_strays = self.repairs.has(Repair::ReplaceStrays);
        let leaves_unseen = kind.is_machine_ir() && !self.is_new && !replaces_strays;
        let placement = Placement {
            file,
            old: &old,
            kind,
            timeline: &timeline,
            release: session.request.release(),
            prefixes: &prefixes,
            headers: self.headers,
            wants: &|name| !leaves_unseen && names.contains(name) && is_owed(name),
            replaces_strays,
            replaces_trailer: kind.has_trailer() || self.repairs.has(Repair::Trailer) || !self.is_last,
        };

        let source_functions = self.source_functions(session, &timeline)?;
        let mut layout = self.layout(&placement, &source_functions);
        let filled = match kind {
            Kind::Mc => self.fill_instructions(session, &mut layout, draft)?,
            Kind::Mca | Kind::Llubi => self.fill_report(&mut layout, draft)?,
            _ => self.fill_functions(session, &placement, &is_owed, &source_functions, &mut layout, draft)?,
        };
        let dropped = placement.settle_old_checks(&mut layout, |name| filled.unplaced.contains(name));
        draft.notes.extend((self.is_new && dropped > 0).then_some(Note::ReplacedHandWritten(dropped)));
        self.sanitize(&mut layout, draft);
        if kind == Kind::Mca {
            layout.drop_final_blank_lines();
        }

        let every_prefix: FxHashSet<&str> = self.prefixes_of(&draft.generated_runs).collect();
        let kept = layout.kept_checks().into_iter().filter(|(_, prefix)| every_prefix.contains(prefix));
        draft.kept_checks = kept.map(|(number, _)| number).collect();
        let mut bytes = layout.render();
        let reorders = kind == Kind::Mc && (options.unique || options.sort);
        if reorders {
            bytes = place::reordered(&Source::new(&bytes).parse(file.language), options, |text| {
                filled.sort_keys.get(text).cloned()
            });
        }
        if kind.has_trailer() && !timeline.last().no_trailer {
            let listed =
                self.pass.members.iter().filter(|member| member.format != Format::Mir || member.is_passed_over);
            let unused = listed
                .flat_map(|member| &member.prefixes)
                .filter(|prefix| !filled.used_prefixes.contains(prefix.as_str()));
            draft.unused_prefixes.extend(unused.cloned());
        }
        if self.is_last {
            self.add_trailer(&mut bytes, draft);
        }
        Ok(Written { bytes, reorders })
    }

    fn prefixes_of<'s>(&'s self, runs: &'s [usize]) -> impl Iterator<Item = &'a str> + 's {
        runs.iter().flat_map(|&run| &self.execution.plan.runs[run].filecheck.prefixes).map(String::as_str)
    }

    fn is_at_end(&self) -> bool {
        let (kind, options) = (self.pass.kind, &self.pass.options);
        let has_functions = !matches!(kind, Kind::Mc | Kind::Mca | Kind::Llubi);
        (options.include_generated_funcs && matches!(kind, Kind::Opt | Kind::Cc | Kind::Llc))
            || (has_functions && self.repairs.has(Repair::OutputOrder))
    }

    fn source_functions(&self, session: &mut Session, timeline: &Timeline) -> Result<Vec<SourceFunction>> {
        if self.pass.kind != Kind::Cc || self.is_at_end() {
            return Ok(Vec::new());
        }
        let mut selected = Vec::new();
        for function in inquiries::source_functions(session, self)? {
            let wanted = &timeline.at(function.line).functions;
            let matches =
                wanted.iter().map(|pattern| pattern.is_match(&function.spelling)).collect::<Result<Vec<_>>>()?;
            selected.extend((wanted.is_empty() || matches.contains(&true)).then_some(function));
        }
        Ok(selected)
    }

    fn layout<'p>(&self, placement: &Placement<'p>, source_functions: &'p [SourceFunction]) -> Layout<'p> {
        let globals = |section| Slot::Globals { section, line: usize::MAX };
        match self.pass.kind {
            _ if !self.is_at_end() => placement.in_place(source_functions),
            Kind::Opt | Kind::Cc => {
                placement.at_end(&[globals(Section::Leading), Slot::EveryFunction, globals(Section::Trailing)])
            }
            _ => placement.at_end(&[Slot::EveryFunction]),
        }
    }

    fn fill_functions<'p>(
        &'p self,
        session: &Session,
        placement: &Placement<'p>,
        is_owed: &dyn Fn(&str) -> bool,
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
        self.refuse_unreadable_outputs(session, placement.old)?;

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

        let placed: FxHashSet<&str> = layout
            .slots()
            .filter_map(|slot| if let Slot::Function { name, .. } = slot { Some(name) } else { None })
            .collect();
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
            (self.is_new && (kind == Kind::Cc || in_source.contains(name))) || placement.old.covers(prefix, name)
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
        let lines = self
            .file
            .lines
            .iter()
            .enumerate()
            .filter(|(index, line)| line.context.function == Some(*index) && !timeline.at(*index).disable);
        lines.filter_map(|(_, line)| Definition::of_either(line.code())).map(Definition::name).collect()
    }

    /// A module may have lost its last function. Any other output without one is not what the checks were about.
    fn refuse_unreadable_outputs(&self, session: &Session, old: &OldChecks) -> Result<()> {
        for (index, member) in self.pass.members.iter().enumerate() {
            let is_readable = || match member.format {
                Format::Assembly(_) => Format::recognize(self.outputs[member.run].unwrap_or_default()).is_none(),
                format => Format::recognize(self.outputs[member.run].unwrap_or_default()) == Some(format),
            };
            let is_only_user =
                |prefix: &String| {
                    self.pass.members.iter().enumerate().all(|(other, it)| {
                        !it.prefixes.contains(prefix) || self.listings.of(other).functions.is_empty()
                    })
                };
            if self.listings.of(index).functions.is_empty()
                && !is_readable()
                && member.prefixes.iter().any(|it| is_only_user(it) && old.covers_any_function(it))
            {
                return Err(Error::UnexpectedOutput {
                    line: session.line_of(member.run),
                    expected: member.format.description(),
                });
            }
        }
        Ok(())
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

    fn fill_instructions(&self, session: &mut Session, layout: &mut Layout, draft: &mut Draft) -> Result<Filled<'a>> {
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
            let Slot::Instruction { line } = slot else { return Ok::<_, Error>(()) };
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

    fn fill_report(&self, layout: &mut Layout, draft: &mut Draft) -> Result<Filled<'a>> {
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
        layout.fill(|_, lines| Ok::<_, Error>(lines.append(&mut checks)))?;
        Ok(Filled::default())
    }

    fn sanitize(&self, layout: &mut Layout, draft: &mut Draft) {
        let mut checks: Vec<&mut String> =
            layout.generated_lines().filter(|line| !line.contains(crate::testfile::NOTE)).collect();
        if checks.iter_mut().fold(false, |hid, line| self.accidents.hide(line) | hid) {
            draft.notes.push(Note::HidAccidents);
        }
        let runs: Vec<usize> = (0..self.outputs.len()).filter(|_| self.repairs.has(Repair::Verbatim)).collect();
        if checks::defuse_keywords(&mut checks, &self.prefixes_of(&runs).collect::<Vec<_>>()) {
            draft.notes.push(Note::DefusedKeywords);
        }
    }

    /// FileCheck rejects a prefix that has no check, so each gets one that matches anything.
    fn add_trailer(&self, bytes: &mut Vec<u8>, draft: &mut Draft) {
        if self.repairs.has(Repair::Trailer) {
            let text = String::from_utf8_lossy(bytes);
            let present: FxHashSet<&str> =
                text.lines().filter_map(Directive::parse).map(|directive| directive.prefix).collect();
            let absent: Vec<String> =
                self.prefixes_of(&draft.generated_runs).filter(|it| !present.contains(it)).map(str::to_owned).collect();
            draft.unused_prefixes.extend(absent);
        }
        let marker = self.file.language.marker(self.pass.kind);
        let note = (!draft.unused_prefixes.is_empty()).then(|| format!("{marker}{marker} {TRAILER_NOTE}"));
        for line in
            note.into_iter().chain(draft.unused_prefixes.iter().map(|prefix| format!("{marker} {prefix}: {{{{.*}}}}")))
        {
            bytes.extend([line.as_bytes(), self.file.newline].concat());
        }
    }
}
