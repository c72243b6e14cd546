//! Turns an alignment into changes to the lines of a test.

use std::borrow::Cow;
use std::ops::Range;

use super::draft::{Change, Draft, Side};
use super::extent::{of_new_line, widen_like_neighbours};
use super::order::{Row, rows};
use super::parting::{code_beside, lead_alone};
use super::style::{Place, Style, Surroundings};
use crate::commands::mend::align::{Step, Subject, is_chained};
use crate::commands::mend::reword::{Source, Stretch, Wording};
use crate::filecheck::{Check, Directive, Pattern, Piece};
use crate::generate::harmless_after;
use crate::syntax::Language;
use crate::text::BLANKS;

pub struct Writer<'a> {
    pub subject: &'a Subject<'a>,
    pub draft: &'a Draft<'a>,
    /// Each check, and its place in the draft.
    pub checks: &'a [(usize, Check<'a>)],
    pub test: &'a Surroundings<'a>,
    /// With the blanks that the tool wrote.
    pub output: Vec<&'a str>,
    /// The prefixes that new lines may have, the most private first.
    pub prefixes: Vec<&'a str>,
    /// Else new text is spelled out, which cannot match in the wrong place.
    pub follows_habits: bool,
}

impl Writer<'_> {
    /// Nothing if a chain gains a line, and the RUN line has no prefix to give it.
    pub fn changes(&self, steps: &[Step]) -> Option<Vec<Change>> {
        let (rows, mut style) = (rows(self.subject, steps), Style::new(self.subject.matcher, self.test));
        if self.follows_habits && rows.iter().any(|row| row.step.rewrite.is_some() || !row.gained.is_empty()) {
            rows.iter().for_each(|row| {
                style.habits.learn(&self.subject.matcher.input, row.step.compiled(self.subject), row.found)
            });
        }
        let place = |step: &Step| self.checks[step.check].0;
        let removal = |it: &Step| Some(Change::Remove { index: place(it), code: self.code(it.check)?.into() });
        let mut changes: Vec<Change> =
            steps.iter().filter(|it| it.found.is_none()).map(removal).collect::<Option<_>>()?;
        let mut side = None;
        for (index, row) in rows.iter().enumerate() {
            let (own, check) = &self.checks[row.step.check];
            for line in row.gained.clone() {
                let (text, origin) = self.new_line(line, [rows.get(index.checked_sub(1)?)?, row], &mut style)?;
                changes.push(Change::Add { side: side?, text, origin });
            }
            let text = self.edited_line(&rows, index, &mut style);
            style.pass(row.step.compiled(self.subject), row.found);
            if row.step.is_moved {
                // It stays on its own side of any `-NOT` or code between its new neighbours.
                let next = rows[index..].iter().find(|it| !it.step.is_moved).map(|it| place(it.step));
                let is_forward = matches!(side, Some(Side::After(previous)) if previous > *own);
                let to = next.map(Side::Before).filter(|_| !is_forward && row.directive != Directive::Dag).or(side)?;
                changes.push(Change::Move { from: *own, code: self.code(row.step.check)?.into(), side: to, text });
                side = Some(to);
                continue;
            }
            let copy = Check { lead: self.lead_alone(row.step.check).into(), ..check.clone() }.to_string();
            let origin = self.draft.lines[*own].origin;
            changes.extend((0..row.step.copies).map(|_| Change::Add {
                side: Side::Before(*own),
                text: copy.clone(),
                origin,
            }));
            changes.extend((text != self.draft.lines[*own].text).then_some(Change::Replace(*own, text)));
            side = Some(Side::After(*own));
            let [first, last] =
                [row.found.range.start, row.found.range.end].map(|at| self.subject.matcher.input.line_at(at));
            for line in (first + 1..=last).filter(|_| row.step.is_split) {
                let (text, origin) = self.new_line(line, [row, row], &mut style)?;
                changes.push(Change::Add { side: Side::After(*own), text, origin });
            }
        }
        Some(changes)
    }

    fn code(&self, check: usize) -> Option<&str> {
        let (index, check) = &self.checks[check];
        code_beside(self.test.file, &self.draft.lines[*index], check)
    }

    fn lead_alone(&self, check: usize) -> String {
        let (index, check) = &self.checks[check];
        lead_alone(self.test.file, &self.draft.lines[*index], check)
    }

    /// A check that grew over such text would hide it.
    fn has_excluded_text_beside(&self, row: &Row) -> bool {
        let (matcher, found) = (self.subject.matcher, &row.found.range);
        let line = matcher.input.span(matcher.input.line_at(found.start));
        let sides = [line.start..found.start, found.end.min(line.end)..line.end];
        self.subject.exclusions(row.step.check).any(|(_, excluded)| {
            sides.iter().any(|side| matcher.find(excluded, side.clone(), &row.step.variables).is_some())
        })
    }

    fn edited_line(&self, rows: &[Row], index: usize, style: &mut Style) -> String {
        let row = &rows[index];
        let (old, matcher) = (&self.checks[row.step.check].1, self.subject.matcher);
        let mut check = Check { directive: row.directive, ..old.clone() };
        if row.step.is_moved {
            check.lead = self.lead_alone(row.step.check).into();
        }
        if let Some(rewrite) = &row.step.rewrite {
            let place = Place {
                directive: row.directive,
                line: rewrite.check.line,
                is_new: false,
                lead: &check.lead,
                variables: &row.step.variables,
            };
            let mut wording = rewrite.wording.clone();
            if self.follows_habits && !self.has_excluded_text_beside(row) {
                widen_like_neighbours(&matcher.input, rows, index, &mut wording);
            }
            let pattern = self.styled(wording, &self.subject.checks[row.step.check].pattern, &place, style, |range| {
                &matcher.input.text()[range]
            });
            let spelling = old.pattern.spelling();
            let blanks = &spelling[spelling.trim_end_matches(BLANKS).len()..];
            (check.padding, check.pattern) = match matcher.settings.matches_margins() {
                true => ("", pattern),
                false => (old.padding, pattern.respelled([pattern.spelling().trim_matches(BLANKS), blanks].concat())),
            };
        }
        if check.directive == old.directive || matcher.settings.matches_margins() {
            return check.to_string();
        }
        // It is laid out as the nearest check with its new directive is.
        let mut nearest: Vec<usize> =
            (row.step.check.saturating_sub(8)..self.checks.len().min(row.step.check + 8)).collect();
        nearest.sort_by_key(|index| index.abs_diff(row.step.check));
        let mut nearest = nearest.into_iter().map(|index| &self.checks[index].1);
        if let Some(model) = nearest.find(|it| it.directive == check.directive && it.lead.trim() == check.lead.trim()) {
            check.padding = model.padding;
            if self.code(row.step.check) == Some("") {
                check.lead = model.lead.clone();
            }
        }
        check.to_string()
    }

    fn styled<'t>(
        &self,
        mut wording: Wording,
        like: &Pattern,
        place: &Place,
        style: &mut Style,
        new_text: impl Fn(Range<usize>) -> &'t str,
    ) -> Pattern<'static> {
        if like.is_literal() {
            return wording.pattern(like, new_text);
        }
        style.make_portable(&mut wording, place.line);
        if self.follows_habits {
            style.follow_habits(&mut wording, place);
        }
        style.open_addresses(&mut wording);
        let is_in_block_comment = self.test.file.language == Language::C && !place.lead.contains("//");
        harmless_after(like, wording.pattern(like, new_text), is_in_block_comment)
    }

    /// The check for a line that a chain gains between two rows, and the line that its `@LINE` counts from.
    fn new_line(&self, line: usize, neighbours: [&Row; 2], style: &mut Style) -> Option<(String, usize)> {
        let (matcher, input) = (self.subject.matcher, &self.subject.matcher.input);
        let check_of = |row: &Row| &self.checks[row.step.check].1;
        let model = *neighbours.iter().find(|row| check_of(row).directive == Directive::Next).unwrap_or(&neighbours[1]);
        let (like, origin) = (check_of(model), self.draft.lines[self.checks[model.step.check].0].origin);
        let is_theirs = |prefix: &&&str| {
            neighbours
                .iter()
                .any(|row| (is_chained(row.directive) || row.step.is_split) && check_of(row).prefix == **prefix)
        };
        let prefix = self.prefixes.iter().find(is_theirs).or(self.prefixes.first())?;

        let lead = self.lead_alone(model.step.check);
        let range = of_new_line(matcher, line, neighbours);
        let keeps_blanks =
            like.pattern.spelling().trim().contains('\t') || like.pattern.spelling().trim().contains("  ");
        let new_text =
            |range: Range<usize>| if keeps_blanks { self.as_written(line, range) } else { &input.text()[range] };
        let place = Place {
            directive: Directive::Next,
            line: self.subject.checks[model.step.check].line,
            is_new: true,
            lead: &lead,
            variables: &neighbours[1].step.variables,
        };
        let mut wording = Wording::of_new(range.clone());
        // FileCheck would find it in what the previous check leaves of its line.
        if input
            .text()
            .get(neighbours[0].found.range.end..input.span(line).start)
            .is_some_and(|it| line == neighbours[1].gained.start && it.contains(&input.text()[range.clone()]))
        {
            let anchor = Piece::Regex(if range.start == input.span(line).start { "^" } else { "^ *" }).to_string();
            wording.0.insert(0, Stretch { range: range.start..range.start, source: Source::Piece(anchor) });
        }
        let padding = self.padding(line, model);
        let (directive, padding, pattern) = match () {
            _ if input.line(line).is_empty() => (Directive::Empty, "", Pattern::default()),
            _ if range.is_empty() => (Directive::Next, &*padding, Pattern::from_iter([Piece::Regex("^[[:blank:]]+$")])),
            _ => (Directive::Next, &*padding, self.styled(wording, &Pattern::default(), &place, style, new_text)),
        };
        let padding = if matcher.settings.matches_margins() { "" } else { padding };
        let check = Check { lead: lead.into(), prefix: (*prefix).into(), directive, modifiers: "", padding, pattern };
        Some((check.to_string(), origin))
    }

    /// A range of the input, with the blanks that the tool wrote there.
    fn as_written(&self, line: usize, range: Range<usize>) -> &str {
        let (input, written) = (&self.subject.matcher.input, self.output[line]);
        let is_blank = |at: usize| written[at..].starts_with(BLANKS) && !self.subject.matcher.settings.keeps_blanks;
        let starts = (0..=written.len())
            .filter(|&at| at == 0 || !(written.is_char_boundary(at - 1) && is_blank(at - 1) && is_blank(at)));
        let offset = |at: usize| starts.clone().nth(at - input.span(line).start);
        offset(range.start)
            .zip(offset(range.end))
            .and_then(|(start, end)| written.get(start..end))
            .unwrap_or(&input.text()[range])
    }

    /// The model's, and where the checks are indented as the output is, more or less as this line is.
    fn padding(&self, line: usize, model: &Row) -> Cow<'_, str> {
        let padding = self.checks[model.step.check].1.padding;
        let indentation = |line: usize| crate::text::indentation(self.output.get(line).copied().unwrap_or_default());
        let of_model = indentation(self.subject.matcher.input.line_at(model.found.range.start));
        match padding {
            "" if self.checks[model.step.check].1.directive == Directive::Empty => " ".into(),
            _ if padding.contains('\t') || padding.len() <= of_model.max(1) => padding.into(),
            _ => " ".repeat(padding.len() - of_model + indentation(line)).into(),
        }
    }
}
