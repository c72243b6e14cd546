//! One trip through the stages: a text into the text that its outputs call for.

use std::borrow::Cow;
use std::collections::BTreeSet;

use bstr::ByteSlice;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::headers::header_edits;
use super::other_runs::{survey_other_runs, survey_shared_prefixes};
use super::passes::{Member, Pass, Sorter};
use super::repair::{Repair, Repairs};
use super::session::{Execution, Session};
use super::write::{PassWriter, Written};
use super::{Note, Request};
use crate::checks::{Accidents, Gap};
use crate::error::Result;
use crate::kind::Kind;
use crate::lit::Input;
use crate::options::UserRegex;
use crate::output::{Format, Listing, Reading, decoded};
use crate::syntax::{Language, Preamble, Source, TestFile, expand_templates, has_template};

#[derive(Default)]
pub struct Draft {
    pub bytes: Vec<u8>,
    pub notes: Vec<Note>,
    /// Each with the runs that its indices stand for.
    pub gaps: Vec<(Vec<usize>, Gap)>,
    pub generated_runs: Vec<usize>,
    /// Runs that upstream skips, with no checks or only ones in generated form.
    pub adoptable: Vec<usize>,
    /// Those of them that the draft takes checks from, through a prefix that they share.
    pub bereft: Vec<usize>,
    /// The numbers of the lines with checks that were kept as they were.
    pub kept_checks: Vec<usize>,
    /// Each run's blocks stand in the order of its output.
    pub is_in_order: bool,
    /// The options ask for instructions to be sorted, removed or spelled out.
    pub reorders: bool,
    /// Prefixes that the passes so far have left without checks.
    pub(super) unused_prefixes: BTreeSet<String>,
    /// Those that had some.
    pub(super) emptied_prefixes: BTreeSet<String>,
    /// A function's hand-written checks are about one that the tool has made of it, which has no place in the source.
    pub(super) has_renamed_function: bool,
}

impl Draft {
    pub fn loses(&self, request: &Request) -> bool {
        !self.losses(request).is_empty() || !self.bereft.is_empty()
    }

    /// The gaps that the user has not accepted.
    pub fn losses(&self, request: &Request) -> Vec<&(Vec<usize>, Gap)> {
        self.gaps.iter().filter(|(_, gap)| request.split_prefixes || (gap.is_loss && !request.allow_gaps)).collect()
    }
}

pub fn draft(session: &mut Session, text: &[u8], is_new: bool, repairs: &Repairs) -> Result<Draft> {
    let mut draft = draft_with(session, text, is_new, repairs, Hindsight::default())?;
    draft.bytes.extend(split_at_last_parts(session, text, repairs)?.1);
    Ok(draft)
}

/// The text that gets checks, and any parts for `split-file` below the last that a RUN line compiles.
fn split_at_last_parts<'t>(session: &mut Session, text: &'t [u8], repairs: &Repairs) -> Result<(&'t [u8], &'t [u8])> {
    if !repairs.has(Repair::SpareLastParts) {
        return Ok((text, &[]));
    }
    let (execution, source, name) = (session.execution(text)?, Source::new(text), session.file_name());
    let file = source.parse(session.language);
    let end = execution.plan.runs.iter().filter_map(|run| Some(Input::of(run, &file, &name)?.lines.end)).max();
    Ok(text.split_at(text.lines_with_terminator().take(end.unwrap_or(usize::MAX)).map(<[u8]>::len).sum()))
}

/// What an earlier attempt at a draft has shown.
#[derive(Default)]
struct Hindsight {
    /// Runs whose checks must stay as they are.
    withdrawn: Vec<usize>,
    /// No check holds the ids that the regexes would hide.
    needs_no_regexes: bool,
}

