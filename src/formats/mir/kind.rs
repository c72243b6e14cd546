//! Which RUN lines print machine IR, and how their tests get checks.

use super::block::MIR;
use crate::error::Result;
use crate::formats::format::{About, Candidate, FILTERS, Format, IR_OPTIONS};
use crate::formats::looks::Looks;
use crate::formats::tools::Tools;
use crate::formats::upstream::Script;
use crate::generate::{Filled, Job, Reader, Repair, Slots, Style, fill_functions};
use crate::options::Options;
use crate::release::Release;
use crate::syntax::{self, Language, Layout, Placement};

pub struct Mir;

pub const SCRIPT: Script = Script {
    name: "update_mir_test_checks.py",
    has_trailer: false,
    replaces_headers: Release::mir_replaces_header,
    ..Script::USUAL
};

/// In a function, checks are indented as its body is.
pub fn check_marker(job: &Job) -> &'static str {
    if job.is_at_end { job.file.language.marker() } else { "" }
}

impl Format for Mir {
    fn about(&self) -> &'static About {
        &About {
            name: "mir",
            help: "Machine IR from llc",
            tool: "llc",
            language: Language::Mir,
            options: &["print-fixed-stack"],
            ignored_options: |release| {
                [IR_OPTIONS, &["include-generated-funcs"], if release.filters_mir() { &[] } else { FILTERS }].concat()
            },
            repairs: &[Repair::PrintFixedStack],
            script: SCRIPT,
            ..About::USUAL
        }
    }

    fn recognizes(&self, run: &Candidate) -> bool {
        run.is_from_opt_or_llc(Looks::Mir)
    }

    fn reader(&self, _: &Candidate, _: &Options) -> Option<Reader> {
        Some(Reader::of(&MIR))
    }

    fn layout<'a>(&self, placement: &Placement<'a>) -> Layout<'a> {
        syntax::mir::layout(placement)
    }

    fn check_marker(&self, job: &Job) -> &'static str {
        check_marker(job)
    }

    fn fill(&self, job: &Job, _: &dyn Tools, slots: Slots) -> Result<Filled> {
        let style = Style { prefers_common_prefixes: true, allows_empty_blocks: true, ..job.style(check_marker(job)) };
        fill_functions(job, job.members.iter().collect(), style, None, slots)
    }
}
