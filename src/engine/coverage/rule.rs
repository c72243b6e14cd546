//! Whether some checks stand for another, in one run's output.

use std::collections::BTreeMap;

use super::locate::Located;
use crate::filecheck::{Check, Directive, Pattern, Piece};
use crate::formats::frames::{
    announces_function, defined_by, is_about_directives, is_about_line_ends, is_frame, is_global,
    may_be_mlir_attribute, may_gain_mlir_attribute, may_grow_into,
};
use crate::formats::is_mlir;

/// An output, and the lines of it that checks match.
pub struct Pinned<'a> {
    output: Vec<&'a str>,
    lines: BTreeMap<usize, PinnedLine>,
    is_mlir: bool,
}

#[derive(Clone, Copy)]
struct PinnedLine {
    /// That of the first check on the line.
    directive: Directive,
    /// Nothing more may follow on the line.
    is_closed: bool,
    /// A wildcard, or the step from one check to the next, leaves room for more inside the line.
    has_gap: bool,
}

/// What it takes to go on checking what a check did. Each number is the place just above that line of the output.
#[derive(Debug, PartialEq)]
pub enum Need {
    Nothing,
    /// It matched the mere start or end of a function, at this line. Only a check next to it may need it.
    Frame(usize),
    /// The check itself, at this line.
    Itself(usize),
    /// The `-NOT`, at each of these places.
    Copies(Vec<usize>),
    /// The `-NOT`, between two checks on this one line.
    Within(usize),
    Unknown,
}

fn is_closed(pattern: &Pattern) -> bool {
    matches!(pattern.pieces().last(), Some(Piece::Regex(regex)) if regex.ends_with('$') && !regex.contains(".*$"))
}

fn is_anchored(pattern: &Pattern) -> bool {
    matches!(pattern.pieces().next(), Some(Piece::Regex(regex)) if regex.starts_with('^') && !regex.contains(".*"))
}

fn has_gap(pattern: &Pattern) -> bool {
    let pieces = Vec::from_iter(pattern.pieces());
    let inner = pieces.get(1..pieces.len().saturating_sub(1)).unwrap_or_default();
    inner.windows(2).any(|pair| matches!(pair, [Piece::Text(before), Piece::Regex(".*")] if before.ends_with(' ')))
}

