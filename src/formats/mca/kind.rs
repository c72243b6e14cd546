//! Which RUN lines are llvm-mca's, and how their tests get checks.

use super::tables::report_checks;
use crate::error::Result;
use crate::formats::format::{About, Candidate, Format};
use crate::formats::tools::Tools;
use crate::formats::upstream::Script;
use crate::generate::{Filled, Job, Notation, Reader, Slots};
use crate::options::Options;
use crate::syntax::{Arrangement, Language, Layout, Placement, assembly};

pub struct Mca;

static REPORT: Notation = Notation::PLAIN;

impl Format for Mca {
    fn about(&self) -> &'static About {
        &About {
            name: "mca",
            help: "Reports from llvm-mca",
            tool: "llvm-mca",
            language: Language::Assembly,
            marker: Some("#"),
            arrangement: Arrangement::AtEnd,
            script: Script {
                name: "update_mca_test_checks.py",
                takes_common_options: false,
                has_trailer: false,
                header_needs_checks: true,
                ..Script::USUAL
            },
            ..About::USUAL
        }
    }

    fn recognizes(&self, run: &Candidate) -> bool {
        run.tool == "llvm-mca" && run.must_succeed()
    }

    fn reader(&self, _: &Candidate, _: &Options) -> Option<Reader> {
        Some(Reader::of(&REPORT))
    }

    fn layout<'a>(&self, placement: &Placement<'a>) -> Layout<'a> {
        assembly::layout_for_report(placement)
    }

    fn fill(&self, job: &Job, _: &dyn Tools, Slots { layout, .. }: Slots) -> Result<Filled> {
        let outputs: Vec<_> = job.members.iter().map(|member| job.repairs.literal(member.output)).collect();
        let silenced: Vec<&str> = job.file.lines.iter().filter_map(assembly::negated_prefix).collect();
        let (checks, gaps) = report_checks(job, &Vec::from_iter(outputs.iter().map(|it| &**it)), &silenced);
        layout.fill_with(checks);
        layout.remove_last_while("");
        Ok(Filled { gaps, ..Filled::default() })
    }
}
