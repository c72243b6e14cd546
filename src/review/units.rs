//! A test cut into the pieces that a merge takes whole: blocks of checks, and single other lines.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::shape::Shapes;
use super::side::{CheckLine, GLOBALS, Side, is_filler};
use crate::filecheck::Directive;
use crate::syntax::TRAILER_NOTE;

pub struct Unit<'a> {
    /// The blank lines and lone comment markers above it.
    pub filler: Range<usize>,
    pub lines: Range<usize>,
    /// A line of code may have one too.
    pub checks: &'a [CheckLine<'a>],
    /// The function that the checks are about, if any.
    pub function: Option<&'a str>,
    /// The function of the last label, of any prefix, unless its code has ended since.
    pub scope: Option<&'a str>,
    /// It is the note on unused prefixes, or a check that only keeps its prefix in use.
    pub is_trailer: bool,
    /// What it is known by in the other text.
    pub key: [&'a str; 3],
}

/// The last unit has only filler.
pub fn units<'a>(side: &'a Side<'a>, shapes: &'a Shapes) -> Vec<Unit<'a>> {
    let mut units: Vec<Unit> = Vec::new();
    let mut functions = FxHashMap::default();
    let (mut next_check, mut first_check, mut end) = (0, 0, 0);
    let mut scope = Scope::default();
    for (index, line) in side.lines.iter().enumerate().filter(|(_, line)| !is_filler(line)) {
        let (filler, lines) = (std::mem::replace(&mut end, index + 1)..index, index..index + 1);
        let check = side.checks.get(next_check).filter(|check| check.index == index);
        next_check += usize::from(check.is_some());
        let lead = side.leads.binary_search_by_key(&index, |it| it.0).ok().map(|at| side.leads[at].1);
        if let Some(name) = check.and_then(|it| it.opens) {
            scope = Scope { function: Some(name), depth: None };
        }
        let Some(check) = check.filter(|_| lead.is_none()) else {
            // A line is the same one with and without a check at its end.
            let code = lead.unwrap_or(line).trim_end_matches([' ', '\t', ';', '/', '#']);
            let checks = check.map_or(&[][..], std::slice::from_ref);
            units.push(Unit {
                filler,
                lines,
                checks,
                function: None,
                scope: scope.function,
                is_trailer: line.trim_end().ends_with(TRAILER_NOTE),
                key: ["", code.trim(), ""],
            });
            scope.pass(code);
            continue;
        };
        match units.last_mut().filter(|unit| unit.key[0] == check.prefix && check.opens.is_none()) {
            Some(unit) => (unit.lines.end, unit.checks) = (end, &side.checks[first_check..next_check]),
            None => {
                first_check = next_check - 1;
                functions.extend(check.opens.map(|name| (check.prefix, name)));
                // Variables, attributes and metadata each have a section.
                let start = shapes[check.shape].template.get(..1).filter(|_| check.opens == Some(GLOBALS));
                let key = [check.prefix, check.opens.unwrap_or_default(), start.unwrap_or_default()];
                let is_trailer = shapes[check.shape].template == "{{.*}}";
                let function = functions.get(check.prefix).copied().filter(|_| !is_trailer);
                let checks = std::slice::from_ref(check);
                units.push(Unit { filler, lines, checks, function, scope: scope.function, is_trailer, key });
            }
        }
    }
    let last = side.lines.len();
    units.push(Unit {
        filler: end..last,
        lines: last..last,
        checks: &[],
        function: None,
        scope: None,
        is_trailer: false,
        key: [""; 3],
    });
    units
}

#[derive(Default)]
struct Scope<'a> {
    function: Option<&'a str>,
    /// The indentation of the first code below the label.
    depth: Option<usize>,
}

impl Scope<'_> {
    fn pass(&mut self, code: &str) {
        let (text, depth) = (code.trim_start(), code.len() - code.trim_start().len());
        let ends = text.starts_with('}') || (depth == 0 && text.ends_with('}')) || text == "...";
        if !text.starts_with([';', '/', '#']) && depth <= *self.depth.get_or_insert(depth) && ends {
            self.function = None;
        }
    }
}

impl<'a> Unit<'a> {
    /// The function that old checks are about. Without a label of their own they go by the `new` scope around them.
    pub fn owner(&self, new: Option<&'a str>) -> Option<&'a str> {
        self.function.filter(|_| self.function == self.scope).or(new).or(self.scope)
    }

    pub fn is_block(&self) -> bool {
        !self.key[0].is_empty()
    }

    /// Whether these checks, if they pass, pin as much of the output as `new` does.
    pub fn covers(&self, new: &Self, shapes: &Shapes) -> bool {
        let is_on_instruction = |check: &CheckLine| shapes[check.shape].study().opcode.is_some();
        let has_instructions = new.function != Some(GLOBALS) && new.checks.iter().any(is_on_instruction);
        let count = |unit: &Self| {
            let pins = |check: &&CheckLine| {
                matches!(check.directive, Directive::Plain | Directive::Next | Directive::Dag)
                    && (!has_instructions
                        || is_on_instruction(check)
                        || shapes[check.shape].template.starts_with("Function Attrs"))
            };
            unit.checks.iter().filter(pins).count()
        };
        count(self) >= count(new)
    }
}
