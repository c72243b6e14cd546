//! The checks of one unit under one prefix, while a notation writes them.

use super::body::{Body, GAP};
use super::repair::{Repair, Repairs};
use super::unit::Unit;
use crate::filecheck::{Check, Directive, Pattern};
use crate::options::Options;
use crate::release::Release;
use crate::syntax::{NewLine, Pin};

/// What decides how all blocks of a test are written.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    /// Empty where checks are indented as the body that they stand in.
    pub marker: &'a str,
    /// The options of the header, which decide what is read from the output.
    pub initial: &'a Options,
    pub release: Release,
    pub repairs: &'a Repairs,
    /// The test has no header for these runs yet.
    pub is_new: bool,
    /// A run's prefixes are tried widest first, and not in the order written.
    pub prefers_common_prefixes: bool,
    /// A function with no instruction may go without checks.
    pub allows_empty_blocks: bool,
    /// Variables are called as in the old checks.
    pub keeps_variable_names: bool,
}

/// A unit as the RUN lines of one prefix have it.
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    pub unit: &'a Unit,
    pub arguments: &'a str,
    pub body: &'a Body,
    /// The runs agree only on the loose forms of their bodies.
    pub is_loose: bool,
}

/// The line of a unit that a check is for.
#[derive(Clone, Copy)]
pub enum Row {
    Label,
    Attributes(usize),
    Body(usize),
    BelowBody,
}

pub struct Block<'a> {
    pub style: Style<'a>,
    /// Those in force where the block stands, which decide how it is written.
    pub options: &'a Options,
    pub shared: Shared<'a>,
    /// The patterns of the old checks on the body.
    pub old: &'a [Pattern<'a>],
    /// It stands inside a machine function's only basic block.
    pub is_inside_block: bool,
    pub marker: String,
    pub(super) prefix: &'a str,
    /// Each run of the prefix, with its own copy of the unit.
    pub(super) units: Vec<(usize, &'a Unit)>,
    pub(super) lines: &'a mut Vec<NewLine>,
}

impl Block<'_> {
    pub fn has(&self, repair: Repair) -> bool {
        self.style.repairs.has(repair)
    }

    pub fn push(&mut self, row: Row, directive: Directive, padding: &'static str, pattern: Pattern<'static>) {
        let pins = self.units.iter().filter_map(|&(run, unit)| {
            let line = match row {
                Row::Label => unit.anchor,
                Row::Attributes(row) => unit.signature.attributes.origin(row)?,
                Row::Body(row) => if self.shared.is_loose { unit.loose_body() } else { &unit.body }.origin(row)?,
                Row::BelowBody => unit.body.rows().last()?.1 + 1,
            };
            Some(Pin { run, line })
        });
        let check = Check::new(&self.marker, self.prefix, directive, padding, pattern);
        self.lines.push(NewLine::Check(check, pins.collect()));
    }

    pub fn label(&mut self) {
        let unit = self.shared.unit;
        let strict = unit.strict_label.as_ref().filter(|_| self.has(Repair::StrictLabels));
        self.push(Row::Label, Directive::Label, " ", Pattern::new(strict.unwrap_or(&unit.label).clone()));
    }

    /// A check for the line that follows the last one checked, if no filter can have taken one out between them.
    pub fn next(&mut self, row: usize, pattern: Pattern<'static>) {
        let is_filtered = self.style.initial.filters_lines();
        if !pattern.spelling().trim().is_empty() {
            self.push(Row::Body(row), if is_filtered { Directive::Plain } else { Directive::Next }, "  ", pattern);
        } else if !(is_filtered && self.has(Repair::Verbatim)) {
            self.push(Row::Body(row), Directive::Empty, "", Pattern::default());
        }
    }

    /// A check for a line that may come any number of lines after the last one checked.
    pub fn later(&mut self, row: usize, pattern: Pattern<'static>) {
        self.push(Row::Body(row), Directive::Plain, "       ", pattern);
    }

    pub fn close(&mut self) {
        self.lines.push(NewLine::Text(self.marker.clone()));
    }

    /// The label, and then each line as it is.
    pub fn line_by_line(&mut self) {
        self.label();
        let mut follows_gap = true;
        for (row, line) in self.shared.body.lines().enumerate() {
            if line == GAP || (follows_gap && line.is_empty()) {
                follows_gap = true;
            } else if std::mem::take(&mut follows_gap) {
                self.later(row, Pattern::new(line.to_owned()));
            } else {
                self.next(row, Pattern::new(line.to_owned()));
            }
        }
    }
}
