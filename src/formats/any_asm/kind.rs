//! Which RUN lines print such assembly, and how their tests get checks.

use rustc_hash::FxHashSet;

use super::compiled::{COMPILED, has_functions};
use super::data::AT_THE_END;
use super::listed::{ASSEMBLED, DISASSEMBLED, DISASSEMBLED_FUNCTIONS, is_disassembly};
use crate::error::Result;
use crate::filecheck::Pattern;
use crate::formats::cc::source_functions;
use crate::formats::format::{About, Candidate, Format};
use crate::formats::llc::triple;
use crate::formats::tools::Tools;
use crate::generate::{Filled, Job, Reader, Rows, Slots, Turn, fill_in_order, placed};
use crate::options::Options;
use crate::syntax::{Language, Layout, Placement, SourceFunction, in_order};

pub struct AnyAsm;

impl Format for AnyAsm {
    fn about(&self) -> &'static About {
        &About {
            name: "asm",
            help: "Assembly from clang, llvm-objdump or llvm-mc's macros, or with its data",
            options: &[
                "check-data",
                "x86_scrub_sp",
                "no_x86_scrub_sp",
                "x86_scrub_rip",
                "no_x86_scrub_rip",
                "no_x86_scrub_mem_shuffle",
                "default-march",
            ],
            ..About::OWN
        }
    }

    fn recognizes(&self, run: &Candidate) -> bool {
        let is_assembly = || match run.tool {
            "llvm-mc" => expands_lines(run),
            "llc" => run.looks().is_none() && run.output.contains("\n\t."),
            _ => run.looks().is_none() && has_functions(run.output),
        };
        run.must_succeed() && (is_disassembly(run.output) || is_assembly())
    }

    fn reader(&self, run: &Candidate, options: &Options) -> Option<Reader> {
        let is_by_hand = matches!(run.file.language, Language::Assembly | Language::Encodings | Language::Other);
        Some(match () {
            _ if is_disassembly(run.output) => {
                Reader::of(if is_by_hand { &DISASSEMBLED } else { &DISASSEMBLED_FUNCTIONS })
            }
            _ if run.tool == "llvm-mc" => Reader::of(&ASSEMBLED),
            _ if run.looks().is_some() => return None,
            _ => Reader { triple: triple(run, options).map(str::to_owned), ..Reader::of(&COMPILED) },
        })
    }

    fn source_functions(&self, job: &Job, tools: &dyn Tools) -> Result<Vec<SourceFunction>> {
        // Without clang's help, only the names that are not mangled find their functions.
        let known = (job.file.language == Language::C).then(|| source_functions(job, tools).ok()).flatten();
        let mut functions = known.filter(|known| !known.is_empty()).unwrap_or_else(|| in_order::places(job.file));
        let names: FxHashSet<&str> = job.units().map(|unit| unit.name.as_str()).collect();
        for function in functions.iter_mut().filter(|it| !names.contains(it.symbol.as_str())) {
            function.symbol = function.symbol.strip_prefix('_').unwrap_or(&function.symbol).to_owned();
        }
        // Of a prototype and a definition, the later one gets the checks.
        let mut seen = FxHashSet::default();
        functions.sort_by_key(|function| std::cmp::Reverse(function.line));
        functions.retain(|function| seen.insert(function.symbol.clone()));
        functions.reverse();
        Ok(functions)
    }

    fn layout<'a>(&self, placement: &Placement<'a>) -> Layout<'a> {
        in_order::layout(placement)
    }

    fn fill(&self, job: &Job, _: &dyn Tools, slots: Slots) -> Result<Filled> {
        let places =
            Vec::from_iter(slots.placement.source_functions.iter().map(|it| it.symbol.as_str()).chain([AT_THE_END]));
        let outputs = job.members.iter().map(|member| {
            let placed = placed(&member.listing.units, &places, |unit| &unit.name);
            placed.into_iter().map(|(place, unit)| (place.min(places.len() - 1), unit)).collect()
        });
        let spell = |turn: &Turn| turn.body.lines().map(|row| Pattern::new(row.to_owned())).collect();
        fill_in_order(job, outputs.collect(), Rows::new(job), slots.layout, spell)
    }
}

/// What llvm-mc prints for one line of the test depends on others, so no check can stand below its line.
pub fn expands_lines(run: &Candidate) -> bool {
    const BLOCKS: [&str; 7] =
        [".macro", ".if", ".rept", ".irp", ".amdhsa_kernel", ".amdgpu_metadata", ".amd_kernel_code_t"];
    let prints_code = run
        .run
        .tool()
        .is_some_and(|it| it.piped_streams() == [true, false] && it.option("filetype").is_none_or(|it| it == "asm"));
    prints_code
        && run.must_succeed()
        && run.file.lines.iter().any(|line| BLOCKS.iter().any(|it| line.code().starts_with(it)))
}