fn draft_with(
    session: &mut Session,
    text: &[u8],
    is_new: bool,
    repairs: &Repairs,
    mut hindsight: Hindsight,
) -> Result<Draft> {
    let spelled_out = spelled_out(session, text)?;
    let text = spelled_out.as_deref().unwrap_or(text);
    let execution = session.execution(text)?;
    let source = Source::new(split_at_last_parts(session, text, repairs)?.0);
    let file = source.parse(session.language);
    let outputs: Vec<Option<Cow<str>>> =
        (0..execution.outputs.len()).map(|run| execution.output(run).map(|it| decoded(it))).collect();
    let outputs: Vec<Option<&str>> = outputs.iter().map(Option::as_deref).collect();

    let sorter =
        Sorter { session, execution: &execution, file: &file, outputs: &outputs, withdrawn: &hindsight.withdrawn };
    let mut passes = sorter.passes(&Preamble::of(text), is_new, repairs)?;
    let generated_runs = passes.iter().flat_map(|pass| &pass.members).map(|member| member.run).collect();
    let mut draft = Draft { generated_runs, is_in_order: true, reorders: spelled_out.is_some(), ..Draft::default() };
    survey_other_runs(&sorter, !is_new && !passes.is_empty(), &mut draft)?;

    let accidents = accidents(&execution, &file, &outputs);
    let source_functions: FxHashSet<&str> = file.defined_functions().map(|(_, name)| name).collect();
    let mut listings = Vec::new();
    for pass in &mut passes {
        let read = |pass: &Pass| {
            let (release, is_verbatim) = (session.request.release(), repairs.has(Repair::Verbatim));
            read_outputs(
                &pass.members,
                &outputs,
                Reading { options: &pass.options, release, is_verbatim, source_functions: &source_functions },
            )
        };
        let mut own = read(pass)?;
        let may_record =
            pass.kind == Kind::Cc && !hindsight.needs_no_regexes && pass.options.replace_value_regex.is_empty();
        let regexes = if may_record { accidents.regexes_for(&own.distinct) } else { Vec::new() };
        if !regexes.is_empty() {
            draft.notes.extend(regexes.iter().map(|regex| Note::RecordedRegex(regex.to_string())));
            pass.options.replace_value_regex = regexes.into_iter().map(UserRegex::new).collect::<Result<_>>()?;
            own = read(pass)?;
        }
        listings.push(own);
    }

    let mut headers = header_edits(&file, &passes, session.request.release());
    for (position, (pass, listings)) in passes.iter().zip(&listings).enumerate() {
        let earlier = std::mem::take(&mut draft.bytes);
        let earlier = Source::new(&earlier);
        let rewritten = (position > 0).then(|| earlier.parse(session.language));
        let writer = PassWriter {
            file: rewritten.as_ref().unwrap_or(&file),
            execution: &execution,
            outputs: &outputs,
            pass,
            listings,
            headers: &std::mem::take(&mut headers),
            accidents: &accidents,
            repairs,
            is_new,
            is_last: position + 1 == passes.len(),
        };
        match writer.write(session, &mut draft)? {
            Written::Text { bytes, reorders } => (draft.bytes, draft.reorders) = (bytes, draft.reorders || reorders),
            Written::Withdrawn(runs) => {
                hindsight.withdrawn.extend(runs);
                return draft_with(session, text, is_new, repairs, hindsight);
            }
        }
    }
    if draft.has_renamed_function && !repairs.has(Repair::IncludeGeneratedFuncs) {
        let mut draft = draft_with(session, text, is_new, &repairs.with([Repair::IncludeGeneratedFuncs]), hindsight)?;
        draft.notes.push(Note::FollowedRenamedFunctions);
        return Ok(draft);
    }
    survey_shared_prefixes(session, &execution, repairs, &mut draft)?;
    let recorded =
        draft.notes.iter().filter_map(|note| if let Note::RecordedRegex(it) = note { Some(it) } else { None });
    let is_used: Vec<bool> = recorded.map(|regex| draft.bytes.contains_str(format!("{{{{{regex}}}}}"))).collect();
    if !is_used.is_empty() && !is_used.contains(&true) {
        return draft_with(session, text, is_new, repairs, Hindsight { needs_no_regexes: true, ..hindsight });
    }
    Ok(draft)
}

fn spelled_out(session: &Session, text: &[u8]) -> Result<Option<Vec<u8>>> {
    if session.language != Language::Assembly
        || !has_template(text)
        || !session.request.release().expands_mc_templates()
    {
        return Ok(None);
    }
    let source = Source::new(text);
    let file = source.parse(session.language);
    let instructions = expand_templates(&file)?;
    instructions.map(|instructions| crate::place::with_instructions(&file, &instructions)).transpose()
}

fn accidents(execution: &Execution, file: &TestFile, outputs: &[Option<&str>]) -> Accidents {
    let paths = &execution.workspace.paths;
    let folders = [paths.source.parent().unwrap_or(&paths.folder), &paths.folder, &paths.scratch];
    let is_from_clang = execution.plan.commands().any(|command| command.tool() == "clang");
    let is_in_source = |text: &str| file.code_lines().any(|(_, line)| line.text.contains(text));
    Accidents::new(&folders, is_from_clang, &outputs.iter().flatten().copied().collect::<Vec<_>>(), is_in_source)
}

/// The outputs of a pass, each distinct one read once.
pub struct Listings {
    distinct: Vec<Listing>,
    of_member: Vec<usize>,
}

impl Listings {
    pub fn of(&self, member: usize) -> &Listing {
        &self.distinct[self.of_member[member]]
    }

    pub fn functions(&self) -> impl Iterator<Item = &crate::output::Function> {
        self.distinct.iter().flat_map(|listing| &listing.functions)
    }
}

fn read_outputs(members: &[Member], outputs: &[Option<&str>], reading: Reading) -> Result<Listings> {
    let mut distinct: Vec<(Format, bool, &str)> = Vec::new();
    let of_member = members.iter().map(|member| {
        let key = (member.format, member.is_passed_over, outputs[member.run].unwrap_or_default());
        distinct.iter().position(|known| *known == key).unwrap_or_else(|| {
            distinct.push(key);
            distinct.len() - 1
        })
    });
    let of_member = of_member.collect();
    let listings = distinct.into_par_iter().map(|(format, is_passed_over, output)| {
        let mut listing = format.read(output, reading)?;
        listing.functions.iter_mut().for_each(|function| function.is_passed_over |= is_passed_over);
        Ok(listing)
    });
    Ok(Listings { distinct: listings.collect::<Result<_>>()?, of_member })
}
