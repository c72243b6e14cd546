//! Removes what checks nothing, and lets RUN lines with identical checks share them.

mod merge;
mod remove;

use super::changes::{checks_by_function, prefix_lists};
use super::search::best_trial;
use super::session::Session;
use super::{Note, Outcome, Regenerated, Request, Test, regenerate};
use crate::error::{Error, Result};
use crate::kind::Kind;
use crate::lit::{Expectation, named_prefixes};
use crate::syntax::{Keyword, Language, Preamble, ScriptLine, Source, TestFile};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tidying {
    /// Only prefixes that have no checks go, from any test, as with `update_test_prefix.py`.
    Prefixes,
    Remove,
    RemoveAndMerge,
}

pub fn tidy(request: &Request, test: Test, tidying: Tidying) -> Result<Outcome> {
    let preamble = Preamble::of(test.bytes);
    let (generated, merges) = (preamble.kind().filter(|_| !preamble.opts_out), tidying == Tidying::RemoveAndMerge);
    let Some(kind) = generated.or((tidying == Tidying::Prefixes).then_some(Kind::Opt)) else {
        return Ok(Outcome::Skipped("its checks are not generated".into()));
    };
    let tidier = Tidier { kind, language: Language::of(test.path, Some(kind)) };
    let mut notes = Vec::new();
    let without_dead = if tidying == Tidying::Prefixes {
        test.bytes.to_vec()
    } else {
        tidier.without_dead_checks(test.bytes, &mut notes)?
    };
    let bytes = tidier.without_unused_prefixes(&without_dead, &mut notes)?;
    if notes.is_empty() && bytes == test.bytes && !merges {
        return Ok(Outcome::Done(Regenerated { bytes, ..Regenerated::default() }));
    }

    let mut session = Session::new(request, test, tidier.language, &preamble)?;
    if let Expectation::Unsupported(reason) = session.expectation(&bytes)? {
        return Ok(Outcome::Skipped(reason));
    }
    let regenerated = generated.map(|_| tidier.regenerated(&mut session, &bytes, &bytes)).transpose()?;
    let mut bytes = match regenerated.flatten() {
        Some(regenerated) => regenerated,
        // A stale test that still passes keeps its checks as they are.
        None => match session.rejections(&bytes, &bytes, None)?.into_iter().next() {
            Some(rejection) if session.expectation(&bytes)? == Expectation::Pass => {
                let message = "the test fails here; run `utc update` on it first".into();
                return Err(Error::Malformed { line: session.line_of(rejection.run), message });
            }
            _ => return Ok(Outcome::Done(Regenerated { bytes, notes, ..Regenerated::default() })),
        },
    };
    for merge in [Tidier::with_equal_runs_merged, Tidier::with_common_prefixes].into_iter().filter(|_| merges) {
        let Some(edited) = merge(&tidier, &mut session, &bytes)? else { continue };
        let Some(merged) =
            tidier.regenerated(&mut session, &tidier.without_dead_checks(&edited, &mut Vec::new())?, &bytes)?
        else {
            continue;
        };
        let trimmed = tidier.without_unused_prefixes(&merged, &mut Vec::new())?;
        let Some(merged) = tidier.regenerated(&mut session, &trimmed, &bytes)? else { continue };
        // What needs a repair, upstream's scripts would break.
        if merged.len() < bytes.len() && best_trial(&mut session, &merged, false)?.repairs.is_empty() {
            bytes = merged;
            notes.extend((!notes.contains(&Note::MergedPrefixes)).then_some(Note::MergedPrefixes));
        }
    }
    Ok(Outcome::Done(Regenerated { bytes, notes, ..Regenerated::default() }))
}

struct Tidier {
    kind: Kind,
    language: Language,
}

type PrefixedLine = (ScriptLine, Vec<String>);

/// The RUN lines that use FileCheck once and spell out their prefixes, which are the ones that can be edited.
fn editable(file: &TestFile) -> Result<Option<Vec<PrefixedLine>>> {
    let script = file.script()?;
    let uses: Vec<ScriptLine> = script
        .into_iter()
        .filter(|line| line.text.contains("FileCheck") || line.text.contains("check-prefix"))
        .collect();
    let is_plain = |line: &ScriptLine| {
        line.keyword == Keyword::Run
            && line.text.matches("FileCheck").count() == 1
            && !line.text.contains("%{")
            && !named_prefixes(&line.text).concat().contains('%')
    };
    Ok(uses
        .iter()
        .all(is_plain)
        .then(|| uses.into_iter().map(|line| (line.clone(), named_prefixes(&line.text))).collect()))
}

impl Tidier {
    /// `text` updated, if each RUN line then checks what it does in `reference`.
    fn regenerated(&self, session: &mut Session, text: &[u8], reference: &[u8]) -> Result<Option<Vec<u8>>> {
        let updated = match regenerate(session, text, false) {
            Ok(updated) if updated.hand_kept_failure.is_none() => updated.bytes,
            Ok(_) | Err(Error::Conflicts(_) | Error::Rejected { .. } | Error::NothingToGenerate) => return Ok(None),
            Err(error) => return Err(error),
        };
        let is_equivalent = updated == reference || self.checked(&updated) == self.checked(reference);
        Ok(is_equivalent.then_some(updated))
    }

    /// For each function, what each RUN line checks of it, whatever the variables are called.
    fn checked(&self, text: &[u8]) -> Vec<(String, Vec<Vec<String>>)> {
        let source = Source::new(text);
        let file = source.parse(self.language);
        let functions = checks_by_function(&file, self.kind, &prefix_lists(file.text()));
        functions
            .into_iter()
            .map(|(name, runs)| (name.to_owned(), runs.iter().map(|it| it.without_names()).collect()))
            .collect()
    }
}
