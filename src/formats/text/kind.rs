//! Which RUN lines get a check for each line that they print.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::stretches::headings;
use super::varying::Varying;
use super::volatile::{in_any_folder, without_folder, without_volatile};
use crate::error::{Error, Result};
use crate::filecheck::{Directive, Pattern, without_line_ends};
use crate::formats::format::{About, Candidate, Format};
use crate::formats::looks::Looks;
use crate::formats::tools::Tools;
use crate::generate::{Filled, Job, Member, Notation, Reader, Rows, Slots, Turn, Unit, fill_in_order, placed, scrub};
use crate::options::Options;
use crate::syntax::{Arrangement, Layout, OldChecks, Place, Placement, Preamble, SourceFunction, in_order};
use crate::text::BLANKS;

pub struct Text;

static LINES: Notation = Notation::OWN;

/// More checks than anyone would read, for one RUN line.
const MAX_LINES: usize = 1000;

impl Format for Text {
    fn about(&self) -> &'static About {
        &About { name: "text", help: "Any other output, line by line", ..About::OWN }
    }

    /// Hand-written checks pick out what matters, so they give way to a dump only if `--kind` says so. A tool that
    /// prints IR is better served by `--tool`.
    fn recognizes(&self, run: &Candidate) -> bool {
        let is_own = |prefix: &str| run.run.filecheck.prefixes.iter().any(|own| own == prefix);
        let (old, checks) = (OldChecks::new(run.file, Arrangement::InOrder, |_| None), run.file.checks(is_own));
        let mut checks = checks.iter().filter(|it| old.place(it.index) != Place::Trailer).peekable();
        let headers = Preamble::of(run.file.text().as_bytes()).headers;
        let is_wanted = match checks.peek() {
            None => {
                !matches!(run.looks(), Some(Looks::Ir | Looks::Mir))
                    || (!run.must_succeed() && run.run.tool().is_some())
            }
            Some(_) if headers.iter().all(|header| header.kind.as_deref() != Some("text")) => false,
            Some(_) => checks.any(|it| old.is_generated(it.index) && it.check.directive != Directive::Label),
        };
        is_wanted && self.reader(run, &Options::default()).is_some()
    }

    fn reader(&self, run: &Candidate, _: &Options) -> Option<Reader> {
        (!run.output.trim().is_empty() && !run.output.contains('\0')).then(|| Reader::of(&LINES))
    }

    fn source_functions(&self, job: &Job, _: &dyn Tools) -> Result<Vec<SourceFunction>> {
        Ok(in_order::places(job.file))
    }

    fn layout<'a>(&self, placement: &Placement<'a>) -> Layout<'a> {
        in_order::layout(placement)
    }

    fn fill(&self, job: &Job, tools: &dyn Tools, slots: Slots) -> Result<Filled> {
        let places = Vec::from_iter(slots.placement.source_functions.iter().map(|it| it.symbol.as_str()));
        let names: FxHashSet<&str> = places.iter().copied().collect();
        let outputs =
            job.members.iter().map(|member| checked_lines(job, tools, member.output)).collect::<Result<Vec<_>>>()?;
        let varying = varying(job, tools, &outputs)?;
        let units = job.members.iter().zip(&outputs).map(|(member, lines)| units(job, member, lines, &names, &varying));
        let units = units.collect::<Result<Vec<_>>>()?;
        let outputs = units.iter().map(|units| placed(units, &places, |unit| &unit.name)).collect();
        let spell = |turn: &Turn| turn.body.lines().map(|row| Pattern::new(row.to_owned())).collect();
        let rows = if job.timeline.initial.filters.is_empty() { Rows::new(job).sealed() } else { Rows::new(job) };
        fill_in_order(job, outputs, rows, slots.layout, spell)
    }
}