impl<'a> Pinned<'a> {
    /// The checks come in their order, each with a line that it matches.
    pub fn new<'c>(output: &'a str, checks: impl Iterator<Item = (&'c Check<'c>, usize)>) -> Self {
        let mut lines = BTreeMap::new();
        for (check, line) in checks {
            let first = PinnedLine { directive: check.directive, is_closed: false, has_gap: false };
            let is_shared = lines.contains_key(&line);
            let pinned = lines.entry(line).or_insert(first);
            pinned.has_gap |= is_shared && pinned.directive != Directive::Label;
            pinned.is_closed |= is_closed(&check.pattern);
            pinned.has_gap |= has_gap(&check.pattern);
        }
        Self { output: output.lines().collect(), lines, is_mlir: is_mlir(output) }
    }

    fn text(&self, line: usize) -> &str {
        self.output.get(line).copied().unwrap_or_default()
    }

    /// `above` is the check before this one.
    pub fn need(&self, check: &Check, located: &Located, above: Option<&Check>) -> Need {
        match located {
            Located::Nowhere => Need::Unknown,
            Located::Lines(lines) => {
                let is_pinned = |line: &usize| {
                    let is_whole = || {
                        (!is_closed(&check.pattern) || self.has_fixed_end(*line))
                            && (!is_anchored(&check.pattern) || self.has_fixed_start(*line))
                    };
                    self.lines.contains_key(line) && is_whole()
                };
                match lines.iter().copied().find(|line| !is_pinned(line)) {
                    None => Need::Nothing,
                    Some(line) if self.lines.is_empty() || self.lines.contains_key(&line) => Need::Itself(line),
                    Some(line) if is_frame(self.text(line)) || self.label_meant(check, line).is_some() => {
                        Need::Frame(line)
                    }
                    Some(line) => Need::Itself(line),
                }
            }
            // There is just one such definition, so the check on it says what it lacks.
            Located::Between(..) if defined_by(check.pattern.spelling()).is_some_and(|lead| self.pins_all(lead)) => {
                Need::Nothing
            }
            &Located::Between(Some(start), Some(end))
                if start == end && self.lines.get(&end).is_none_or(|it| it.has_gap) =>
            {
                Need::Within(end)
            }
            &Located::Between(start, end) => {
                let start = start.map(|line| above.and_then(|above| self.label_meant(above, line)).unwrap_or(line));
                let places = self.open_places(start, end, check.pattern.spelling());
                if places.is_empty() { Need::Nothing } else { Need::Copies(places) }
            }
        }
    }

    fn pins_all(&self, lead: &str) -> bool {
        let numbered = |text: &str| text.strip_prefix(lead).is_some_and(|rest| !rest.starts_with(char::is_alphabetic));
        let mut lines = (0..self.output.len()).filter(|&line| numbered(self.text(line)));
        lines.all(|line| self.lines.get(&line).is_some_and(|it| !it.has_gap))
    }

    /// Whether a compiler cannot add to the end of the line unnoticed.
    fn has_fixed_end(&self, line: usize) -> bool {
        let (text, pinned) = (self.text(line).trim_end(), self.lines.get(&line));
        pinned.is_none_or(|it| it.is_closed || it.directive == Directive::Label)
            || text.ends_with([':', '{'])
            || is_frame(text)
    }

    /// Nothing comes before a label, or before the name of a value.
    fn has_fixed_start(&self, line: usize) -> bool {
        let text = self.text(line);
        !text.starts_with([' ', '\t'])
            || !text.trim_start().starts_with(char::is_alphabetic)
            || self.has_fixed_end(line)
    }

    /// The line of the function's label, if the check is a mere name that matched where that function is announced.
    fn label_meant(&self, check: &Check, line: usize) -> Option<usize> {
        let name = check.pattern.spelling().trim_matches(|c: char| "@%_.#\"':() ".contains(c));
        let (&next, pinned) = self.lines.range(line..).next()?;
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_.$?@".contains(c));
        (is_name
            && pinned.directive == Directive::Label
            && self.text(next).contains(name)
            && announces_function(self.text(line)))
        .then_some(next)
    }

    /// The places between two lines at which something new could appear, and no check would fail.
    fn open_places(&self, start: Option<usize>, end: Option<usize>, feared: &str) -> Vec<usize> {
        let fears_line_ends = if self.is_mlir { may_be_mlir_attribute(feared) } else { is_about_line_ends(feared) };
        // Checks on a function pass over its frame, where a compiler may add directives.
        let trusts_frames =
            !is_about_directives(feared) && self.lines.values().any(|it| it.directive == Directive::Label);
        let first = start.map_or(0, |line| line + 1);
        if let Some(end) = end.filter(|&end| end < first) {
            return Vec::from_iter((!self.lines.contains_key(&end)).then_some(first));
        }
        let inside = self.lines.range(first..end.unwrap_or(usize::MAX)).map(|(&line, _)| Some(line));
        let bounds: Vec<Option<usize>> = [start].into_iter().chain(inside).chain([end]).collect();
        let is_sealed = |above: usize, below: usize| {
            let has_only_frames = trusts_frames && (above + 1..below).all(|line| is_frame(self.text(line)));
            let is_first_of_body = self.lines.get(&above).is_none_or(|it| it.directive == Directive::Label);
            let is_sealed = match self.lines.get(&below).map(|it| it.directive) {
                Some(Directive::Next | Directive::Empty) => true,
                // A plain check starts a function's body, or a basic block after an empty line.
                Some(Directive::Plain) => {
                    has_only_frames && (above + 1 < below || is_first_of_body) && !is_global(self.text(below))
                }
                Some(_) => false,
                // In IR, only a dead block can follow the last instruction. In assembly, anything can.
                None => {
                    let text = self.text(below);
                    has_only_frames
                        && self.lines.contains_key(&above)
                        && is_frame(text)
                        && !announces_function(text)
                        && (is_first_of_body || text.trim() == "}")
                }
            };
            let starts_at_pin =
                self.lines.contains_key(&above) || (!self.lines.is_empty() && is_frame(self.text(above)));
            let spares_line_ends = || match self.is_mlir {
                true => {
                    !may_gain_mlir_attribute(self.text(above)) || self.lines.get(&above).is_some_and(|it| it.is_closed)
                }
                false => self.has_fixed_end(above) && self.lines.get(&below).is_none_or(|it| it.is_closed),
            };
            let may_grow = fears_line_ends || (!self.is_mlir && may_grow_into(self.text(above), feared));
            is_sealed && starts_at_pin && (!may_grow || spares_line_ends())
        };
        let open = bounds
            .windows(2)
            .filter(|pair| !pair[0].zip(pair[1]).is_some_and(|(above, below)| is_sealed(above, below)));
        open.map(|pair| pair[0].map_or(0, |line| line + 1)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTPUT: &str = "define @f() {\n  add\n  ret\n}\n\ndeclare @d()\n\ndefine @g() {\n  ret\n}\n";

    fn need(check: &str, located: Located) -> Need {
        let new = [
            ("; A-LABEL: f", 0),
            ("; A-NEXT: add", 1),
            ("; A-NEXT: ret", 2),
            ("; A-LABEL: g", 7),
            ("; A-NEXT: ret", 8),
        ];
        let new = new.map(|(text, line)| (Check::in_comment(text).unwrap(), line));
        let pinned = Pinned::new(OUTPUT, new.iter().map(|(check, line)| (check, *line)));
        pinned.need(&Check::in_comment(check).unwrap(), &located, None)
    }

    #[test]
    fn a_check_is_needed_unless_its_line_is_pinned() {
        let at = |check, line| need(check, Located::Lines(vec![line]));
        assert_eq!(
            [at("; A: add", 1), at("; A: }", 3), at("; A: @d", 5)],
            [Need::Nothing, Need::Frame(3), Need::Itself(5)]
        );
        assert_eq!(at("; A: add{{$}}", 1), Need::Itself(1));
    }

    #[test]
    fn a_not_is_needed_wherever_a_line_could_appear_or_grow() {
        assert_eq!(need("; A-NOT: mul", Located::Between(Some(0), Some(3))), Need::Nothing);
        assert_eq!(need("; A-NOT: mul", Located::Between(None, None)), Need::Copies(vec![0, 3, 9]));
        assert_eq!(need("; A-NOT: tail", Located::Between(Some(0), Some(2))), Need::Copies(vec![1, 2]));
    }
}
