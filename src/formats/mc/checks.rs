//! The checks that follow each line of an llvm-mc test.

use super::batch::{Answer, diagnostic_in};
use crate::filecheck::{Check, Directive, Pattern, Piece};
use crate::formats::asm::find_instruction_numbers;
use crate::generate::upstream::prefix_choice::widest_first;
use crate::generate::{Choice, Gap, Job, Naming, Numbering, PinsByText, Prefixes, Repair, Variables};
use crate::syntax::{Line, NewLine};

pub struct InstructionChecks<'a> {
    job: &'a Job<'a>,
    prefixes: Prefixes<'a>,
    pins: Vec<PinsByText<'a>>,
    numbering: Numbering,
    is_used: Vec<bool>,
}

impl<'a> InstructionChecks<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        let prefixes = Prefixes::new(job.members.iter().map(|member| &member.prefixes[..]));
        let answer_in = |line| diagnostic_in(line).unwrap_or(line);
        let pins = job.members.iter().map(|it| PinsByText::new(it.run, it.output.lines().map(answer_in))).collect();
        Self { job, is_used: vec![false; prefixes.names.len()], prefixes, pins, numbering: Numbering::default() }
    }

    /// Adds the checks for a line, given each run's answer to it. `old` are the checks below the line.
    pub fn instruction(
        &mut self,
        text: &str,
        answers: &[&Answer],
        old: &[Line],
        lines: &mut Vec<NewLine>,
    ) -> Option<Gap> {
        let agree = |prefix: usize| self.prefixes.agree(prefix, |run| answers[run]);
        let is_exact = self.job.repairs.has(Repair::OneBlockPerRun);
        let mut chosen = if is_exact { self.prefixes.choose(agree) } else { widest_first(&self.prefixes, agree) };
        if self.job.release.sorts_mc_prefixes() {
            chosen.sort_by_key(|choice| self.prefixes.names[choice.prefix]);
        }
        let uncovered: Vec<usize> = self.prefixes.uncovered(&chosen).filter(|&run| !answers[run].is_empty()).collect();

        for Choice { prefix, .. } in chosen {
            self.is_used[prefix] = true;
            let patterns = match answers[self.prefixes.runs_of[prefix][0]] {
                Answer::Diagnostic(message) => {
                    let (offset, text) = (format!("-{}", lines.len() + 1), self.job.repairs.literal(message));
                    vec![(message, Pattern::from_iter([Piece::Text(":"), Piece::Line(&offset), Piece::Text(&text)]))]
                }
                Answer::Lines(printed) => self.patterns(printed, old),
            };
            for (index, (printed, pattern)) in patterns.into_iter().enumerate() {
                let directive = if index == 0 { Directive::Plain } else { Directive::Next };
                let check =
                    Check::new(self.job.file.language.marker(), self.prefixes.names[prefix], directive, " ", pattern);
                let pins = self.prefixes.runs_of[prefix].iter().filter_map(|&run| self.pins[run].take(printed));
                lines.push(NewLine::Check(check, pins.collect()));
            }
        }

        let printed = |answer: &&Answer| match answer {
            Answer::Diagnostic(message) => Some(message.clone()),
            Answer::Lines(lines) => Some(lines.join("\n")),
        };
        let mut prefixes = uncovered.iter().flat_map(|&run| &self.job.members[run].prefixes);
        let is_loss = prefixes.any(|prefix| self.job.is_new || old.iter().any(|line| line.prefix() == Some(prefix)));
        let texts = self.job.members.iter().map(|member| member.run).zip(answers.iter().map(printed));
        (!uncovered.is_empty()).then(|| Gap {
            subject: format!("`{text}`"),
            uncovered,
            texts: texts.collect(),
            is_loss,
        })
    }

    /// Each with the printed line that it is for.
    fn patterns<'p>(&mut self, printed: &'p [String], old: &[Line]) -> Vec<(&'p String, Pattern<'static>)> {
        let (repairs, is_verbatim) = (self.job.repairs, self.job.repairs.has(Repair::Verbatim));
        // Upstream means to drop `.text`, and drops any line with `text` after its start.
        let is_owed = self.job.is_new || old.iter().any(|line| line.pattern().contains("text"));
        let kept =
            printed.iter().filter(|line| is_verbatim || !line.contains("text") || (is_owed && !line.starts_with('.')));
        let texts: Vec<_> = kept.clone().map(|line| repairs.literal(line)).collect();
        if !self.job.release.checks_each_mc_line() && !is_verbatim {
            return kept.zip([Pattern::new(texts.concat())]).collect();
        }
        let mut variables = Variables::new(Naming::plain(repairs), Vec::new(), &mut self.numbering);
        let mut patterns: Vec<_> = kept.zip(variables.generalize(&texts, find_instruction_numbers, &[])).collect();
        let instructions = patterns.iter_mut().filter(|(line, _)| line.starts_with("# <MCInst "));
        instructions.for_each(|(_, pattern)| pattern.push(Piece::Regex("$")));
        patterns
    }

    pub fn used_prefixes(&self) -> impl Iterator<Item = &'a str> {
        self.prefixes.names.iter().zip(&self.is_used).filter(|(_, is_used)| **is_used).map(|(name, _)| *name)
    }
}
