//! The old or the new text of a test, read without knowing its language or running anything.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::shape::{Mention, Shapes};
use crate::filecheck::{Check, Directive};
use crate::lit::{named_prefixes, readings};
use crate::syntax::{ScriptLine, labelled_function, name_in_label, script_of};
use crate::text::{consists_of, is_word, lines_with_offsets};

pub const GLOBALS: &str = "(globals)";
pub const UNLABELLED: &str = "(unlabelled)";

pub struct CheckLine<'a> {
    /// That of its line in the test.
    pub index: usize,
    pub prefix: &'a str,
    pub directive: Directive,
    pub is_literal: bool,
    /// The blanks after the colon, where FileCheck minds them.
    pub padding: Option<&'a str>,
    /// Where its pattern starts in the line.
    pub pattern_start: usize,
    pub shape: usize,
    /// Into `Side::mentions`.
    pub mentions: Range<usize>,
    /// The function or section that starts here.
    pub opens: Option<&'a str>,
}

/// A RUN line that feeds FileCheck.
pub struct Run {
    /// What comes before FileCheck, which tells the line from the others.
    pub command: String,
    pub prefixes: Vec<String>,
}

pub struct Side<'a> {
    pub lines: Vec<&'a str>,
    pub checks: Vec<CheckLine<'a>>,
    pub mentions: Vec<Mention<'a>>,
    /// Each unbroken run of `checks` with one prefix, so that a RUN line's are found without looking at them all.
    pub prefix_runs: Vec<(&'a str, Range<usize>)>,
    /// The code before a check on the same line, with the index of that line.
    pub leads: Vec<(usize, &'a str)>,
    pub script: Vec<ScriptLine>,
    pub runs: Vec<Run>,
}

/// Both texts of a test. Wherever there are two of a thing, the old one is first.
pub struct Sides<'a> {
    pub sides: [Side<'a>; 2],
    pub shapes: Shapes,
}

impl<'a> Sides<'a> {
    pub fn read(texts: [&'a str; 2]) -> Self {
        let mut sides = texts.map(Side::without_checks);
        let script = || sides.iter().flat_map(|side| &side.script);
        let mut shapes = Shapes::default();
        shapes.is_strict = script().any(|line| line.text.contains("-strict-whitespace"));
        let named = sides.iter().flat_map(|side| &side.runs).flat_map(|run| &run.prefixes);
        let mut prefixes: FxHashSet<String> = named.cloned().collect();
        // The readings leave out some branches of nested `%if`s, and what only the suite's substitutions use.
        let unread = script().filter(|line| line.text.contains("%{") && gives_prefixes(&line.text));
        prefixes.extend(unread.flat_map(|line| named_prefixes(&line.text)));
        // A substitution may hide a prefix, and the RUN line may be in another file.
        prefixes.insert("CHECK".into());
        // Most lines start as the one above does, and so have nothing new to say.
        let mut head = "\n";
        let has_new_head = |line: &&&'a str| {
            let is_new = !line.starts_with(head);
            head = if is_new { line.find(':').map_or(head, |colon| &line[..=colon]) } else { head };
            is_new
        };
        let lines = sides.iter().flat_map(|side| &side.lines).filter(has_new_head);
        for check in lines.filter_map(|line| Check::in_comment(line)) {
            let is_evident = check.directive != Directive::Plain && !prefixes.contains(&*check.prefix);
            // A stray `CHECK-SAME-NEXT:` must not make a prefix of `CHECK-SAME`.
            let is_prefix =
                |it: &str| consists_of(it, |byte| is_word(byte) || byte == b'-') && Directive::split(it).0 == it;
            if is_evident && is_prefix(&check.prefix) {
                prefixes.insert(check.prefix.into_owned());
            }
        }
        sides.iter_mut().for_each(|side| side.read_checks(&prefixes, &mut shapes));
        Self { sides, shapes }
    }
}

impl<'a> Side<'a> {
    fn without_checks(text: &'a str) -> Self {
        let script = script_of(text).unwrap_or_default();
        let runs = readings(&script).into_iter().filter(|it| gives_prefixes(it)).map(|text| {
            let command = text.split("FileCheck").next().unwrap_or_default().to_owned();
            Run { command, prefixes: named_prefixes(&text) }
        });
        let runs = runs.collect();
        let lines = lines_with_offsets(text).map(|(_, line)| line.strip_suffix('\r').unwrap_or(line)).collect();
        Self {
            lines,
            checks: Vec::new(),
            prefix_runs: Vec::new(),
            mentions: Vec::new(),
            leads: Vec::new(),
            script,
            runs,
        }
    }

    fn read_checks(&mut self, prefixes: &FxHashSet<String>, shapes: &mut Shapes) {
        let mut follows_separator = false;
        self.checks.reserve(self.lines.len());
        for (index, &line) in self.lines.iter().enumerate() {
            let line = if shapes.is_strict { line } else { line.trim_end() };
            let Some(check) = Check::find(line, |prefix| prefixes.contains(prefix), &["COM", "RUN"]) else {
                follows_separator = is_separator(line);
                continue;
            };
            let (lead, rest) = line.split_at(check.lead.len());
            let prefix = &rest[..check.prefix.len()];
            let pattern_start = line.len() - check.pattern.spelling().len();
            let pattern = &line[pattern_start..];
            let first_mention = self.mentions.len();
            let shape = shapes.add(&check.pattern, pattern, &mut self.mentions);
            let mut opens = match check.directive {
                Directive::Label if ["sym_name = ", "':", ">:"].iter().any(|it| pattern.contains(it)) => {
                    Some(name_in_label(pattern))
                }
                Directive::Label => Some(labelled_function(pattern).map_or(pattern, |(name, _)| name)),
                Directive::Plain if pattern.starts_with("define") => labelled_function(pattern).map(|(name, _)| name),
                _ => (follows_separator && !pattern.starts_with("Function Attrs")).then_some(GLOBALS),
            };
            if let Some(previous) = self.checks.last_mut().filter(|it| opens.is_some() && it.prefix == prefix)
                && shapes[previous.shape].template.starts_with("Function Attrs")
            {
                previous.opens = opens.take();
            }
            follows_separator = false;
            let is_comment_marker = lead.bytes().all(|byte| b" \t;/#@!*%-<".contains(&byte));
            self.leads.extend((!is_comment_marker).then_some((index, lead)));
            match self.prefix_runs.last_mut().filter(|it| it.0 == prefix) {
                Some((_, checks)) => checks.end += 1,
                None => self.prefix_runs.push((prefix, self.checks.len()..self.checks.len() + 1)),
            }
            self.checks.push(CheckLine {
                index,
                prefix,
                directive: check.directive,
                is_literal: !check.modifiers.is_empty(),
                padding: shapes.is_strict.then(|| &line[pattern_start - check.padding.len()..pattern_start]),
                pattern_start,
                shape,
                mentions: first_mention..self.mentions.len(),
                opens,
            });
        }
    }

    /// Whether a RUN line gives the variable its value, so that its name matters.
    pub fn is_given(&self, name: &str) -> bool {
        let mut options = self.script.iter().flat_map(|line| line.text.split("-D").skip(1));
        options.any(|it| {
            it.split_once('=').is_some_and(|(it, _)| it.rsplit([' ', '#', ',', '"', '\'']).next() == Some(name))
        })
    }
}

impl CheckLine<'_> {
    /// All that FileCheck minds about a check, but for its prefix and its variables.
    pub fn form(&self) -> (usize, Directive, bool, Option<&str>) {
        (self.shape, self.directive, self.is_literal, self.padding)
    }
}

fn gives_prefixes(command: &str) -> bool {
    command.contains("FileCheck") || command.contains("check-prefix")
}

/// The line that opens and closes a section of checks on globals, such as `;.`.
fn is_separator(line: &str) -> bool {
    matches!(line.trim(), ";." | "//." | "#.")
}

/// Nothing but blanks and comment markers, which generators add and remove as they go.
pub fn is_filler(text: &str) -> bool {
    text.bytes().all(|byte| b" \t\r;/#@".contains(&byte)) || is_separator(text)
}
