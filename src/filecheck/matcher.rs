//! Finds where one pattern matches, by FileCheck's rules. It serves searches; verdicts are the real FileCheck's.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::attempt::{Attempt, Resolved};
use super::check::{Check, Directive};
use super::input::Input;
use super::pattern::{Numeric, Pattern, Piece};
use super::posix::Regex;
use super::settings::Settings;
use super::variables::{NumberFormat, Value, Variables};
use crate::text::BLANKS;

/// Indexing the input costs about as much as scanning it this many times.
const SCANS_PER_INDEX: usize = 40;

/// A check that is ready to be matched.
pub struct Compiled {
    pub directive: Directive,
    /// As far as it is matched: with or without the blanks around it.
    pub pattern: Pattern<'static>,
    /// One for each piece of the pattern.
    pub parts: Vec<Part>,
    /// The value of `@LINE`.
    pub line: usize,
}

pub struct Part {
    pub accepts: Accepts,
    pub defines: Option<Rc<str>>,
    /// Of a numeric block that states one, or that has no expression.
    pub format: Option<NumberFormat>,
}

pub enum Accepts {
    Text(String),
    Regex(Rc<Regex>),
    Variable(Rc<str>),
    /// The same text as the part with this index.
    Repeat(usize),
    Expression(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    pub range: Range<usize>,
    /// Where each part starts, and where the last ends.
    pub bounds: Vec<usize>,
}

/// One FileCheck command and its input.
pub struct Matcher<'a> {
    pub settings: &'a Settings,
    pub input: Input,
    regexes: RefCell<FxHashMap<String, Rc<Regex>>>,
    bytes_scanned: Cell<usize>,
}

impl Compiled {
    /// Nothing if it uses a variable that has no value.
    pub fn resolve<'a>(&'a self, part: &'a Part, variables: &'a Variables) -> Option<Resolved<'a>> {
        Some(match &part.accepts {
            Accepts::Text(text) => Resolved::Text(text.as_bytes().into()),
            Accepts::Regex(regex) => Resolved::Regex(regex),
            Accepts::Repeat(index) => Resolved::Repeat(*index),
            Accepts::Variable(name) => match variables.get(name)? {
                Value::Text(text) => Resolved::Text(text[..].into()),
                Value::Number(..) => return None,
            },
            Accepts::Expression(expression) => {
                let (number, implied) = variables.evaluate(expression, self.line)?;
                Resolved::Text(part.format.unwrap_or(implied).print(number).into_bytes().into())
            }
        })
    }
}

impl<'a> Matcher<'a> {
    pub fn new(settings: &'a Settings, output: &str) -> Self {
        Self { settings, input: Input::new(output, settings), regexes: RefCell::default(), bytes_scanned: Cell::new(0) }
    }

    pub fn regex(&self, source: &str) -> Rc<Regex> {
        let mut regexes = self.regexes.borrow_mut();
        regexes.get(source).cloned().unwrap_or_else(|| {
            let regex = Rc::new(Regex::new(&self.settings.canonical(source), self.settings.ignores_case));
            regexes.insert(source.into(), regex.clone());
            regex
        })
    }

    pub fn compile(&self, check: &Check, line: usize) -> Compiled {
        let spelling = match self.settings.matches_margins() {
            true => [check.padding, check.pattern.spelling()].concat(),
            false => check.pattern.spelling().trim_end_matches(BLANKS).into(),
        };
        self.compile_pattern(check.directive, check.pattern.respelled(spelling), line)
    }

    pub fn compile_pattern(&self, directive: Directive, pattern: Pattern<'static>, line: usize) -> Compiled {
        let mut parts: Vec<Part> = Vec::new();
        for piece in pattern.pieces() {
            let (accepts, defines, format) = match piece {
                Piece::Text(text) => (Accepts::Text(self.settings.canonical(text)), None, None),
                Piece::Regex(regex) => (Accepts::Regex(self.regex(regex)), None, None),
                Piece::Definition { name, regex } => (Accepts::Regex(self.regex(regex)), Some(name), None),
                Piece::Use(name) => match parts.iter().rposition(|part| part.defines.as_deref() == Some(name)) {
                    Some(index) => (Accepts::Repeat(index), None, None),
                    None => (Accepts::Variable(name.into()), None, None),
                },
                Piece::Line(offset) => (Accepts::Expression(format!("@LINE{offset}")), None, None),
                Piece::Numeric(Numeric { format, defines, expression }) if expression.trim().is_empty() => {
                    let format = format.map(NumberFormat::parse).unwrap_or_default();
                    (Accepts::Regex(self.regex(&format.regex())), defines, Some(format))
                }
                Piece::Numeric(Numeric { format, defines, expression }) => {
                    (Accepts::Expression(expression.into()), defines, format.map(NumberFormat::parse))
                }
            };
            parts.push(Part { accepts, defines: defines.map(|name| name.trim().into()), format });
        }
        Compiled { directive, pattern, parts, line }
    }

