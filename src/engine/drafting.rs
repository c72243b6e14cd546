//! Makes a draft: the text that the outputs of a text call for.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::SystemTime;

use bstr::ByteSlice;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::draft::Draft;
use super::groups::{Group, Sorter};
use super::headers::header_edits;
use super::note::Note;
use super::other_runs::{survey_other_runs, survey_shared_prefixes};
use super::rewrite::{Rewrite, Rewritten};
use super::tester::{Execution, Tester};
use super::trailer::add_trailer;
use crate::error::{Error, Result};
use crate::filecheck::Piece;
use crate::generate::{CheckoutTraces, Member, Reading, Repair, Repairs, decoded, ends_in_lit_keyword};
use crate::lit::Input;
use crate::options::UserRegex;
use crate::syntax::{Language, Preamble, Source, TestFile, with_template_expanded};

pub fn draft(tester: &mut Tester, text: &[u8], is_new: bool, repairs: &Repairs) -> Result<Draft> {
    let mut draft = draft_with(tester, text, is_new, repairs, Hindsight::default())?;
    draft.bytes.extend(split_at_last_parts(tester, text, repairs)?.1);
    Ok(draft)
}

/// The text that gets checks, and any parts for `split-file` below the last that a RUN line compiles.
fn split_at_last_parts<'t>(tester: &mut Tester, text: &'t [u8], repairs: &Repairs) -> Result<(&'t [u8], &'t [u8])> {
    if !repairs.has(Repair::SpareLastParts) {
        return Ok((text, &[]));
    }
    let (execution, source, name) = (tester.execution(text)?, Source::new(text), tester.file_name());
    let file = source.parse(tester.language);
    let end = execution.plan.runs.iter().filter_map(|run| Some(Input::of(run, &file, &name)?.lines.end)).max();
    Ok(text.split_at(text.lines_with_terminator().take(end.unwrap_or(usize::MAX)).map(<[u8]>::len).sum()))
}

/// What an earlier attempt at a draft has shown.
#[derive(Default)]
struct Hindsight {
    /// Runs whose checks must stay as they are.
    left_alone: Vec<usize>,
    /// No check holds the ids that the regexes would hide.
    needs_no_regexes: bool,
}

