//! Removes what checks nothing, and lets RUN lines with identical checks share them.

use std::collections::{BTreeMap, BTreeSet};

use super::changes::{checks_by_function, prefix_lists};
use super::session::Session;
use super::split::{Position, add_prefixes};
use super::{Note, Outcome, Regenerated, Request, Test, regenerate};
use crate::error::{Error, Result};
use crate::kind::Kind;
use crate::run::Expectation;
use crate::testfile::{
    Keyword, Language, Line, OldChecks, Preamble, ScriptLine, Source, Standing, Suffix, TestFile, with_prefixes,
};
use crate::text::{is_word, regex};

/// The prefixes that a command's text gives FileCheck.
pub(super) fn named_prefixes(text: &str) -> Vec<String> {
    let lists = regex!(r#"check-prefix(?:es)?[= ]+["']?([-0-9A-Za-z_,]+)"#).captures_iter(text);
    let mut prefixes: Vec<String> =
        lists.flat_map(|found| found[1].split(',').map(str::to_owned).collect::<Vec<_>>()).collect();
    prefixes.extend(prefixes.is_empty().then(|| "CHECK".into()));
    prefixes
}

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
            _ => return Ok(Outcome::Done(Regenerated { bytes, notes, hand_kept_failure: None })),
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
        if let Some(merged) =
            tidier.regenerated(&mut session, &trimmed, &bytes)?.filter(|merged| merged.len() < bytes.len())
        {
            bytes = merged;
            notes.extend((!notes.contains(&Note::MergedPrefixes)).then_some(Note::MergedPrefixes));
        }
    }
    Ok(Outcome::Done(Regenerated { bytes, notes, hand_kept_failure: None }))
}

struct Tidier {
    kind: Kind,
    language: Language,
}

