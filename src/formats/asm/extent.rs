//! Where a function really ends.
//!
//! A target's row ends it at the first of some directives, as upstream does. But inline assembly, sections for basic
//! blocks and funclets put those in the middle of a function.

use super::shape::is_func_end;
use crate::generate::Lines;

pub const OPENING_COMMENT: &str = "-- Begin function ";
pub const CLOSING_COMMENT: &str = "-- End function";

/// An instruction, or the comment that closes inline assembly.
fn is_code(line: &str) -> bool {
    let code = line.trim();
    let is_instruction = code.starts_with(|c: char| c.is_ascii_alphabetic() || c == '}') && code != "end_function";
    line.starts_with('\t') && (is_instruction || code.ends_with("NO_APP") || code.ends_with("InlineAsm End"))
}

/// The whole of a function's `body`, if more of its code follows. `next` is the line of the next function's label.
pub fn whole_body<'a>(output: &Lines<'a>, body: &str, next: usize) -> Option<&'a str> {
    let start = output.offset_of(body);
    let first = output.lines.partition_point(|line| output.offset_of(line) < start + body.len());
    let is_past_end =
        |line: &str| is_func_end(line.trim_start()) || line.contains(CLOSING_COMMENT) || line.contains(OPENING_COMMENT);
    let last =
        output.lines.get(first..next)?.iter().take_while(|it| !is_past_end(it)).filter(|it| is_code(it)).last()?;
    Some(&output.output[start..output.offset_of(last) + last.len()])
}