/// The lines that the filters keep, with their indices, as patterns.
fn checked_lines(job: &Job, tools: &dyn Tools, output: &str) -> Result<Vec<(usize, String)>> {
    let options = &job.timeline.initial;
    let is_kept = scrub::kept_lines(&Vec::from_iter(output.lines()), options)?;
    let mut text = scrub::as_patterns(output, options)?.into_owned();
    // Those of the test may hold blanks, which no rule for paths could tell from their ends. Tools start above `%T`.
    let folders =
        ["%s", "%S/x", "%t", "%T"].map(|word| tools.path(word).parent().map(|it| it.to_string_lossy().into_owned()));
    let lit_folder = job.plan.lit_folder.as_ref().map(|it| it.to_string_lossy().into_owned());
    let mut folders = Vec::from_iter(folders.into_iter().chain([lit_folder]).flatten().filter(|it| it.len() > 1));
    folders.sort_by_key(|folder| std::cmp::Reverse(folder.len()));
    folders.iter().for_each(|folder| text = without_folder(&text, folder));
    let programs = job.plan.commands().filter_map(|command| command.words[0].text.rsplit('/').next());
    let programs: BTreeSet<&str> = programs.filter(|name| !name.is_empty()).collect();
    let is_own =
        |text: &str| job.file.lines.iter().any(|it| it.text.contains(text) && it.prefix().is_none_or(|it| it == "RUN"));
    let lines = text.lines().zip(is_kept).enumerate().filter(|(_, (_, is_kept))| *is_kept);
    let hidden = |line| {
        programs.iter().fold(without_volatile(line, is_own).into_owned(), |line, name| in_any_folder(line, name))
    };
    Ok(lines.map(|(index, (line, _))| (index, hidden(line))).collect())
}

/// The tools run again only if there is a line that the old checks do not have.
fn varying(job: &Job, tools: &dyn Tools, outputs: &[Vec<(usize, String)>]) -> Result<Varying> {
    let (mut varying, mut old) = (Varying::default(), FxHashSet::default());
    for pattern in job.file.lines.iter().map(|line| without_line_ends(line.pattern())) {
        varying.learn_from_check(pattern);
        old.insert(Pattern::new(pattern).outline().split_whitespace().collect::<String>());
    }
    for (member, lines) in job.members.iter().zip(outputs) {
        let is_known = |(_, line): &(usize, String)| {
            old.contains(&Pattern::new(varying.hidden(line)).outline().split_whitespace().collect::<String>())
        };
        let is_new = lines.len() <= MAX_LINES && !lines.iter().all(is_known);
        let Some(again) = is_new.then(|| tools.output_again(member.run)).transpose()?.flatten() else { continue };
        let again = checked_lines(job, tools, &again)?;
        let differing =
            lines.iter().zip(&again).find(|((_, first), (_, second))| !varying.learn_from_lines(first, second));
        let lines = differing.map(|(first, second)| [first.1.clone(), second.1.clone()]).or_else(|| {
            (lines.len() != again.len()).then(|| [lines, &again].map(|it| crate::text::counted(it.len(), "line")))
        });
        if let Some(lines) = lines {
            return Err(Error::OutputVaries { line: job.plan.number(member.run), lines });
        }
    }
    Ok(varying)
}

fn units(
    job: &Job,
    member: &Member,
    lines: &[(usize, String)],
    names: &FxHashSet<&str>,
    varying: &Varying,
) -> Result<Vec<Unit>> {
    let lines = &lines[..lines.iter().rposition(|(_, line)| !line.trim().is_empty()).map_or(0, |last| last + 1)];
    if lines.len() > MAX_LINES {
        return Err(Error::TooMuchText { line: job.plan.number(member.run), count: lines.len(), limit: MAX_LINES });
    }
    let headings = headings(&Vec::from_iter(member.output.lines()), names);
    let mut stretches: Vec<(Unit, Vec<(String, usize)>)> = vec![Default::default()];
    let mut headings = headings.iter().peekable();
    for (index, line) in lines {
        while let Some(heading) = headings.next_if(|heading| heading.start <= *index) {
            let label = if heading.start == heading.line { heading.name.into() } else { String::new() };
            stretches
                .push((Unit { name: heading.name.into(), label, anchor: heading.line, ..Unit::default() }, Vec::new()));
        }
        let text = scrub::with_whole_number(varying.hidden(line).into(), line);
        stretches.last_mut().expect("it starts with one").1.push((text, *index));
    }
    let units = stretches.into_iter().map(|(unit, rows)| Unit {
        body: rows.iter().map(|(text, index)| (text.trim_end_matches(BLANKS), *index)).collect(),
        ..unit
    });
    Ok(units.collect())
}