/// The RUN lines that use FileCheck once and spell out their prefixes, which are the ones that can be edited.
fn editable(file: &TestFile) -> Result<Option<Vec<(ScriptLine, Vec<String>)>>> {
    let script = file.script()?;
    let uses: Vec<ScriptLine> = script
        .into_iter()
        .filter(|line| line.text.contains("FileCheck") || line.text.contains("check-prefix"))
        .collect();
    let is_plain = |line: &ScriptLine| {
        line.keyword == Keyword::Run && line.text.matches("FileCheck").count() == 1 && !line.text.contains("%{")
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
        let functions = checks_by_function(&file, self.kind, &prefix_lists(&file));
        functions
            .into_iter()
            .map(|(name, runs)| (name.to_owned(), runs.iter().map(|it| it.without_names()).collect()))
            .collect()
    }

    /// A prefix is dead if it has checks in generated form, and no other line of the test so much as names it.
    fn without_dead_checks(&self, text: &[u8], notes: &mut Vec<Note>) -> Result<Vec<u8>> {
        let source = Source::new(text);
        let file = source.parse(self.language);
        let old = OldChecks::new(&file, self.kind, |_| Some(""));
        let mut dead: BTreeSet<&str> = file.lines.iter().filter_map(|line| self.generated_prefix(line)).collect();
        let is_command =
            |line: &&Line| ["RUN", "FileCheck", "check-prefix", "DEFINE:"].iter().any(|word| line.text.contains(word));
        let commands = file
            .lines
            .iter()
            .filter(|line| line.directive.is_none_or(|it| !dead.contains(it.prefix)))
            .filter(is_command);
        let commands: Vec<&str> = commands.map(|line| line.text).collect();
        let words: BTreeSet<&str> = commands
            .iter()
            .flat_map(|text| text.split(|c: char| !c.is_ascii() || !(is_word(c as u8) || c == '-')))
            .collect();
        let joined = commands.join("\n").replace("\\\n", " ");
        let uses_default = joined
            .split("FileCheck")
            .skip(1)
            .any(|rest| !rest.lines().next().unwrap_or_default().contains("check-prefix"));
        // A prefix that a substitution helps to spell could be any.
        if regex!(r"check-prefix(?:es)?[= ][^ \n]*%").is_match(&joined) || !joined.contains("FileCheck") {
            return Ok(text.to_vec());
        }
        let is_remark = |prefix: &str| {
            prefix.split(['-', '_']).any(|part| matches!(part, "TODO" | "FIXME" | "NOTE" | "XXX" | "COM"))
        };
        dead.retain(|prefix| !words.contains(prefix) && !is_remark(prefix) && !(*prefix == "CHECK" && uses_default));

        let is_dead = |index: usize, line: &Line| {
            line.directive.is_some_and(|it| dead.contains(it.prefix)) && old.standing(index) != Standing::HandKept
        };
        let (mut count, mut prefixes, mut follows_dead) = (0, BTreeSet::new(), false);
        let marker = if self.kind == Kind::Cc { "//" } else { ";" };
        let bytes = file.edited(|index, line| {
            if is_dead(index, line) {
                count += 1;
                prefixes.extend(line.directive.map(|directive| directive.prefix.to_owned()));
                follows_dead = true;
                return None;
            }
            // A block's closing marker goes with it.
            (!(std::mem::take(&mut follows_dead) && line.code() == marker)).then_some(line.bytes.into())
        });
        notes.extend(
            (count > 0).then(|| Note::RemovedDeadChecks { prefixes: prefixes.into_iter().collect(), lines: count }),
        );
        Ok(bytes)
    }

    /// The prefix of a line that only a script would write.
    fn generated_prefix<'a>(&self, line: &Line<'a>) -> Option<&'a str> {
        let directive = line
            .directive
            .filter(|it| it.is_conventional && crate::text::consists_of(it.prefix, |b| is_word(b) || b == b'-'))?;
        let is_instruction = self.kind == Kind::Mc
            && (directive.pattern.contains("encoding: [") || directive.pattern.starts_with(":[[@LINE"));
        (directive.suffix == Suffix::Next || is_instruction || directive.pattern == "{{.*}}")
            .then_some(directive.prefix)
    }

    /// A RUN line keeps its prefixes if none has a check, as FileCheck needs one.
    fn without_unused_prefixes(&self, text: &[u8], notes: &mut Vec<Note>) -> Result<Vec<u8>> {
        let source = Source::new(text);
        let file = source.parse(self.language);
        let Some(runs) = editable(&file)? else { return Ok(text.to_vec()) };
        let old = OldChecks::new(&file, self.kind, |_| None);
        let in_trailer = |index: usize| old.standing(index) == Standing::Trailer;
        let mut unused: BTreeSet<&str> = runs.iter().flat_map(|(_, prefixes)| prefixes).map(String::as_str).collect();
        for directive in
            (0..file.lines.len()).filter(|&index| !in_trailer(index)).filter_map(|index| file.lines[index].directive)
        {
            unused.remove(directive.prefix);
        }
        // FileCheck also finds a check that follows code on its line.
        let checks_elsewhere = |prefix: &str| {
            let pattern = regex::Regex::new(&format!(
                "[^-0-9A-Za-z_]{}(?:-[A-Z]+(?:-[0-9]+)?)?(?:\\{{LITERAL\\}})?:",
                regex::escape(prefix)
            ));
            let mut lines =
                file.lines.iter().enumerate().filter(|(index, line)| !in_trailer(*index) && line.text.contains(prefix));
            lines.any(|(_, line)| pattern.as_ref().is_ok_and(|pattern| pattern.is_match(line.text)))
        };
        unused.retain(|prefix| !checks_elsewhere(prefix));
        let remaining = |prefixes: &[String]| {
            prefixes.iter().filter(|it| !unused.contains(it.as_str())).cloned().collect::<Vec<_>>()
        };
        let checks_the_test =
            |line: &ScriptLine| line.text.split_once("FileCheck").is_some_and(|(_, rest)| rest.contains("%s"));
        let edits = runs.iter().filter(|(line, prefixes)| {
            checks_the_test(line) && (1..prefixes.len()).contains(&remaining(prefixes).len())
        });
        let edits: Vec<_> = edits.map(|(line, prefixes)| (line, remaining(prefixes))).collect();
        let untouched = runs.iter().filter(|(line, _)| edits.iter().all(|(edited, _)| *edited != line));
        let still_named: BTreeSet<&str> = untouched.flat_map(|(_, prefixes)| prefixes).map(String::as_str).collect();
        let removed: Vec<String> =
            unused.iter().filter(|prefix| !still_named.contains(*prefix)).map(ToString::to_string).collect();
        if removed.is_empty() {
            return Ok(text.to_vec());
        }

        let edited = with_prefixes(&file, &edits)?;
        let edited = Source::new(&edited);
        let is_listed = |index: usize| {
            in_trailer(index)
                && file.lines[index]
                    .directive
                    .is_some_and(|it| it.pattern == "{{.*}}" && !removed.iter().any(|gone| gone == it.prefix))
        };
        let needs_trailer = (0..file.lines.len()).any(is_listed);
        let is_needed = |index: usize, line: &Line| is_listed(index) || (needs_trailer && line.text.contains("NOTE:"));
        let bytes = edited
            .parse(self.language)
            .edited(|index, line| (!in_trailer(index) || is_needed(index, line)).then_some(line.bytes.into()));
        notes.push(Note::RemovedPrefixes(removed));
        Ok(bytes)
    }

    /// RUN lines that check the same of every function take the prefixes of the first of them.
    fn with_equal_runs_merged(&self, _: &mut Session, text: &[u8]) -> Result<Option<Vec<u8>>> {
        let source = Source::new(text);
        let file = source.parse(self.language);
        let Some(runs) = editable(&file)? else { return Ok(None) };
        let checked = self.checked(text);
        let old = OldChecks::new(&file, self.kind, |_| Some(""));
        let hand_kept = file.lines.iter().enumerate().filter(|(index, _)| old.standing(*index) == Standing::HandKept);
        let hand_kept: BTreeSet<&str> = hand_kept.filter_map(|(_, line)| Some(line.directive?.prefix)).collect();
        let is_free = |run: usize| {
            runs[run].1.iter().all(|it| !hand_kept.contains(it.as_str()))
                && checked.iter().any(|(_, it)| !it[run].is_empty())
        };
        let edits = (0..runs.len()).filter(|&run| is_free(run)).filter_map(|run| {
            let first = (0..run).find(|&other| is_free(other) && checked.iter().all(|(_, it)| it[other] == it[run]))?;
            (runs[first].1 != runs[run].1).then(|| (&runs[run].0, runs[first].1.clone()))
        });
        let edits: Vec<_> = edits.collect();
        (!edits.is_empty()).then(|| with_prefixes(&file, &edits)).transpose()
    }

    /// RUN lines that have identical blocks under different prefixes get one more, which they all prefer.
    fn with_common_prefixes(&self, session: &mut Session, text: &[u8]) -> Result<Option<Vec<u8>>> {
        let source = Source::new(text);
        let file = source.parse(self.language);
        let execution = session.execution(text)?;
        let Some(runs) = editable(&file)?.filter(|runs| runs.len() == execution.plan.runs.len()) else {
            return Ok(None);
        };
        let has_prefix = |group: &[usize]| {
            runs[group[0]]
                .1
                .iter()
                .any(|prefix| (0..runs.len()).all(|run| runs[run].1.contains(prefix) == group.contains(&run)))
        };
        let mut savings: BTreeMap<Vec<usize>, usize> = BTreeMap::new();
        for (_, blocks) in self.checked(text) {
            for first in
                (0..blocks.len()).filter(|&run| !blocks[run].is_empty() && !blocks[..run].contains(&blocks[run]))
            {
                let group: Vec<usize> = (first..blocks.len()).filter(|&run| blocks[run] == blocks[first]).collect();
                if group.len() > 1 && !has_prefix(&group) {
                    *savings.entry(group).or_default() += blocks[first].len();
                }
            }
        }
        // Groups that nest, widest first, give each run one block; groups that cross might not.
        let mut by_saving: Vec<(Vec<usize>, usize)> = savings.into_iter().collect();
        by_saving.sort_by_key(|(group, lines)| std::cmp::Reverse(lines * (group.len() - 1)));
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for (group, _) in by_saving {
            let common = |other: &Vec<usize>| other.iter().filter(|run| group.contains(run)).count();
            if groups.iter().all(|other| [0, other.len(), group.len()].contains(&common(other))) {
                groups.push(group);
            }
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        let everyone: Vec<usize> = (0..runs.len()).collect();
        let added = (!groups.is_empty())
            .then(|| add_prefixes(text, self.language, &execution.plan, &groups, &everyone, Position::ByWidth));
        Ok(added.transpose()?.map(|(bytes, _)| bytes))
    }
}
