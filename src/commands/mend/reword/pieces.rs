//! Finds new places for the variables and wildcards that no longer match where they stood.

use std::borrow::Cow;
use std::ops::Range;

use super::tokens::{Atom, Class, Form, is_in_word, tokens};
use super::wording::{Source, Stretch, Wording};
use crate::filecheck::{Numeric, Pattern, Piece};
use crate::text::{consists_of, is_word, regex};

/// A diagnostic that is further than this from its old line is another diagnostic.
const FURTHEST_LINE: i64 = 3;

/// Where in the new text the atom matches, as when two operands have changed places.
pub fn moved_to(atom: &Atom, wording: &Wording, text: &[u8]) -> Option<Range<usize>> {
    let is_edge = |at: usize| at == 0 || at == text.len() || !is_in_word(text[at - 1]) || !is_in_word(text[at]);
    wording.0.iter().filter(|it| it.is_new()).find_map(|stretch| {
        let Range { start, end } = stretch.range;
        tokens(&text[start..end]).map(|(_, token)| start + token.start).find_map(|at| {
            let mut longest = None;
            match &atom.form {
                Form::Value(Some(value)) if text[at..end].starts_with(value) => longest = Some(at + value.len()),
                Form::Wildcard(regex) if !atom.is_wide() => regex.ends(&text[..end], at, |end| longest = Some(end)),
                _ => {}
            }
            let is_whole = is_edge(at) || (text[at].is_ascii_digit() && !text[at - 1].is_ascii_digit());
            longest
                .filter(|&end| end > at && is_whole && atom.may_follow(&text[..at]) && is_edge(end))
                .map(|end| at..end)
        })
    })
}

/// Where one word stands in the place of this piece alone, the piece that says the same of that word.
pub fn adapted(atom: &Atom, spelling: &str, wording: &Wording, text: &str) -> Option<(Range<usize>, String)> {
    let replaces_it = |source: &Source| matches!(source, Source::New { replaces } if replaces == spelling);
    let range = wording.0.iter().find(|it| replaces_it(&it.source))?.range.clone();
    let word =
        Some(&text[range.clone()]).filter(|word| word.contains(|c: char| c.is_ascii_digit()) && !word.contains(' '))?;
    let pattern = Pattern::new(spelling);
    let shift = || match &atom.form {
        Form::Value(Some(old)) => {
            Some(word.parse::<i32>().ok()? as i64 - str::from_utf8(old).ok()?.parse::<i32>().ok()? as i64)
        }
        _ => None,
    };
    let piece = match pattern.pieces().next()? {
        Piece::Definition { name, regex } => Piece::Definition { name, regex: &regex_for(word, regex) }.to_string(),
        Piece::Regex(regex) if regex.contains("0-9") => Piece::Regex(&regex_for(word, regex)).to_string(),
        piece => {
            // A variable that is used as it is names a value, and does not count.
            let (base, offset) = as_offset(piece).filter(|&(base, offset)| base == "@LINE" || offset != 0)?;
            let shift = shift().filter(|shift| base != "@LINE" || shift.abs() <= FURTHEST_LINE)?;
            with_offset(piece, offset + shift)?
        }
    };
    Some((range, piece))
}

/// Whether a regex lists the numbers that it takes, as `w[0-3]` and `(32|64)` do, and a new number stands at its place.
pub fn rules_out(spelling: &str, wording: &Wording, text: &str) -> bool {
    let pattern = Pattern::new(spelling);
    let Some(Piece::Regex(regex) | Piece::Definition { regex, .. }) = pattern.pieces().next() else { return false };
    let own = own_digits(regex);
    let has_digit = |text: &str| text.contains(|c: char| c.is_ascii_digit());
    let mut classes = own.split('[').skip(1).filter_map(|rest| rest.split(']').next());
    let is_replaced = |it: &Stretch| {
        matches!(&it.source, Source::New { replaces } if replaces.contains(spelling))
            && has_digit(&text[it.range.clone()])
    };
    // `w[0-3]` still matches the start of `w28`.
    let is_continued = |pair: &[Stretch]| {
        matches!(&pair[0].source, Source::Piece(piece) if piece == spelling)
            && pair[1].is_new()
            && text[pair[1].range.clone()].starts_with(|c: char| c.is_ascii_digit())
    };
    (classes.any(has_digit) || (own.contains('|') && has_digit(&own)))
        && (wording.0.iter().any(is_replaced) || wording.0.windows(2).any(is_continued))
}

/// The regex without the digits that are only part of its syntax, or of any number.
fn own_digits(regex: &str) -> Cow<'_, str> {
    regex!(r"0-9|0x|\{[0-9,]+\}").replace_all(regex, "")
}

/// The word, with any digits in the place of its own. It is as strict about them and their number as `old` was.
fn regex_for(word: &str, old: &str) -> String {
    let spells_digits = !old.contains("0-9") && own_digits(old).contains(|c: char| c.is_ascii_digit());
    let spell = |(class, range): (Class, Range<usize>)| match (class, &word[range]) {
        (Class::Digits, digits) if spells_digits => digits.into(),
        (Class::Digits, _) if old.contains(['+', '*']) => "[0-9]+".into(),
        (Class::Digits, digits) => "[0-9]".repeat(digits.len()),
        (_, mark) if r"\.+*?()|[]{}^$".contains(mark) => format!(r"\{mark}"),
        (_, text) => text.into(),
    };
    tokens(word.as_bytes()).map(spell).collect()
}

/// Reads `[[@LINE-1]]`, `[[#@LINE]]` or `[[#N+2]]` as what it counts from, and how far.
pub fn as_offset(piece: Piece<'_>) -> Option<(&str, i64)> {
    let (base, offset) = match piece {
        Piece::Line(offset) => ("@LINE", offset),
        Piece::Numeric(Numeric { expression, .. }) => {
            expression.split_at(expression.find(['+', '-']).unwrap_or(expression.len()))
        }
        _ => return None,
    };
    let offset = if offset.is_empty() { 0 } else { offset.replace(' ', "").parse::<i32>().ok()? };
    let base = base.trim();
    consists_of(base.trim_start_matches(['@', '$']), is_word).then_some((base, offset.into()))
}

/// The spelling of such a piece with another offset.
pub fn with_offset(piece: Piece, offset: i64) -> Option<String> {
    let (base, _) = as_offset(piece)?;
    let offset = if offset == 0 { String::new() } else { format!("{offset:+}") };
    Some(match piece {
        Piece::Numeric(numeric) => {
            Piece::Numeric(Numeric { expression: &format!("{base}{offset}"), ..numeric }).to_string()
        }
        _ => Piece::Line(&offset).to_string(),
    })
}
