//! Which RUN lines are clang's, and how their tests get checks.

use super::definitions;
use crate::error::Result;
use crate::formats::format::{About, Candidate, Format};
use crate::formats::ir::{IR, write_globals};
use crate::formats::looks::Looks;
use crate::formats::tools::Tools;
use crate::formats::upstream::{Script, ToolPiece};
use crate::generate::{Filled, Job, Reader, Repair, Slots, fill_functions, scrub};
use crate::options::Options;
use crate::syntax::{self, Language, Layout, Placement, SourceFunction};
use crate::text::{consists_of, is_ir_name};

pub struct Cc;

impl Format for Cc {
    fn about(&self) -> &'static About {
        &About {
            name: "cc",
            help: "IR from clang",
            tool: "clang",
            language: Language::C,
            options: &[
                "clang-args",
                "functions",
                "x86_extra_scrub",
                "function-signature",
                "check-attributes",
                "check-globals",
            ],
            ignored_options: |_| vec!["x86_extra_scrub"],
            repairs: &[
                Repair::PrefixIrNames,
                Repair::FunctionSignature,
                Repair::IncludeGeneratedFuncs,
                Repair::CheckGlobals,
                Repair::CheckAttributes,
            ],
            script: Script {
                name: "update_cc_test_checks.py",
                tool_piece: |_| ToolPiece::FirstAmong(&["%clang", "%clang_cc1", "%clangxx"]),
                splits_at_tabs: true,
                ..Script::USUAL
            },
            ..About::USUAL
        }
    }

    fn recognizes(&self, run: &Candidate) -> bool {
        run.must_succeed() && !run.compiles_ir() && run.looks() == Some(Looks::Ir)
    }

    fn reader(&self, run: &Candidate, _: &Options) -> Option<Reader> {
        (run.output.contains("\ndefine ") || run.looks() == Some(Looks::Ir)).then(|| Reader::of(&IR))
    }

    fn layout<'a>(&self, placement: &Placement<'a>) -> Layout<'a> {
        syntax::c::layout(placement)
    }

    fn source_functions(&self, job: &Job, tools: &dyn Tools) -> Result<Vec<SourceFunction>> {
        let mut selected = Vec::new();
        for mut function in definitions::source_functions(job, tools)? {
            if !consists_of(&function.symbol, is_ir_name) {
                function.symbol = scrub::quoted_function_name(&function.symbol, &job.timeline.initial)?;
            }
            let wanted = &job.timeline.at(function.line).functions;
            let matches =
                wanted.iter().map(|pattern| pattern.is_match(&function.spelling)).collect::<Result<Vec<_>>>()?;
            selected.extend((wanted.is_empty() || matches.contains(&true)).then_some(function));
        }
        Ok(selected)
    }

    fn fill(&self, job: &Job, _: &dyn Tools, slots: Slots) -> Result<Filled> {
        let style = job.style(self.check_marker(job));
        fill_functions(job, job.members.iter().collect(), style, Some(write_globals::<true>), slots)
    }
}
