//! Traces from llubi, checked line by line below the code.

use super::format::{About, Candidate, FILTERS, Format, IR_OPTIONS};
use super::tools::Tools;
use super::upstream::{Script, ToolPiece};
use crate::error::Result;
use crate::filecheck::{Check, Directive, Pattern};
use crate::generate::{Filled, Job, Notation, Reader, Repair, Slots};
use crate::options::Options;
use crate::syntax::{Arrangement, Layout, NewLine, Pin, Placement, Slot};

pub struct Llubi;

static TRACE: Notation = Notation::PLAIN;

impl Format for Llubi {
    fn about(&self) -> &'static About {
        &About {
            name: "llubi",
            help: "Traces from llubi",
            tool: "llubi",
            arrangement: Arrangement::AtEnd,
            options: &["tool"],
            ignored_options: |_| [IR_OPTIONS, &["include-generated-funcs"], FILTERS].concat(),
            script: Script {
                name: "update_llubi_test_checks.py",
                tool_piece: |_| ToolPiece::First,
                takes_only_first_run: true,
                has_trailer: false,
                ..Script::USUAL
            },
            ..About::USUAL
        }
    }

    fn recognizes(&self, run: &Candidate) -> bool {
        run.tool == "llubi"
    }

    fn reader(&self, _: &Candidate, _: &Options) -> Option<Reader> {
        Some(Reader::of(&TRACE))
    }

    fn layout<'a>(&self, placement: &Placement<'a>) -> Layout<'a> {
        placement.at_end(placement.file.language.marker(), &[Slot::Report])
    }

    fn fill(&self, job: &Job, _: &dyn Tools, slots: Slots) -> Result<Filled> {
        let mut checks = Vec::new();
        for member in job.members {
            checks.extend(job.repairs.literal(member.output).lines().enumerate().map(|(line, text)| {
                let (directive, padding, text) = match line {
                    _ if text.trim().is_empty() && job.repairs.has(Repair::Verbatim) => (Directive::Empty, "", ""),
                    0 => (Directive::Plain, " ", text),
                    _ => (Directive::Next, " ", text),
                };
                let check = Check::new(";", &member.prefixes[0], directive, padding, Pattern::new(text.to_owned()));
                NewLine::Check(check, vec![Pin { run: member.run, line }])
            }));
        }
        slots.layout.fill_with(checks);
        Ok(Filled::default())
    }
}
