//! Lines of output that have been joined, or broken into several.

use std::ops::Range;

use super::costs;
use super::options::Turn;
use super::reading::{Reading, Step, Support};
use crate::commands::mend::reword::Rewrite;
use crate::filecheck::{Directive, Match, Piece};

/// Less text than this is found across a line's end by chance.
const SHORTEST: usize = 4;
const MOST_LINES: usize = 20;
/// A broken line is looked for within this many bytes.
const REACH: usize = 4096;

impl Turn<'_> {
    /// A `-NEXT` may now be on the same line, and a `-SAME` may start the next.
    pub fn try_other_side_of_break(&mut self, reading: &Reading, matches: bool) {
        let line = self.input.line_at(reading.cursor);
        let found = match self.check.directive {
            _ if reading.chain_start.is_none() || reading.just_removed > 0 => None,
            Directive::Next => self.find(reading, self.check, reading.cursor..self.input.span(line).end.min(self.end)),
            Directive::Same if !matches && line + 1 < self.input.line_count() => {
                let next = self.input.span(line + 1);
                let found = self.find(reading, self.check, next.start..next.end.min(self.end));
                found.filter(|it| self.input.compared()[next.start..it.range.start].trim_ascii().is_empty())
            }
            _ => None,
        };
        if found.as_ref().is_some_and(|found| found.range.len() >= SHORTEST) {
            self.place(reading, self.step(found), costs::LINE_BREAK);
        }
    }

    /// Plain text may now stand on several lines. The check keeps the first, and a chain follows for the others.
    pub fn try_broken_line(&mut self, reading: &Reading, scope: Range<usize>) {
        let (text, spelling) = (self.input.compared(), self.check.pattern.spelling());
        if !matches!(self.check.directive, Directive::Plain | Directive::Next)
            || spelling.len() < SHORTEST
            || !self.check.pattern.pieces().eq([Piece::Text(spelling)])
            || self.subject.matcher.settings.matches_full_lines
        {
            return;
        }
        let filled = |(_, byte): &(usize, u8)| !byte.is_ascii_whitespace();
        let wanted: Vec<(usize, u8)> = spelling.bytes().enumerate().filter(filled).collect();
        let places = |start: usize| {
            let found = (start..scope.end).map(|at| (at, text[at])).filter(filled).zip(&wanted);
            let places: Vec<usize> = found.map_while(|((at, byte), (_, own))| (byte == *own).then_some(at)).collect();
            (places.len() == wanted.len()).then_some(places)
        };
        let starts =
            memchr::memchr_iter(spelling.as_bytes()[0], &text[scope.start..scope.end.min(scope.start + REACH)]);
        let Some(places) = starts.map(|offset| scope.start + offset).find_map(places) else { return };
        let [first, last] = [places[0], places[places.len() - 1]].map(|at| self.input.line_at(at));
        let on_first = places.partition_point(|&at| at < self.input.span(first).end);
        if !(1..MOST_LINES).contains(&(last - first)) || on_first < SHORTEST {
            return;
        }
        let (kept, range) = (wanted[on_first - 1].0 + 1, places[0]..places[on_first - 1] + 1);
        let rewrite = Rewrite::shortened(self.subject.matcher, self.check, kept, range.clone());
        if let Some(found) = self.find(reading, &rewrite.check, range) {
            let found = Match { range: found.range.start..places[places.len() - 1] + 1, ..found };
            let step = Step {
                rewrite: Some(rewrite.into()),
                support: Support::Words,
                is_split: true,
                ..self.step(Some(found))
            };
            self.place(reading, step, costs::LINE_BREAK);
        }
    }
}
