//! What llvm-mc says to each line of a test, learnt from one run over many lines.
//!
//! Between the lines go markers that the tool prints back in order. Diagnostics carry line numbers.

use std::fmt::Write;

use crate::error::Result;
use crate::formats::tools::Printed;
use crate::text::{BLANKS, split_digits};

const MARKER: &str = "__utc_line_";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// From the column on, such as `:5: error: …`.
    Diagnostic(String),
    Lines(Vec<String>),
}

/// What a RUN line asks of the tool.
#[derive(Clone, Copy)]
pub struct View {
    pub disassembles: bool,
    /// Whether FileCheck would see the tool's stdout and its stderr.
    pub visible: [bool; 2],
    /// `-filetype=null`.
    pub prints_nothing: bool,
}

pub struct Batch<'a> {
    pub view: View,
    /// Runs the tool on this input.
    pub run: &'a (dyn Fn(&str) -> Result<Printed> + Sync),
}

impl Answer {
    /// From all that the tool printed for one line.
    pub fn of<'a>(printed: impl Iterator<Item = &'a str>) -> Self {
        let mut lines = Vec::new();
        for line in printed {
            if let Some(diagnostic) = diagnostic_in(line) {
                return Self::Diagnostic(diagnostic.to_owned());
            }
            lines.extend(is_answer(line).then(|| line.trim_start_matches(BLANKS).to_owned()));
        }
        Self::Lines(lines)
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Lines(lines) if lines.is_empty())
    }
}

pub fn is_answer(line: &str) -> bool {
    !matches!(line.trim(), "" | ".text")
}

pub fn diagnostic_in(line: &str) -> Option<&str> {
    let at = [": error: ", ": warning: "].iter().filter_map(|severity| line.find(severity)).min()?;
    let before = crate::text::without_trailing_digits(&line[..at]);
    Some(&line[before.strip_suffix(':').filter(|_| before.len() < at)?.len()..])
}

impl Batch<'_> {
    pub fn answers(&self, lines: &[&str]) -> Result<Vec<Answer>> {
        if self.view.disassembles { self.disassemble(lines, 0) } else { self.assemble(lines) }
    }

    /// `.globl` is a marker in every object format, emits nothing, and may be repeated by a macro.
    fn assemble(&self, lines: &[&str]) -> Result<Vec<Answer>> {
        let mut input = String::new();
        for (index, line) in lines.iter().chain([&""]).enumerate() {
            writeln!(input, ".globl {MARKER}{index}\n{line}").expect("writing to a string cannot fail");
        }
        let printed = (self.run)(&input)?;
        let mut outputs = vec![Vec::new(); lines.len() + 1];
        let mut current = None;
        for line in printed.stdout.lines() {
            match line.split_once(MARKER).and_then(|(_, rest)| split_digits(rest).0.parse::<usize>().ok()) {
                Some(index) => current = current.max(Some(index.min(lines.len()))),
                None => current.into_iter().for_each(|index| outputs[index].push(line)),
            }
        }
        outputs.pop();
        Ok(self.combined(outputs, &diagnostics(&printed.stderr, lines.len())))
    }

    /// A disassembler prints only instructions, so one of the test's own is the marker: it comes twice at the start,
    /// which shows what it prints, and then after each line. `[]` keeps one line's bytes from running into the next.
    fn disassemble(&self, lines: &[&str], marker_index: usize) -> Result<Vec<Answer>> {
        let marker = lines.get(marker_index).copied().unwrap_or_default();
        let others: Vec<&str> = lines.iter().copied().filter(|line| *line != marker).collect();
        let twice = [marker].into_iter().filter(|_| !others.is_empty());
        let items: Vec<&str> =
            [marker].into_iter().chain(twice).chain(others.iter().flat_map(|line| [line, marker])).collect();
        let input: String = items.iter().flat_map(|item| ["[]\n", item, "\n"]).collect();
        let printed = (self.run)(&input)?;
        let stdout: Vec<&str> = printed.stdout.lines().filter(|line| is_answer(line)).collect();
        let found = diagnostics(&printed.stderr, items.len());
        if others.is_empty() {
            return Ok(vec![self.combined(vec![stdout], &found).remove(0); lines.len()]);
        }

        let own: Vec<Option<&str>> = found.iter().skip(2).step_by(2).copied().collect();
        let is_sound = found[0].is_none();
        let pieces = if self.view.visible[0] {
            split_at_markers(&stdout, others.len())
        } else {
            Some(vec![Vec::new(); others.len() + 1])
        };
        if let Some(pieces) = pieces.filter(|_| is_sound) {
            let answers = self.combined(pieces, &[None].into_iter().chain(own).collect::<Vec<_>>());
            let mut rest = answers[1..].iter();
            return Ok(lines
                .iter()
                .filter_map(|line| if *line == marker { answers.first() } else { rest.next() })
                .cloned()
                .collect());
        }
        let sound_line =
            own.iter().position(Option::is_none).and_then(|at| lines.iter().position(|line| *line == others[at]));
        match sound_line {
            Some(index) if !is_sound && marker_index == 0 => self.disassemble(lines, index),
            // Nothing decodes cleanly. What is left of such lines matters less than their diagnostics.
            None if self.view.visible[1] => {
                let mut rest = own.iter();
                let diagnostic = |line: &&str| if *line == marker { found[0] } else { rest.next().copied().flatten() };
                Ok(self.combined(vec![Vec::new(); lines.len()], &lines.iter().map(diagnostic).collect::<Vec<_>>()))
            }
            // Some line prints as the marker does.
            _ => {
                let (left, right) = lines.split_at(lines.len() / 2);
                let (left, right) =
                    rayon::join(|| self.disassemble(left, left.len() / 2), || self.disassemble(right, right.len() / 2));
                Ok([left?, right?].concat())
            }
        }
    }

    fn combined(&self, outputs: Vec<Vec<&str>>, diagnostics: &[Option<&str>]) -> Vec<Answer> {
        let answers = outputs.into_iter().zip(diagnostics).map(|(output, diagnostic)| {
            let visible = diagnostic.filter(|_| self.view.visible[1]).into_iter();
            Answer::of(visible.chain(output.into_iter().filter(|_| self.view.visible[0])))
        });
        answers.collect()
    }
}

/// The first diagnostic for each even line of the input.
fn diagnostics(stderr: &str, count: usize) -> Vec<Option<&str>> {
    let mut found = vec![None; count];
    for line in stderr.lines().filter(|line| diagnostic_in(line).is_some()) {
        let number = line.strip_prefix("<stdin>:").and_then(|rest| split_digits(rest).0.parse::<usize>().ok());
        if let Some(slot) =
            number.filter(|number| number % 2 == 0).and_then(|number| found.get_mut((number / 2).checked_sub(1)?))
        {
            slot.get_or_insert(line);
        }
    }
    found
}

/// The marker's own output, then that of each of `count` lines, if the markers are all there and no more.
fn split_at_markers<'a>(stdout: &[&'a str], count: usize) -> Option<Vec<Vec<&'a str>>> {
    let length = (1..=stdout.len() / 2).find(|&length| stdout[..length] == stdout[length..2 * length])?;
    let (marker, mut rest) = (&stdout[..length], &stdout[2 * length..]);
    let mut pieces = vec![marker.to_vec()];
    while let Some(at) = rest.windows(length).position(|window| window == marker) {
        pieces.push(rest[..at].to_vec());
        rest = &rest[at + length..];
    }
    (pieces.len() == count + 1 && rest.is_empty()).then_some(pieces)
}
