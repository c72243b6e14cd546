//! The checks that follow each line of an llvm-mc test.

use std::borrow::Cow;

use super::sharing::Prefixes;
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
        let runs_of = &self.prefixes.runs_of;
        let agree = |prefix: usize| runs_of[prefix].iter().all(|&run| answers[run] == answers[runs_of[prefix][0]]);
        let mut chosen =
            if self.care.one_block_per_run { self.prefixes.cover(agree) } else { self.widest_first(agree) };
        if self.release.sorts_mc_prefixes() {
            chosen.sort_by_key(|&prefix| self.prefixes.names[prefix]);
        }
        let is_covered = |run: usize| self.prefixes.of_run[run].iter().any(|prefix| chosen.contains(prefix));
        let uncovered: Vec<usize> =
            (0..answers.len()).filter(|&run| !is_covered(run) && !answers[run].is_empty()).collect();

        let first = lines.len();
        for prefix in chosen {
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

    /// Upstream's choice. A prefix that is turned down still uses up its runs.
    fn widest_first(&self, agree: impl Fn(usize) -> bool) -> Vec<usize> {
        let runs_of = &self.prefixes.runs_of;
        let mut usable: Vec<usize> = (0..runs_of.len()).filter(|&prefix| agree(prefix)).collect();
        usable.sort_by_key(|&prefix| std::cmp::Reverse(runs_of[prefix].len()));
        let mut is_spent = vec![false; self.prefixes.of_run.len()];
        usable.retain(|&prefix| {
            runs_of[prefix].iter().filter(|&&run| std::mem::replace(&mut is_spent[run], true)).count() == 0
        });
        usable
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
        let agreed =
            self.prefixes.runs_of.iter().filter(|runs| runs.iter().all(|&run| answers[run] == answers[runs[0]]));
        let texts = agreed
            .filter_map(|runs| if let Answer::Lines(lines) = answers[runs[0]] { Some(lines.join("\n")) } else { None });
        texts.filter(|text| text.contains("encoding:")).min()
    }

    pub fn used_prefixes(&self) -> impl Iterator<Item = &'a str> {
        self.prefixes.names.iter().zip(&self.is_used).filter(|(_, is_used)| **is_used).map(|(name, _)| *name)
    }
}
