//! Merge conflicts that regenerating can resolve.

use super::language::Language;
use super::line::Line;
use super::old_checks::{Arrangement, OldChecks, Place};
use super::script::Keyword;
use super::source::Source;
use crate::error::{Error, Result};

fn is_marker(line: &Line, sign: char) -> bool {
    let rest = line.text.trim_start_matches(sign);
    line.text.len() - rest.len() == 7 && (rest.is_empty() || rest.starts_with(' ')) && !line.context.starts_in_string
}

/// The test with both sides of each conflict and no markers, or nothing if it has no conflict. Both sides stay so
/// that whatever either one covered is covered again.
pub fn without_conflict_markers(bytes: &[u8], language: Language, arrangement: Arrangement) -> Result<Option<Vec<u8>>> {
    if memchr::memmem::find(bytes, b"<<<<<<<").is_none() {
        return Ok(None);
    }
    let source = Source::new(bytes);
    let file = source.parse(language);
    // For each line that stays, the number of the line that opens the conflict around it.
    let mut conflicts = Vec::new();
    let mut open = None;
    let merged = file.edited(|index, line| {
        if is_marker(line, '<') {
            open = Some(index + 1);
        } else if open.is_some() && is_marker(line, '>') {
            open = None;
        } else if open.is_none() || !(is_marker(line, '=') || is_marker(line, '|')) {
            conflicts.push(open);
            return Some(line.bytes.into());
        }
        None
    });
    if let Some(line) = open {
        return Err(Error::MergeConflict { line });
    }
    if conflicts.len() == file.lines.len() {
        return Ok(None);
    }

    let source = Source::new(&merged);
    let file = source.parse(language);
    let old = OldChecks::new(&file, arrangement, |_| None);
    let script = file.script()?;
    let words = script
        .iter()
        .filter(|line| line.keyword == Keyword::Run)
        .flat_map(|line| line.text.split([' ', '=', ',', '"', '\'']));
    let words: Vec<&str> = words.chain(["CHECK"]).collect();
    let is_generated = |index, line: &Line| match line.prefix() {
        _ if old.place(index) == Place::Trailer => true,
        Some(prefix) => old.is_generated(index) && words.contains(&prefix),
        None => {
            matches!(line.code(), ";" | ";." | "//" | "//." | "#")
                || (line.code().is_empty() && matches!(arrangement, Arrangement::AtEnd | Arrangement::InOrder))
        }
    };
    let mut lines = file.lines.iter().enumerate().zip(conflicts);
    match lines.find_map(|((index, line), conflict)| conflict.filter(|_| !is_generated(index, line))) {
        Some(line) => Err(Error::MergeConflict { line }),
        None => Ok(Some(merged.clone())),
    }
}
