//! Edits that remove dead checks and unused prefixes.

use std::collections::BTreeSet;

use super::{Tidier, editable};
use crate::error::Result;
use crate::kind::Kind;
use crate::syntax::{Line, OldChecks, ScriptLine, Source, Standing, Suffix, with_prefixes};
use crate::text::{is_word, regex};
use crate::update::Note;

impl Tidier {
    /// A prefix is dead if it has checks in generated form, and no other line of the test so much as names it.
    pub(super) fn without_dead_checks(&self, text: &[u8], notes: &mut Vec<Note>) -> Result<Vec<u8>> {
        let source = Source::new(text);
        let file = source.parse(self.language);
        let old = OldChecks::new(&file, self.kind, |_| Some(""));
        let mut dead: BTreeSet<&str> = file.lines.iter().filter_map(|line| self.generated_prefix(line)).collect();
        let is_command =
            |line: &&Line| ["RUN", "FileCheck", "check-prefix", "DEFINE:"].iter().any(|word| line.text.contains(word));
        let commands = file
            .lines
            .iter()
            .filter(|line| line.directive().is_none_or(|it| !dead.contains(it.prefix)))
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
        dead.retain(|prefix| !(words.contains(prefix) || is_remark(prefix) || (*prefix == "CHECK" && uses_default)));

        let is_dead = |index: usize, line: &Line| {
            line.directive().is_some_and(|it| dead.contains(it.prefix)) && old.standing(index) != Standing::HandKept
        };
        let (mut count, mut prefixes, mut follows_dead) = (0, BTreeSet::new(), false);
        let marker = if self.kind == Kind::Cc { "//" } else { ";" };
        let bytes = file.edited(|index, line| {
            if is_dead(index, line) {
                count += 1;
                prefixes.extend(line.directive().map(|directive| directive.prefix.to_owned()));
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
            .directive()
            .filter(|it| it.is_conventional && crate::text::consists_of(it.prefix, |b| is_word(b) || b == b'-'))?;
        let is_instruction = self.kind == Kind::Mc
            && (directive.pattern.contains("encoding: [") || directive.pattern.starts_with(":[[@LINE"));
        (directive.suffix == Suffix::Next || is_instruction || directive.pattern == "{{.*}}")
            .then_some(directive.prefix)
    }

    /// A RUN line keeps its prefixes if none has a check, as FileCheck needs one.
    pub(super) fn without_unused_prefixes(&self, text: &[u8], notes: &mut Vec<Note>) -> Result<Vec<u8>> {
        let source = Source::new(text);
        let file = source.parse(self.language);
        let Some(runs) = editable(&file)? else { return Ok(text.to_vec()) };
        let old = OldChecks::new(&file, self.kind, |_| None);
        let in_trailer = |index: usize| old.standing(index) == Standing::Trailer;
        let mut unused: BTreeSet<&str> = runs.iter().flat_map(|(_, prefixes)| prefixes).map(String::as_str).collect();
        for directive in
            (0..file.lines.len()).filter(|&index| !in_trailer(index)).filter_map(|index| file.lines[index].directive())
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
                    .directive()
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
}
