//! The checks that follow each line of an llvm-mc test.

use std::borrow::Cow;

use super::prefixes::{Choice, Prefixes, Strategy};
use super::values::Dialect;
use super::variables::{Naming, Numbering, Variables};
use super::{Care, Gap};
use crate::output::{Answer, escaped};
use crate::release::Release;

pub struct InstructionChecks<'a> {
    prefixes: Prefixes<'a>,
    marker: &'a str,
    release: Release,
    care: Care,
    numbering: Numbering,
    is_used: Vec<bool>,
}

impl<'a> InstructionChecks<'a> {
    pub fn new(
        prefix_lists: impl Iterator<Item = &'a [String]>,
        marker: &'a str,
        release: Release,
        care: Care,
    ) -> Self {
        let prefixes = Prefixes::new(prefix_lists);
        Self {
            is_used: vec![false; prefixes.names.len()],
            prefixes,
            marker,
            release,
            care,
            numbering: Numbering::default(),
        }
    }

    /// Adds the checks for a line, given each run's answer to it. `is_owed` is asked of a prefix.
    pub fn instruction(
        &mut self,
        text: &str,
        answers: &[&Answer],
        is_owed: impl Fn(&str) -> bool,
        lines: &mut Vec<String>,
    ) -> Option<Gap> {
        let agree = |prefix: usize, _: &[usize]| self.prefixes.agree(prefix, |run| answers[run]);
        let mut chosen = self.prefixes.choose(Strategy::WidestFirst.unless_repaired(self.care), agree);
        if self.release.sorts_mc_prefixes() {
            chosen.sort_by_key(|choice| self.prefixes.names[choice.prefix]);
        }
        let uncovered: Vec<usize> = self.prefixes.uncovered(&chosen).filter(|&run| !answers[run].is_empty()).collect();

        let first = lines.len();
        for Choice { prefix, .. } in chosen {
            self.is_used[prefix] = true;
            let (marker, name) = (self.marker, self.prefixes.names[prefix]);
            match answers[self.prefixes.runs_of[prefix][0]] {
                Answer::Diagnostic(message) => {
                    lines.push(format!(
                        "{marker} {name}: :[[@LINE-{}]]{}",
                        lines.len() - first + 1,
                        self.literal(message)
                    ));
                }
                Answer::Lines(printed) => {
                    let directive = |index| if index == 0 { "" } else { "-NEXT" };
                    lines.extend(
                        self.patterns(printed)
                            .iter()
                            .enumerate()
                            .map(|(index, it)| format!("{marker} {name}{}: {it}", directive(index))),
                    );
                }
            }
        }

        let printed = |answer: &&Answer| match answer {
            Answer::Diagnostic(message) => Some(message.clone()),
            Answer::Lines(lines) => Some(lines.join("\n")),
        };
        let is_loss = uncovered
            .iter()
            .flat_map(|&run| &self.prefixes.of_run[run])
            .any(|&prefix| is_owed(self.prefixes.names[prefix]));
        (!uncovered.is_empty()).then(|| Gap {
            subject: format!("`{text}`"),
            uncovered,
            texts: answers.iter().map(printed).collect(),
            is_loss,
        })
    }

    fn literal<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.care.is_verbatim { escaped(text) } else { text.into() }
    }

    fn patterns(&mut self, printed: &[String]) -> Vec<String> {
        // Upstream means to drop `.text`, and drops any line with `text` after its start.
        let kept = printed.iter().filter(|line| self.care.is_verbatim || !line.contains("text"));
        let kept: Vec<Cow<str>> = kept.map(|line| self.literal(line)).collect();
        if !self.release.checks_each_mc_line() && !self.care.is_verbatim {
            return if kept.is_empty() { Vec::new() } else { vec![kept.concat()] };
        }
        let naming = Naming {
            care: self.care,
            clash_prefix: None,
            keeps_leading_dots: true,
            block_names_are_stable: false,
            tbaa: None,
            forgets_at_labels: true,
        };
        let mut patterns =
            Variables::new(naming, Vec::new(), &mut self.numbering).generalize(&kept, Dialect::Assembly, &[]);
        patterns.iter_mut().filter(|line| line.starts_with("# <MCInst ")).for_each(|line| line.push_str("{{$}}"));
        patterns
    }

    /// What `--sort` orders a disassembler's line by.
    pub fn least_encoding(&self, answers: &[&Answer]) -> Option<String> {
        let agreed = (0..self.prefixes.names.len()).filter(|&prefix| self.prefixes.agree(prefix, |run| answers[run]));
        let agreed = agreed.map(|prefix| &self.prefixes.runs_of[prefix]);
        let texts = agreed
            .filter_map(|runs| if let Answer::Lines(lines) = answers[runs[0]] { Some(lines.join("\n")) } else { None });
        texts.filter(|text| text.contains("encoding:")).min()
    }

    pub fn used_prefixes(&self) -> impl Iterator<Item = &'a str> {
        self.prefixes.names.iter().zip(&self.is_used).filter(|(_, is_used)| **is_used).map(|(name, _)| *name)
    }
}
