//! Which RUN lines print MLIR, and how their tests get checks.

use rustc_hash::FxHashSet;

use super::aliases::alias_variables;
use super::llvm_ir::LLVM_IR;
use super::names::{Namer, local_variables};
use super::placeholder::Placeholder;
use super::read::{MLIR, is_mlir};
use super::source_names::source_names;
use crate::error::Result;
use crate::filecheck::{Pattern, Piece};
use crate::formats::format::{About, Candidate, Format};
use crate::formats::looks::Looks;
use crate::formats::tools::Tools;
use crate::generate::{Filled, Job, Member, Reader, Rows, Slots, Turn, Unit, fill_in_order, placed};
use crate::options::Options;
use crate::syntax::mlir::SEPARATOR;
use crate::syntax::{Language, Layout, Placement, SourceFunction, in_order, mlir};

pub struct Mlir;

impl Format for Mlir {
    fn about(&self) -> &'static About {
        &About {
            name: "mlir",
            help: "MLIR from any tool, and the LLVM IR that MLIR is translated to",
            tool: "mlir-opt",
            options: &["reset-variable-names"],
            ..About::OWN
        }
    }

    fn recognizes(&self, run: &Candidate) -> bool {
        self.reader(run, &Options::default()).is_some()
    }

    fn reader(&self, run: &Candidate, _: &Options) -> Option<Reader> {
        let is_translated = run.file.language == Language::Mlir && run.looks() == Some(Looks::Ir);
        let may_be_mlir =
            || !["llc", "opt", "llvm-mc", "llvm-mca"].contains(&run.tool) && run.looks() != Some(Looks::Ir);
        is_translated
            .then_some(&LLVM_IR)
            .or_else(|| (may_be_mlir() && is_mlir(run.output)).then_some(&MLIR))
            .map(Reader::of)
    }

    fn source_functions(&self, job: &Job, _: &dyn Tools) -> Result<Vec<SourceFunction>> {
        Ok(if job.file.language == Language::Mlir { mlir::places(job.file) } else { in_order::places(job.file) })
    }

    fn layout<'a>(&self, placement: &Placement<'a>) -> Layout<'a> {
        in_order::layout(placement)
    }

    fn fill(&self, job: &Job, _: &dyn Tools, slots: Slots) -> Result<Filled> {
        let places = slots.placement.source_functions;
        let prefixes = Vec::from_iter(job.plan.runs.iter().flat_map(|run| &run.filecheck.prefixes).map(String::as_str));
        let (namer, keeps_names) = (Namer::new(&prefixes), !job.is_new && !job.timeline.initial.reset_variable_names);
        let aliases = alias_variables(job, keeps_names, namer.clone());
        let mut defined_aliases = vec![FxHashSet::default(); job.members.len()];
        let outputs = job.members.iter().map(|member| placed_in(member, places)).collect();
        fill_in_order(job, outputs, Rows::new(job), slots.layout, |turn| {
            let in_source = || {
                let line_of = |place: usize| places.get(place).map_or(job.file.lines.len(), |it| it.line);
                let source = &job.file.lines[line_of(turn.place)..line_of(turn.place + 1)];
                let is_own = places
                    .get(turn.place)
                    .is_some_and(|it| turn.unit.label.is_empty() || it.spelling == turn.unit.label);
                source_names(turn.unit, if is_own && job.file.language == Language::Mlir { source } else { &[] })
            };
            let turn = &Turn { old: if keeps_names { turn.old } else { &[] }, ..*turn };
            let (locals, mut defined) = (local_variables(turn, namer.clone(), in_source), 0);
            let rows = turn.unit.body.lines().map(|row| {
                spelled(row, |placeholder| match placeholder {
                    Placeholder::Local { number, .. } => {
                        let is_new = number == defined;
                        defined += usize::from(is_new);
                        (locals.get(number).map_or("", String::as_str), is_new)
                    }
                    Placeholder::Alias { identity, part, .. } => {
                        let runs = turn.runs.iter().filter(|&&run| defined_aliases[run].insert((identity, part)));
                        (aliases.get(&identity).map_or("", String::as_str), runs.count() > 0)
                    }
                })
            });
            rows.collect()
        })
    }
}

/// Parts tell symbols of one name apart, unless the output is not split as the source is.
fn placed_in<'m>(member: &'m Member, places: &[SourceFunction]) -> Vec<(usize, &'m Unit)> {
    let units = &member.listing.units;
    let parts = units.iter().filter(|unit| unit.name.starts_with(SEPARATOR)).count();
    if parts == places.iter().filter(|place| place.spelling == SEPARATOR).count() {
        placed(units, &Vec::from_iter(places.iter().map(|it| it.symbol.as_str())), |unit| &unit.name)
    } else {
        let names = Vec::from_iter(places.iter().map(|it| it.spelling.as_str()));
        placed(units, &names, |unit| unit.name.split('\n').next().unwrap_or_default())
    }
}

/// `variable_of` gives a placeholder's variable, and whether this is its first mention.
fn spelled<'v>(row: &str, mut variable_of: impl FnMut(Placeholder) -> (&'v str, bool)) -> Pattern<'static> {
    let row = Pattern::new(row);
    let pieces = row.spans().map(|(range, piece)| match Placeholder::of(piece).map(&mut variable_of) {
        Some((name, true)) => {
            // Where nothing else can take its text, a variable has the form that people write.
            let (before, after) = (&row.spelling()[..range.start], &row.spelling()[range.end..]);
            let is_sole_result = before.trim_start().len() == 1
                && (after.starts_with(" = ")
                    || after.starts_with(':')
                        && !before.ends_with('^')
                        && after[1..].starts_with(|c: char| c.is_ascii_digit()));
            Piece::Definition { name, regex: if is_sole_result { ".*" } else { "[^ ]+" } }
        }
        Some((name, false)) => Piece::Use(name),
        None => piece,
    });
    let mut pieces: Vec<Piece> = pieces.collect();
    if pieces.iter().filter(|piece| matches!(piece, Piece::Definition { .. })).count() > 1 {
        pieces.iter_mut().for_each(|piece| {
            if let Piece::Definition { regex, .. } = piece {
                *regex = "[^ ]+";
            }
        });
    }
    pieces.into_iter().collect()
}
