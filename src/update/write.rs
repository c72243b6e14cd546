//! One pass over a text: lays it out, fills the slots with checks, and renders it.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::draft::{Draft, Listings};
use super::functions::AtStake;
use super::other_runs::has_only_generated_form;
use super::passes::Pass;
use super::repair::{Repair, Repairs};
use super::session::{Execution, Session};
use super::{Note, definitions};
use crate::checks::{self, Accidents, Section};
use crate::error::{Error, Result};
use crate::kind::Kind;
use crate::options::Timeline;
use crate::output::{Format, SourceFunction};
use crate::place::{self, HeaderEdit, Layout, Placement, Slot};
use crate::syntax::{Directive, OldChecks, Source, TRAILER_NOTE, TestFile};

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

pub enum Written {
    Text {
        bytes: Vec<u8>,
        reorders: bool,
    },
    /// These runs' checks must be left as they are, and the pass made again without them.
    Withdrawn(Vec<usize>),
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
            names.get(word).or(names.get(word.trim_start_matches(['_', '.', '#']))).copied().or_else(|| mangled(word))
        });
        let prefixes: FxHashSet<&str> =
            self.pass.members.iter().flat_map(|member| &member.prefixes).map(String::as_str).collect();
        let placement = Placement {
            file,
            old: &old,
            kind,
            timeline: &timeline,
            release: session.request.release(),
            prefixes: &prefixes,
            headers: self.headers,
            wants: &|name| self.is_new && names.contains(name),
            replaces_strays: self.repairs.has(Repair::ReplaceStrays),
            replaces_trailer: kind.has_trailer() || self.repairs.has(Repair::Trailer) || !self.is_last,
        };

        let source_functions = self.source_functions(session, &timeline)?;
        let mut layout = self.layout(&placement, &source_functions);
        let at_stake = placement.at_stake(&layout);
        let withdrawn = self.runs_to_withdraw(&at_stake);
        if !withdrawn.is_empty() {
            return Ok(Written::Withdrawn(withdrawn));
        }
        // A function that upstream does not see gets new checks if it would otherwise lose its old ones.
        let (owed, placed) = (at_stake.iter().map(|(_, name)| *name).collect::<FxHashSet<_>>(), layout.functions());
        let wants = |name: &str| names.contains(name) && owed.contains(name);
        if !self.is_new && !self.is_at_end() && owed.iter().any(|name| wants(name) && !placed.contains(name)) {
            layout = self.layout(&Placement { wants: &wants, ..placement }, &source_functions);
        }
        if self.repairs.has(Repair::OneBlockPerRun) {
            layout.drop_repeated_slots();
        }

        let filled = match kind {
            Kind::Mc => self.fill_instructions(session, &mut layout, draft)?,
            Kind::Mca | Kind::Llubi => self.fill_report(&mut layout, draft)?,
            _ => self.fill_functions(session, &placement, &at_stake, &source_functions, &mut layout, draft)?,
        };
        let dropped = placement.settle_old_checks(&mut layout, |name| filled.unplaced.contains(name));
        let emptied = layout.emptied_prefixes();
        let is_emptied = |run: &usize| self.prefixes_of(&[*run]).any(|prefix| emptied.contains(prefix));
        let silenced =
            Vec::from_iter(filled.silent_runs.iter().copied().filter(|run| is_emptied(run) && self.may_withdraw(*run)));
        if !silenced.is_empty() {
            return Ok(Written::Withdrawn(silenced));
        }
        draft.emptied_prefixes.extend(emptied.into_iter().map(str::to_owned));
        draft.notes.extend((self.is_new && dropped > 0).then_some(Note::ReplacedHandWritten(dropped)));
        self.sanitize(&mut layout, draft);
        if self.is_at_end() {
            placement.restore_order(&mut layout);
        }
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
        for member in &self.pass.members {
            let is_misread = |it: &&String| checks::ends_in_lit_keyword(it) && bytes.contains_str(format!(" {it}:"));
            if let Some(prefix) = member.prefixes.iter().find(is_misread) {
                let message =
                    format!("lit would take each `{prefix}:` check for a directive of its own; rename the prefix");
                return Err(Error::Malformed { line: session.line_of(member.run), message });
            }
        }
        Ok(Written::Text { bytes, reorders })
    }

    fn prefixes_of<'s>(&'s self, runs: &'s [usize]) -> impl Iterator<Item = &'a str> + 's {
        runs.iter().flat_map(|&run| &self.execution.plan.runs[run].filecheck.prefixes).map(String::as_str)
    }

    pub(super) fn is_at_end(&self) -> bool {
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
        for function in definitions::source_functions(session, self)? {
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

    /// Upstream replaces the checks on an output that it cannot read by nothing. A module may really have lost its
    /// last function; any other output without one is not what the checks were about.
    fn runs_to_withdraw(&self, at_stake: &AtStake) -> Vec<usize> {
        let members = &self.pass.members;
        let is_unread = |index: usize| {
            let (member, is_empty) = (&members[index], self.listings.of(index).functions.is_empty());
            match member.format {
                _ if member.is_passed_over => !has_only_generated_form(self.file, self.pass.kind, &member.prefixes),
                Format::Assembly(_) => is_empty,
                format => is_empty && Format::recognize(self.outputs[member.run].unwrap_or_default()) != Some(format),
            }
        };
        let (unread, read): (Vec<usize>, Vec<usize>) = (0..members.len())
            .partition(|&index| !at_stake.is_empty() && self.may_withdraw(members[index].run) && is_unread(index));
        let loses = |prefix: &String| {
            at_stake.iter().any(|(staked, _)| staked == prefix)
                && !read.iter().any(|&other| members[other].prefixes.contains(prefix))
        };
        unread
            .into_iter()
            .filter(|&index| members[index].prefixes.iter().any(loses))
            .map(|index| members[index].run)
            .collect()
    }

    /// An adopted run's old checks have been seen to fail, so there is nothing to keep.
    fn may_withdraw(&self, run: usize) -> bool {
        !self.repairs.has(Repair::Adopt(run))
    }

    fn is_header(&self, line: &str) -> bool {
        self.headers
            .iter()
            .any(|edit| matches!(edit, HeaderEdit::Insert(text) | HeaderEdit::Replace(_, text) if text == line))
    }

    fn sanitize(&self, layout: &mut Layout, draft: &mut Draft) {
        let mut checks: Vec<&mut String> = layout.generated_lines().filter(|line| !self.is_header(line)).collect();
        if checks.iter_mut().fold(false, |hid, line| self.accidents.hide(line) | hid) {
            draft.notes.push(Note::HidAccidents);
        }
        if self.repairs.has(Repair::Verbatim) {
            checks.iter_mut().for_each(|line| checks::loosen_back_references(line));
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
        let is_all_unused =
            self.prefixes_of(&draft.generated_runs).all(|prefix| draft.unused_prefixes.contains(prefix));
        if is_all_unused && !draft.generated_runs.is_empty() && draft.kept_checks.is_empty() && draft.gaps.is_empty() {
            draft.notes.push(Note::ChecksNothing);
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
