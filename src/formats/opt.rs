//! IR from opt, and from tools like it.

use super::format::{About, Candidate, Format};
use super::ir::{IR, write_globals};
use super::looks::Looks;
use super::tools::Tools;
use super::upstream::{Script, ToolPiece};
use crate::error::Result;
use crate::generate::{Filled, Job, Reader, Repair, Slots, Style, fill_functions};
use crate::options::Options;
use crate::syntax::{self, Language, Layout, Placement};

pub struct Opt;

impl Format for Opt {
    fn about(&self) -> &'static About {
        &About {
            name: "opt",
            help: "IR from opt",
            tool: "opt",
            options: &[
                "tool",
                "function",
                "preserve-names",
                "function-signature",
                "scrub-attributes",
                "check-attributes",
                "check-globals",
                "check-inst-comments",
                "reset-variable-names",
            ],
            repairs: &[
                Repair::PrefixIrNames,
                Repair::FunctionSignature,
                Repair::IncludeGeneratedFuncs,
                Repair::CheckGlobals,
                Repair::CheckAttributes,
                Repair::CheckComments,
            ],
            script: Script {
                name: "update_test_checks.py",
                tool_piece: |_| ToolPiece::BeforeFileCheck,
                unwraps_if: true,
                has_default_tool: true,
                ..Script::USUAL
            },
            ..About::USUAL
        }
    }

    fn recognizes(&self, run: &Candidate) -> bool {
        let is_like_opt = match run.tool {
            // Clang also takes IR, which has no AST to find its functions in.
            _ if run.is_from_clang() => {
                run.file.language != Language::C && run.file.defined_functions().next().is_some()
            }
            "llvm-mc" | "llvm-mca" => false,
            tool => run.compiles_ir() && (matches!(tool, "opt" | "llc") || tool.starts_with("llvm-")),
        };
        is_like_opt && run.must_succeed() && run.looks() == Some(Looks::Ir)
    }

    fn reader(&self, _: &Candidate, _: &Options) -> Option<Reader> {
        Some(Reader::of(&IR))
    }

    fn layout<'a>(&self, placement: &Placement<'a>) -> Layout<'a> {
        syntax::ir::layout(placement, true)
    }

    fn fill(&self, job: &Job, _: &dyn Tools, slots: Slots) -> Result<Filled> {
        let style = Style { keeps_variable_names: true, ..job.style(self.check_marker(job)) };
        fill_functions(job, job.members.iter().collect(), style, Some(write_globals::<false>), slots)
    }
}
