//! A last look before anything is written, independent of how the new text was made.

use super::session::Session;
use crate::error::{Error, Result};
use crate::syntax::{Line, NOTE, Source, TRAILER_NOTE};

/// Every line of code and prose must still be there, in order, with its bytes.
pub fn check_text_is_kept(old: &[u8], new: &[u8], session: &mut Session) -> Result<()> {
    let execution = session.execution(old)?;
    let prefixes: Vec<&str> =
        execution.plan.runs.iter().flat_map(|run| &run.filecheck.prefixes).map(String::as_str).collect();
    let is_ours = |line: &Line| {
        let is_check = line.directive().is_some_and(|it| prefixes.contains(&it.prefix) || it.pattern == "{{.*}}");
        let is_filler = matches!(line.code(), "" | ";" | ";." | "//" | "//." | "#" | "#.");
        is_check || is_filler || line.text.contains(NOTE) || line.text.ends_with(TRAILER_NOTE)
    };
    let is_same = |a: &Line, b: &Line| match a.context.starts_in_string || a.context.ends_in_string {
        true => a.bytes.trim_ascii_start() == b.bytes.trim_ascii_start(),
        false => a.code() == b.code(),
    };
    let (old, new) = (Source::new(old), Source::new(new));
    let (old, new) = (old.parse(session.language), new.parse(session.language));
    let mut rest = new.lines.iter();
    match old.lines.iter().position(|line| !is_ours(line) && !rest.any(|other| is_same(line, other))) {
        Some(index) => Err(Error::WouldLoseText { line: index + 1 }),
        None => Ok(()),
    }
}
