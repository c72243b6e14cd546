//! Assembly from llc, and machine IR from those of the same test's RUN lines that stop early.

use super::asm::{ASSEMBLY, SELECTION, is_assembly};
use super::format::{About, Candidate, Format, IR_OPTIONS};
use super::looks::Looks;
use super::mir::MIR;
use super::tools::Tools;
use super::upstream::{Script, ToolPiece};
use crate::error::Result;
use crate::generate::{Filled, Job, Member, Reader, Repair, Slots, Style, fill_functions};
use crate::options::Options;
use crate::syntax::{self, Language, Layout, Placement};
use crate::text::unquoted;

pub struct Llc;

impl Format for Llc {
    fn about(&self) -> &'static About {
        &About {
            name: "llc",
            help: "Assembly from llc",
            tool: "llc",
            options: &[
                "function",
                "extra_scrub",
                "x86_scrub_sp",
                "no_x86_scrub_sp",
                "x86_scrub_rip",
                "no_x86_scrub_rip",
                "no_x86_scrub_mem_shuffle",
                "tool",
                "default-march",
                "check-data",
            ],
            repairs: &[Repair::IncludeGeneratedFuncs],
            also_serves: &["mir"],
            ignored_options: |_| [IR_OPTIONS, &["extra_scrub"]].concat(),
            script: Script {
                name: "update_llc_test_checks.py",
                tool_piece: |_| ToolPiece::BeforeFileCheck,
                ..Script::USUAL
            },
            ..About::USUAL
        }
    }

    /// With its stdout thrown away, llc is being asked for diagnostics.
    fn recognizes(&self, run: &Candidate) -> bool {
        run.tool == "llc"
            && run.compiles_ir()
            && matches!(run.looks(), None | Some(Looks::Selection))
            && is_assembly(run.output)
    }

    fn reader(&self, run: &Candidate, options: &Options) -> Option<Reader> {
        let stops = |argument: &str| argument.contains("-stop-before=") || argument.contains("-stop-after=");
        let is_known = || run.release.llc_checks_mir() && run.run.tool().is_some_and(|it| it.arguments().any(stops));
        Some(match run.looks() {
            Some(Looks::Mir) => Reader { is_passed_over: !is_known(), ..Reader::of(&MIR) },
            Some(Looks::Selection) => Reader::of(&SELECTION),
            _ => Reader { triple: triple(run, options).map(str::to_owned), ..Reader::of(&ASSEMBLY) },
        })
    }

    fn heir(&self, options: &Options) -> Option<&'static str> {
        options.check_data.map(|_| "asm")
    }

    fn layout<'a>(&self, placement: &Placement<'a>) -> Layout<'a> {
        syntax::ir::layout(placement, false)
    }

    fn check_marker(&self, job: &Job) -> &'static str {
        // Only the body of a machine function takes `;`, and `...` closes the last one.
        let is_past_body =
            || job.is_at_end && job.file.code_lines().last().is_some_and(|(_, line)| line.code() == "...");
        if job.file.language == Language::Mir && !is_past_body() { "  ;" } else { job.file.language.marker() }
    }

    /// The checks of machine IR follow those of assembly, and are never listed in the trailer.
    fn fill(&self, job: &Job, _: &dyn Tools, slots: Slots) -> Result<Filled> {
        let (mir, others): (Vec<&Member>, _) = job.members.iter().partition(|it| *it.reader.notation == MIR);
        let style = Style { allows_empty_blocks: !mir.is_empty(), ..job.style(self.check_marker(job)) };
        let mut filled = fill_functions(job, [others, mir.clone()].concat(), style, None, slots)?;
        filled
            .used_prefixes
            .extend(mir.iter().filter(|it| !it.reader.is_passed_over).flat_map(|it| it.prefixes.clone()));
        Ok(filled)
    }
}

pub fn triple<'a>(run: &Candidate<'a>, options: &'a Options) -> Option<&'a str> {
    let command = run.run.tool().filter(|tool| tool.tool() == "llc").or(run.run.producers.last())?;
    let declared = |line: &syntax::Line<'a>| line.code().strip_prefix("target triple")?.trim_start().strip_prefix('=');
    let in_source = || run.file.lines.iter().find_map(declared).map(|value| unquoted(value.trim()));
    // Upstream knows a few values of `-march`, and takes any other for x86.
    let known = ["amdgcn", "r600", "mips", "nvptx64", "sparc", "hexagon", "ve"];
    let architecture = command.option("march").or(options.default_march.as_deref());
    let by_architecture = architecture.map(|name| known.into_iter().find(|it| name.starts_with(it)).unwrap_or("x86"));
    let named = command.option("mtriple").or(command.option("triple")).or(command.option("target")).or_else(in_source);
    named.or(by_architecture).or_else(|| run.targets.default_triple())
}
