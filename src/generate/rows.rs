//! Gives each row of a unit its directive, by where it stands in the output: a `-NEXT` wherever one can be.

use super::job::Job;
use super::keywords::harmless;
use super::unit::Unit;
use crate::filecheck::{Check, Directive, Pattern, Piece};
use crate::syntax::{NOTHING_MORE, NewLine, Pin};

/// A pattern for each row of a unit's body.
pub type Spelled = Vec<Pattern<'static>>;

/// How far the checks have come in one member's output.
struct Cursor<'a> {
    run: usize,
    lines: Vec<&'a str>,
    last: Option<usize>,
    last_label: Option<usize>,
}

pub struct Rows<'a> {
    cursors: Vec<Cursor<'a>>,
    /// A `-NOT` forbids any text above the first check, above each label and below the last check.
    is_sealed: bool,
}

impl Cursor<'_> {
    fn is_blank_up_to(&self, end: usize) -> bool {
        let rest = self.lines.get(self.last.map_or(0, |last| last + 1)..end);
        rest.is_some_and(|rest| rest.iter().all(|line| line.trim().is_empty()))
    }

    /// FileCheck looks for a label from the one before it.
    fn finds_first(&self, label: &Pattern, line: usize) -> bool {
        let texts = Vec::from_iter(
            label.pieces().filter_map(|it| if let Piece::Text(text) = it { Some(text.trim()) } else { None }),
        );
        let above = self.lines.get(self.last_label.map_or(0, |last| last + 1)..line).unwrap_or_default();
        !above.iter().any(|line| texts.iter().all(|text| line.contains(text)))
    }
}

impl<'a> Rows<'a> {
    pub fn new(job: &Job<'a>) -> Self {
        let cursors = job.members.iter().map(|it| Cursor {
            run: it.run,
            lines: it.output.lines().collect(),
            last: None,
            last_label: None,
        });
        Self { cursors: cursors.collect(), is_sealed: false }
    }

    pub fn sealed(self) -> Self {
        Self { is_sealed: true, ..self }
    }

    /// `units` has each member that reads the prefix, with its own copy of the unit.
    pub(super) fn write(
        &mut self,
        units: &[(usize, &Unit)],
        spelled: Spelled,
        (marker, prefix): (&str, &str),
        lines: &mut Vec<NewLine>,
    ) {
        let seal = || {
            NewLine::Check(Check::new(marker, prefix, Directive::Not, "   ", Pattern::new(NOTHING_MORE)), Vec::new())
        };
        for (row, mut pattern) in spelled.into_iter().enumerate() {
            let origins = || units.iter().filter_map(|&(member, unit)| Some((member, unit.body.origin(row)?)));
            let all = |holds: &dyn Fn(&Cursor, usize) -> bool| {
                origins().all(|(member, line)| holds(&self.cursors[member], line))
            };
            let (unit, is_next) = (units[0].1, all(&|cursor, line| cursor.last.is_some_and(|last| last + 1 == line)));
            let is_label =
                !unit.label.is_empty() && unit.body.origin(row) == Some(unit.anchor) && !pattern.has_variables();
            let (directive, padding) = match &unit.strict_label {
                _ if all(&|cursor, line| cursor.last == Some(line)) => {
                    (Directive::Same, if pattern.spelling().starts_with(' ') { "     " } else { "      " })
                }
                _ if pattern.spelling().trim().is_empty() => {
                    match is_next && all(&|it, line| it.lines.get(line) == Some(&"")) {
                        true => (Directive::Empty, ""),
                        false => continue,
                    }
                }
                _ if is_label && all(&|cursor, line| cursor.finds_first(&pattern, line)) => (Directive::Label, " "),
                Some(strict) if is_label => {
                    pattern = Pattern::new(strict.clone());
                    (Directive::Label, " ")
                }
                _ if is_next => (Directive::Next, "  "),
                _ => (Directive::Plain, "       "),
            };
            if self.is_sealed
                && matches!(directive, Directive::Label | Directive::Plain)
                && all(&|it, line| it.is_blank_up_to(line))
            {
                lines.push(seal());
            }
            let pins = origins().map(|(member, line)| {
                let cursor = &mut self.cursors[member];
                cursor.last = Some(line);
                cursor.last_label = if directive == Directive::Label { Some(line) } else { cursor.last_label };
                Pin { run: cursor.run, line }
            });
            let pins = pins.collect();
            lines.push(NewLine::Check(Check::new(marker, prefix, directive, padding, harmless(pattern)), pins));
        }
        let is_done =
            |&(member, _): &(usize, &Unit)| self.cursors[member].is_blank_up_to(self.cursors[member].lines.len());
        lines.extend((self.is_sealed && units.iter().all(is_done)).then(seal));
    }
}