    /// The first match that lies `within` the range, and of those that start there the longest.
    pub fn find(&self, check: &Compiled, within: Range<usize>, variables: &Variables) -> Option<Match> {
        let text = self.input.compared().get(within.clone())?;
        if check.directive == Directive::Empty {
            let last = text.ends_with(b"\n").then(|| text.len() - 1).filter(|_| within.end == self.input.text().len());
            let start = within.start + memmem::find(text, b"\n\n").or(last)? + 1;
            return Some(Match { range: start..start, bounds: vec![start] });
        }
        let margins = (self.settings.matches_full_lines && check.directive != Directive::Not)
            .then(|| if self.settings.keeps_blanks { ["^", "$"] } else { ["^ *", " *$"] }.map(|it| self.regex(it)));
        let margin = usize::from(margins.is_some());
        let mut parts = Vec::with_capacity(check.parts.len() + 2 * margin);
        parts.extend(margins.iter().map(|[left, _]| Resolved::Regex(left)));
        for part in &check.parts {
            parts.push(match check.resolve(part, variables)? {
                Resolved::Text(text) if self.settings.ignores_case => Resolved::Text(text.to_ascii_lowercase().into()),
                Resolved::Repeat(index) => Resolved::Repeat(index + margin),
                other => other,
            });
        }
        parts.extend(margins.iter().map(|[_, right]| Resolved::Regex(right)));

        let mut bounds = self.scan(&parts, within.clone())?;
        bounds.iter_mut().for_each(|bound| *bound += within.start);
        let range = bounds[0]..bounds[parts.len()];
        bounds.truncate(bounds.len() - margin);
        bounds.drain(..margin);
        Some(Match { range, bounds })
    }

    /// Tries only the lines that hold the pattern's text.
    fn scan(&self, parts: &[Resolved], within: Range<usize>) -> Option<Vec<usize>> {
        let text = &self.input.compared()[within.clone()];
        let texts = || parts.iter().filter_map(|part| if let Resolved::Text(it) = part { Some(&it[..]) } else { None });
        let mut attempt = Attempt::new(parts, text);
        if parts.iter().any(|part| matches!(part, Resolved::Regex(regex) if regex.crosses_lines()))
            || texts().any(|text| text.contains(&b'\n'))
        {
            return attempt.starting_in(0..text.len());
        }
        let mut on_line = |line: usize| {
            let span = self.input.span(line);
            let span = span.start.saturating_sub(within.start)..span.end.min(within.end) - within.start;
            let after = |at, part: &[u8]| Some(at + find_in_line(&text[at..span.end], part)? + part.len());
            texts().try_fold(span.start, after).and_then(|_| attempt.starting_in(span))
        };
        let (mut line, last) = (self.input.line_at(within.start), self.input.line_at(within.end));
        if last - line < 3 {
            return (line..=last).find_map(on_line);
        }
        let is_worth_an_index = self.bytes_scanned.get() > SCANS_PER_INDEX * self.input.text().len().max(50_000);
        if is_worth_an_index && let Some(lines) = self.input.lines_that_may_hold(texts()) {
            let lines = lines[lines.partition_point(|&it| (it as usize) < line)..].iter().map(|&it| it as usize);
            return lines.take_while(|&it| it <= last).find_map(on_line);
        }
        let longest = texts().max_by_key(|text| text.len()).unwrap_or_default();
        let finder = memmem::Finder::new(longest);
        let found = loop {
            let start = self.input.span(line).start.max(within.start);
            let Some(offset) = finder.find(&text[start - within.start..]) else { break None };
            line = self.input.line_at(start + offset);
            match on_line(line) {
                None if line < last => line += 1,
                found => break found,
            }
        };
        self.bytes_scanned.set(self.bytes_scanned.get() + found.as_ref().map_or(text.len(), |bounds| bounds[0]));
        found
    }

    /// Gives the variables that the check defines their values.
    pub fn bind(&self, check: &Compiled, found: &Match, variables: &mut Variables) {
        for (part, bounds) in check.parts.iter().zip(found.bounds.windows(2)) {
            let Some(name) = &part.defines else { continue };
            let text = &self.input.text().as_bytes()[bounds[0]..bounds[1]];
            let implied = match &part.accepts {
                Accepts::Expression(expression) => variables.evaluate(expression, check.line).map(|(_, it)| it),
                _ => None,
            };
            let value = match part.format.or(implied) {
                Some(format) => Value::Number(format.read(text).unwrap_or_default(), format),
                None => Value::Text(text.into()),
            };
            variables.set(name.clone(), value);
        }
    }
}

/// For so short a text, preparing a searcher would cost more than the search.
fn find_in_line(line: &[u8], part: &[u8]) -> Option<usize> {
    part.first().map_or(Some(0), |&first| memchr::memchr_iter(first, line).find(|&at| line[at..].starts_with(part)))
}
