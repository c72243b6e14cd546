//! GlobalISel's value tracking, from llc.

use super::format::{About, Candidate, FILTERS, Format, IR_OPTIONS};
use super::ir::differ_only_in_names;
use super::looks::Looks;
use super::mir;
use super::tools::Tools;
use super::upstream::Script;
use crate::error::Result;
use crate::generate::upstream::{Habits, keeping_indentation};
use crate::generate::{Filled, Job, Lines, Listing, Notation, Reader, Reading, Slots, Style, Unit, fill_functions};
use crate::options::Options;
use crate::syntax::{self, Language, Layout, Placement};
use crate::text::{consists_of, is_word, regex};

pub struct ValueTracking;

static VALUES: Notation = Notation {
    read,
    is_in: |output| Looks::of(output) == Some(Looks::ValueTracking),
    write: |block, _| mir::write_body(block, true),
    are_alike: differ_only_in_names,
    upstream: Habits { is_wary_of_missing_bodies: false, ..Habits::USUAL },
    ..Notation::PLAIN
};

impl Format for ValueTracking {
    fn about(&self) -> &'static About {
        &About {
            name: "givaluetracking",
            help: "GlobalISel value tracking from llc",
            tool: "llc",
            language: Language::Mir,
            ignored_options: |_| [IR_OPTIONS, &["include-generated-funcs"], FILTERS].concat(),
            script: Script { name: "update_givaluetracking_test_checks.py", ..mir::SCRIPT },
            ..About::USUAL
        }
    }

    fn recognizes(&self, run: &Candidate) -> bool {
        run.is_from_opt_or_llc(Looks::ValueTracking)
    }

    fn reader(&self, _: &Candidate, _: &Options) -> Option<Reader> {
        Some(Reader::of(&VALUES))
    }

    fn layout<'a>(&self, placement: &Placement<'a>) -> Layout<'a> {
        syntax::mir::layout(placement)
    }

    fn check_marker(&self, job: &Job) -> &'static str {
        mir::check_marker(job)
    }

    fn fill(&self, job: &Job, _: &dyn Tools, slots: Slots) -> Result<Filled> {
        let style = Style { allows_empty_blocks: true, ..job.style(self.check_marker(job)) };
        fill_functions(job, job.members.iter().collect(), style, None, slots)
    }
}

/// Each body starts with an empty line, which stands where a machine function has its first block's label.
fn read(output: &str, reading: Reading) -> Result<Listing> {
    let pattern = regex!(concat!(
        r"(?m)name: *@(.+)((?:[ \t\n]*%[0-9A-Za-z_]+:[-0-9A-Za-z_]+ *",
        r"(?:KnownBits:[01?]+ SignBits:[0-9]+(?: IsKnownNeverZero:[01])?|FPClasses:\([^)]*\) SignBitKnown:[01?])$)+)"
    ));
    let lines = Lines::of(output);
    let units = pattern.captures_iter(output).map(|found| {
        let [name, rest] = found.extract().1;
        let ((empty, values), anchor) = (rest.split_once('\n').unwrap_or(("", rest)), lines.index_of(name));
        let values = mir::filtered(lines.body(values), reading)?;
        Ok(Unit {
            name: name.to_owned(),
            label: format!("name: @{name}"),
            strict_label: Some(format!("name: @{name}{{{{$}}}}")),
            anchor,
            body: keeping_indentation([(empty, anchor)].into_iter().chain(values.rows()).collect(), false),
            is_passed_over: !consists_of(name, |byte| is_word(byte) || byte == b'-'),
            ..Unit::default()
        })
    });
    units.collect()
}
