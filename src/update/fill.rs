//! Fills a layout's slots with the checks of instructions or of a report.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::Draft;
use super::passes::Member;
use super::repair::Repair;
use super::session::Session;
use super::write::PassWriter;
use super::{Note, answers};
use crate::checks::{self, InstructionChecks};
use crate::error::Result;
use crate::kind::Kind;
use crate::output::{Answer, escaped};
use crate::place::{self, Layout, Slot};
use crate::syntax::Language;

/// What filling the slots came to.
#[derive(Default)]
pub struct Filled<'a> {
    pub used_prefixes: FxHashSet<&'a str>,
    /// Functions in the output that were given no slot.
    pub unplaced: FxHashSet<&'a str>,
    /// What `--sort` orders each instruction by, if not its text.
    pub sort_keys: FxHashMap<&'a str, String>,
    /// Runs of llvm-mc that have nothing to say to any line.
    pub silent_runs: Vec<usize>,
}

impl<'a> PassWriter<'a> {
    pub(super) fn report_gaps(&self, session: &Session, runs: &[usize], gaps: Vec<checks::Gap>, draft: &mut Draft) {
        if let Some(first) = gaps.first() {
            let subjects = gaps.iter().map(|gap| gap.subject.clone()).collect();
            draft.notes.push(Note::Gap { subjects, line: session.line_of(runs[first.uncovered[0]]) });
        }
        draft.gaps.extend(gaps.into_iter().map(|gap| (runs.to_vec(), gap)));
    }

    pub(super) fn runs(&self) -> Vec<usize> {
        self.pass.members.iter().map(|member| member.run).collect()
    }

    pub(super) fn fill_instructions(
        &self,
        session: &mut Session,
        layout: &mut Layout,
        draft: &mut Draft,
    ) -> Result<Filled<'a>> {
        let file = self.file;
        let instructions = place::instruction_lines(file);
        let texts: Vec<&str> = instructions.iter().map(|(_, text)| *text).collect();
        let mut answers = answers::answers(session, self.execution, &self.runs(), file, &instructions)?;
        // The tool buffers its output and not its diagnostics, so the two do not come in the source's order.
        let is_diagnostic = |answer: &Answer| matches!(answer, Answer::Diagnostic(_));
        for own in answers.iter_mut().filter(|_| self.repairs.has(Repair::OnlyDiagnostics)) {
            if own.iter().any(is_diagnostic) {
                Arc::make_mut(own)
                    .iter_mut()
                    .filter(|it| !is_diagnostic(it))
                    .for_each(|it| *it = Answer::Lines(Vec::new()));
            }
        }
        let prefixes = self.pass.members.iter().map(|member| member.prefixes.as_slice());
        let mut writer = InstructionChecks::new(
            prefixes,
            file.language.marker(Kind::Mc),
            session.request.release(),
            self.repairs.care(),
        );
        let (mut filled, mut gaps) = (Filled::default(), Vec::new());
        layout.fill(|slot, lines| {
            let Slot::Instruction { line } = slot else { return Ok(()) };
            let position = instructions.partition_point(|(index, _)| *index < line);
            let own: Vec<&Answer> = answers.iter().map(|answers| &answers[position]).collect();
            let below = || file.lines[line + 1..].iter().map_while(|line| line.directive());
            gaps.extend(writer.instruction(
                texts[position].trim(),
                &own,
                |prefix| self.is_new || below().any(|it| it.prefix == prefix),
                lines,
            ));
            if self.pass.options.sort && file.language == Language::Encodings {
                filled.sort_keys.extend(writer.least_encoding(&own).map(|key| (texts[position], key)));
            }
            Ok(())
        })?;
        self.report_gaps(session, &self.runs(), gaps, draft);
        let is_silent = |(_, own): &(usize, &Arc<Vec<Answer>>)| own.iter().all(Answer::is_empty);
        filled.silent_runs = self.runs().into_iter().zip(&answers).filter(is_silent).map(|(run, _)| run).collect();
        filled.used_prefixes = writer.used_prefixes().collect();
        Ok(filled)
    }

    pub(super) fn fill_report(&self, layout: &mut Layout, draft: &mut Draft) -> Result<Filled<'a>> {
        let care = self.repairs.care();
        let text_of = |member: &Member| {
            self.outputs[member.run]
                .map(|it| if care.is_verbatim { escaped(it) } else { it.into() })
                .unwrap_or_default()
        };
        let texts: Vec<_> = self.pass.members.iter().map(text_of).collect();
        let runs: Vec<(&[String], &str)> =
            self.pass.members.iter().zip(&texts).map(|(member, text)| (&member.prefixes[..], &**text)).collect();
        let (mut checks, gaps) = match self.pass.kind {
            Kind::Mca => checks::report_checks(&runs, &place::negated_prefixes(self.file), care),
            _ => (
                runs.iter().flat_map(|(prefixes, text)| checks::trace_checks(&prefixes[0], text, care)).collect(),
                Vec::new(),
            ),
        };
        draft.gaps.extend(gaps.into_iter().map(|gap| (self.runs(), gap)));
        layout.fill(|_, lines| {
            lines.append(&mut checks);
            Ok(())
        })?;
        Ok(Filled::default())
    }
}
