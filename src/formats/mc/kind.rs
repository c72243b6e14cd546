//! Which RUN lines are llvm-mc's, and how their tests get checks.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::answers::answers;
use super::batch::Answer;
use super::checks::InstructionChecks;
use crate::error::Result;
use crate::formats::any_asm::expands_lines;
use crate::formats::format::{About, Candidate, FILTERS, Format, IR_OPTIONS};
use crate::formats::tools::Tools;
use crate::formats::upstream::{Script, ToolPiece};
use crate::generate::{Filled, Job, Notation, Prefixes, Reader, Repair, Slots};
use crate::lit::{Command, Input};
use crate::options::Options;
use crate::syntax::{Arrangement, Language, Layout, Placement, Slot, Source, assembly};

pub struct Mc;

static ANSWERS: Notation = Notation::PLAIN;

impl Format for Mc {
    fn about(&self) -> &'static About {
        &About {
            name: "mc",
            help: "Instructions and errors from llvm-mc",
            tool: "llvm-mc",
            language: Language::Assembly,
            arrangement: Arrangement::BelowEachLine,
            options: &["tool", "default-march", "unique", "sort"],
            ignored_options: |_| [IR_OPTIONS, &["include-generated-funcs"], FILTERS].concat(),
            script: Script {
                name: "update_mc_test_checks.py",
                tool_piece: |_| ToolPiece::First,
                splits_at_tabs: true,
                ..Script::USUAL
            },
            ..About::USUAL
        }
    }

    fn recognizes(&self, run: &Candidate) -> bool {
        run.tool == "llvm-mc" && answers_each_line(run) && !expands_lines(run)
    }

    fn reader(&self, run: &Candidate, _: &Options) -> Option<Reader> {
        answers_each_line(run).then(|| Reader::of(&ANSWERS))
    }

    fn layout<'a>(&self, placement: &Placement<'a>) -> Layout<'a> {
        assembly::layout_by_line(placement)
    }

    fn fill(&self, job: &Job, tools: &dyn Tools, slots: Slots) -> Result<Filled> {
        let instructions = assembly::instruction_lines(job.file);
        let mut answers = answers(job, tools, &instructions)?;
        // The tool buffers its output and not its diagnostics, so the two do not come in the source's order.
        let is_diagnostic = |answer: &Answer| matches!(answer, Answer::Diagnostic(_));
        for own in
            answers.iter_mut().filter(|own| job.repairs.has(Repair::OnlyDiagnostics) && own.iter().any(is_diagnostic))
        {
            Arc::make_mut(own)
                .iter_mut()
                .filter(|it| !is_diagnostic(it))
                .for_each(|it| *it = Answer::Lines(Vec::new()));
        }
        let (mut writer, mut filled) = (InstructionChecks::new(job), Filled::default());
        slots.layout.fill(|slot, lines| {
            let Slot::Instruction { line } = slot else { return Ok(()) };
            let position = instructions.partition_point(|(index, _)| *index < line);
            let own: Vec<&Answer> = answers.iter().map(|answers| &answers[position]).collect();
            let below = &job.file.lines[line + 1..];
            let old = &below[..below.iter().take_while(|line| line.prefix().is_some()).count()];
            filled.gaps.extend(writer.instruction(instructions[position].1.trim(), &own, old, lines));
            Ok(())
        })?;
        let silent = job.members.iter().zip(&answers).filter(|(_, own)| own.iter().all(Answer::is_empty));
        filled.unread_runs = silent.map(|(member, _)| member.run).collect();
        Ok(Filled { used_prefixes: writer.used_prefixes().map(From::from).collect(), ..filled })
    }

    fn rearranged(&self, job: &Job, tools: &dyn Tools, text: &[u8]) -> Result<Option<Vec<u8>>> {
        let options = &job.timeline.initial;
        if !options.unique && !options.sort {
            return Ok(None);
        }
        let is_by_encoding = options.sort && job.file.language == Language::Encodings;
        let keys = if is_by_encoding { least_encodings(job, tools)? } else { FxHashMap::default() };
        Ok(Some(assembly::reordered(&Source::new(text).parse(job.file.language), options, |it| keys.get(it).cloned())))
    }
}

/// The checks go below the instructions, so the tool must read the test's, and not make one object of them.
fn answers_each_line(&Candidate { run, file, file_name, .. }: &Candidate) -> bool {
    let makes_object = |command: &Command| command.option("filetype") == Some("obj");
    let dumps_object = run.producers.iter().any(makes_object) && !run.tool().is_some_and(makes_object);
    !dumps_object && Input::of(run, file, file_name).is_some()
}

/// What `--sort` orders each line for a disassembler by.
fn least_encodings<'a>(job: &Job<'a>, tools: &dyn Tools) -> Result<FxHashMap<&'a str, String>> {
    let instructions = assembly::instruction_lines(job.file);
    let answers = answers(job, tools, &instructions)?;
    let prefixes = Prefixes::new(job.members.iter().map(|member| &member.prefixes[..]));
    let keys = instructions.iter().enumerate().filter_map(|(position, (_, text))| {
        let agreed = (0..prefixes.names.len()).filter(|&prefix| prefixes.agree(prefix, |run| &answers[run][position]));
        let texts = agreed.filter_map(|prefix| match &answers[prefixes.runs_of[prefix][0]][position] {
            Answer::Lines(lines) => Some(lines.join("\n")),
            Answer::Diagnostic(_) => None,
        });
        Some((*text, texts.filter(|text| text.contains("encoding:")).min()?))
    });
    Ok(keys.collect())
}