fn draft_with(
    tester: &mut Tester,
    text: &[u8],
    is_new: bool,
    repairs: &Repairs,
    mut hindsight: Hindsight,
) -> Result<Draft> {
    // Asking for the release first would keep every compiler waiting for the toolchain's version.
    let expanded = with_template_expanded(text, tester.language).transpose();
    let spelled_out = expanded.filter(|_| tester.request.release().expands_mc_templates()).transpose()?;
    let text = spelled_out.as_deref().unwrap_or(text);
    let execution = tester.execution(text)?;
    let source = Source::new(split_at_last_parts(tester, text, repairs)?.0);
    let file = source.parse(tester.language);
    let outputs: Vec<Option<Cow<str>>> =
        (0..execution.outputs.len()).map(|run| execution.output(run).map(|it| decoded(it))).collect();
    let outputs: Vec<Option<&str>> = outputs.iter().map(Option::as_deref).collect();

    let file_name = tester.file_name();
    let sorter = Sorter::new(tester, &execution, (&file, &file_name), &outputs, &hindsight.left_alone);
    let mut groups = sorter.groups(&Preamble::of(text), is_new, repairs)?;
    let generated_runs = groups.iter().flat_map(|group| &group.members).map(|member| member.run).collect();
    let mut draft = Draft { generated_runs, is_in_order: true, moves_code: spelled_out.is_some(), ..Draft::default() };
    survey_other_runs(&sorter, !is_new && !groups.is_empty(), &mut draft)?;

    let (traces, release) = (checkout_traces(&execution, &file, &outputs), tester.request.release());
    let source_functions: FxHashSet<&str> = file.defined_functions().map(|(_, name)| name).collect();
    let mut recorded = Vec::new();
    for Group { members, options, .. } in &mut groups {
        let (is_verbatim, source_functions) = (repairs.has(Repair::Verbatim), &source_functions);
        read_outputs(members, Reading { options, release, is_verbatim, triple: None, source_functions })?;
        let regexes = traces.regexes_for(members.iter().flat_map(|member| &member.listing.units));
        let may_record = file.language == Language::C && !hindsight.needs_no_regexes;
        if may_record && !regexes.is_empty() && options.replace_value_regex.is_empty() {
            options.replace_value_regex = regexes.iter().copied().map(UserRegex::new).collect::<Result<_>>()?;
            recorded.extend(regexes);
            read_outputs(members, Reading { options, release, is_verbatim, triple: None, source_functions })?;
        }
    }
    draft.notes.extend(recorded.iter().map(|regex| Note::RecordedRegex(regex.to_string())));

    let mut headers = header_edits(&file, &groups, release);
    for (position, group) in groups.iter().enumerate() {
        let earlier = std::mem::take(&mut draft.bytes);
        let earlier = Source::new(&earlier);
        let rewritten = (position > 0).then(|| earlier.parse(tester.language));
        let start = (text, &file);
        let (file, headers) = (rewritten.as_ref().unwrap_or(&file), &std::mem::take(&mut headers));
        let is_last = position + 1 == groups.len();
        let rewrite = Rewrite {
            tester,
            execution: &execution,
            start,
            file,
            group,
            headers,
            traces: &traces,
            repairs,
            is_new,
            is_last,
        };
        if let Rewritten::LeftAlone(runs) = rewrite.apply(&mut draft)? {
            hindsight.left_alone.extend(runs);
            return draft_with(tester, text, is_new, repairs, hindsight);
        } else if is_last {
            add_trailer(&mut draft, &execution.plan, group.kind.header_marker(file), file.newline, repairs);
        }
    }
    for member in groups.iter().flat_map(|group| &group.members) {
        let is_misread = |it: &&String| ends_in_lit_keyword(it) && draft.bytes.contains_str(format!(" {it}:"));
        if let Some(prefix) = member.prefixes.iter().find(is_misread) {
            let message =
                format!("lit would take each `{prefix}:` check for a directive of its own; rename the prefix");
            return Err(Error::Malformed { line: tester.line_of(member.run), message });
        }
    }
    if draft.has_renamed_function && !repairs.has(Repair::IncludeGeneratedFuncs) {
        let mut draft = draft_with(tester, text, is_new, &repairs.with([Repair::IncludeGeneratedFuncs]), hindsight)?;
        draft.notes.push(Note::FollowedRenamedFunctions);
        return Ok(draft);
    }
    survey_shared_prefixes(tester, &execution, repairs, &mut draft)?;
    if !recorded.is_empty() && !recorded.iter().any(|regex| draft.bytes.contains_str(Piece::Regex(regex).to_string())) {
        return draft_with(tester, text, is_new, repairs, Hindsight { needs_no_regexes: true, ..hindsight });
    }
    Ok(draft)
}

fn checkout_traces(execution: &Execution, file: &TestFile, outputs: &[Option<&str>]) -> CheckoutTraces {
    let paths = &execution.workspace.paths;
    let folders = [paths.source.parent().unwrap_or(&paths.folder), &paths.folder, &paths.output, &paths.scratch];
    let is_from_clang = execution.plan.commands().any(|command| command.tool() == "clang");
    let is_in_source = |text: &str| file.code_lines().any(|(_, line)| line.text.contains(text));
    let outputs = Vec::from_iter(outputs.iter().flatten().copied());
    let traces = CheckoutTraces::new(&folders, is_from_clang, &outputs, is_in_source);
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    if is_from_clang { traces.with_times(now, &outputs, is_in_source) } else { traces }
}

/// Each distinct output is read once.
fn read_outputs(members: &mut [Member], reading: Reading) -> Result<()> {
    let first_alike = |own: &Member| members.iter().position(|it| it.reader == own.reader && it.output == own.output);
    let firsts: Vec<usize> = members.iter().filter_map(first_alike).collect();
    members.par_iter_mut().enumerate().filter(|(index, _)| firsts[*index] == *index).try_for_each(|(_, member)| {
        let triple = member.reader.triple.as_deref();
        let mut listing = member.reader.notation.listing(member.output, Reading { triple, ..reading })?;
        listing.units.iter_mut().for_each(|unit| unit.is_passed_over |= member.reader.is_passed_over);
        member.listing = Arc::new(listing);
        Result::<()>::Ok(())
    })?;
    firsts.into_iter().enumerate().for_each(|(index, first)| members[index].listing = members[first].listing.clone());
    Ok(())
}
