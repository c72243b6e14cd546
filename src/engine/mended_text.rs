//! The guard's look at a mended test: only checks may differ, and never a `-NOT`.

use crate::error::{Error, Result};
use crate::filecheck::{Check, Directive, Piece};
use crate::syntax::{Line, TestFile};

/// All of a line that must stay. The offset of an `@LINE` may follow the line that it means.
fn fixed_part(line: &Line, prefixes: &[&str]) -> Vec<u8> {
    let check = Check::find(line.text, |word| prefixes.contains(&word), &[]);
    let Some(form) = check.clone().or_else(|| Check::in_comment(line.text).filter(|_| line.text.contains("@LINE")))
    else {
        return line.bytes.trim_ascii_end().to_vec();
    };
    if check.is_some() && form.directive != Directive::Not {
        return form.lead.trim_end_matches(|c: char| c.is_whitespace() || ";/#@!*%|".contains(c)).into();
    }
    let is_line = |piece: Piece| !matches!(piece, Piece::Text(_)) && piece.to_string().contains("@LINE");
    let pattern =
        form.pattern.rewritten(|piece, pattern| pattern.push(if is_line(piece) { Piece::Line("") } else { piece }));
    Check { pattern, ..form }.to_string().into()
}

pub fn check_only_checks_differ(old: &TestFile, new: &TestFile, prefixes: &[&str]) -> Result<()> {
    let parts = |file: &TestFile| -> Vec<(usize, Vec<u8>)> {
        let parts = file.lines.iter().map(|line| fixed_part(line, prefixes));
        (1..).zip(parts).filter(|(_, part)| !part.is_empty()).collect()
    };
    let (old, new) = (parts(old), parts(new));
    let same = old.iter().zip(&new).take_while(|(old, new)| old.1 == new.1).count();
    old.get(same).or(new.get(same)).map_or(Ok(()), |&(line, _)| Err(Error::WouldLoseText { line }))
}
