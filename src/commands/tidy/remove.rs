//! Edits that remove dead checks and unused prefixes.

use std::collections::BTreeSet;

use super::tidier::{Tidier, editable};
use crate::engine::{Note, Tester};
use crate::error::Result;
use crate::filecheck::{Check, Directive, Pattern};
use crate::syntax::{Arrangement, Language, Line, OldChecks, Place, ScriptLine, Source, with_prefixes};
use crate::text::{is_word, regex};

impl Tidier {
    /// A prefix is dead if it has checks in generated form, and no other line of the test so much as names it.
    pub(super) fn without_dead_checks(&self, tester: &Tester, text: &[u8], notes: &mut Vec<Note>) -> Result<Vec<u8>> {
        let source = Source::new(text);
        let file = source.parse(self.language);
        let old = OldChecks::new(&file, self.arrangement, |_| Some(""));
        let mut dead: BTreeSet<&str> = file.lines.iter().filter_map(|line| self.generated_prefix(line)).collect();
        let is_command =
            |line: &&Line| ["RUN", "FileCheck", "check-prefix", "DEFINE:"].iter().any(|word| line.text.contains(word));
        let commands = file
            .lines
            .iter()
            .filter(|line| line.prefix().is_none_or(|prefix| !dead.contains(prefix)))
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
        // A prefix that an unknown substitution helps to spell could be any.
        let Ok(plan) = file.script().and_then(|script| tester.plan(script)) else { return Ok(text.to_vec()) };
        plan.runs.iter().flat_map(|run| &run.filecheck.prefixes).for_each(|prefix| _ = dead.remove(&**prefix));
        if regex!(r"check-prefix(?:es)?[= ][^ \n]*%").is_match(&joined)
            || plan.lines.iter().any(|line| line.problem.is_some())
            || !joined.contains("FileCheck")
        {
            return Ok(text.to_vec());
        }
        let is_remark = |prefix: &str| {
            prefix.split(['-', '_']).any(|part| matches!(part, "TODO" | "FIXME" | "NOTE" | "XXX" | "COM"))
        };
        dead.retain(|prefix| !(words.contains(prefix) || is_remark(prefix) || (*prefix == "CHECK" && uses_default)));

        let is_dead = |index: usize, line: &Line| {
            line.prefix().is_some_and(|prefix| dead.contains(prefix)) && old.is_generated(index)
        };
        let (mut count, mut prefixes, mut follows_dead) = (0, BTreeSet::new(), false);
        let marker = if self.language == Language::C { "//" } else { ";" };
        let bytes = file.edited(|index, line| {
            if is_dead(index, line) {
                count += 1;
                prefixes.extend(line.prefix().map(str::to_owned));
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
        let (prefix, pattern) = (line.prefix().filter(|_| line.is_conventional_check())?, line.pattern());
        let is_instruction = self.arrangement == Arrangement::BelowEachLine
            && (pattern.contains("encoding: [") || pattern.starts_with(":[[@LINE"));
        let is_generated =
            line.directive() == Some(Directive::Next) || is_instruction || Pattern::new(pattern).matches_anything();
        (is_generated && crate::text::consists_of(prefix, |byte| is_word(byte) || byte == b'-')).then_some(prefix)
    }

    /// A RUN line keeps its prefixes if none has a check, as FileCheck needs one.
    pub(super) fn without_unused_prefixes(&self, text: &[u8], notes: &mut Vec<Note>) -> Result<Vec<u8>> {
        let source = Source::new(text);
        let file = source.parse(self.language);
        let Some(runs) = editable(&file)? else { return Ok(text.to_vec()) };
        let old = OldChecks::new(&file, self.arrangement, |_| None);
        let in_trailer = |index: usize| old.place(index) == Place::Trailer;
        let mut unused: BTreeSet<&str> = runs.iter().flat_map(|(_, prefixes)| prefixes).map(String::as_str).collect();
        for line in (0..file.lines.len()).filter(|&index| !in_trailer(index)).map(|index| &file.lines[index]) {
            // FileCheck also finds a check that follows code on its line.
            let found = Check::find(line.text, |prefix| unused.contains(prefix), &[]);
            found.iter().map(|check| &*check.prefix).chain(line.prefix()).for_each(|prefix| _ = unused.remove(prefix));
        }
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
            let line = &file.lines[index];
            in_trailer(index)
                && Pattern::new(line.pattern()).matches_anything()
                && !removed.iter().any(|gone| line.prefix() == Some(gone))
        };
        let needs_trailer = (0..file.lines.len()).any(is_listed);
        let is_needed = |index: usize, line: &Line| is_listed(index) || (needs_trailer && line.text.contains("NOTE:"));
        let bytes = edited
            .parse(self.language)
            .edited(|index, line| (!in_trailer(index) || is_needed(index, line)).then_some(line.bytes.into()));
        notes.push(Note::RemovedPrefixes(removed));
        Ok(bytes)
    }
}
