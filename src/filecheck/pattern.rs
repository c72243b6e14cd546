//! What follows a check's colon: text, regexes and variables.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Piece<'a> {
    Text(&'a str),
    /// `{{regex}}`
    Regex(&'a str),
    /// `[[name:regex]]`
    Definition {
        name: &'a str,
        regex: &'a str,
    },
    /// `[[name]]`
    Use(&'a str),
    /// `[[@LINE-1]]`, with what follows `@LINE`.
    Line(&'a str),
    Numeric(Numeric<'a>),
}

/// `[[#format,name:expression]]`. Each part keeps its blanks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Numeric<'a> {
    pub format: Option<&'a str>,
    pub defines: Option<&'a str>,
    pub expression: &'a str,
}

/// A list of pieces. It is stored as it is spelled, since a large test has hundreds of thousands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pattern<'a> {
    spelling: Cow<'a, str>,
    /// Under `{LITERAL}`, brackets and braces are text.
    is_literal: bool,
}

impl<'a> Pattern<'a> {
    /// As in FileCheck, a `{{` or `[[` in `spelling` opens a piece. One that is never closed stays text.
    pub fn new(spelling: impl Into<Cow<'a, str>>) -> Self {
        Self { spelling: spelling.into(), is_literal: false }
    }

    pub(super) fn literal(text: &'a str) -> Self {
        Self { spelling: text.into(), is_literal: true }
    }

    /// Another pattern for the same check: under `{LITERAL}` it is all text too.
    pub fn respelled(&self, spelling: String) -> Pattern<'static> {
        Pattern { spelling: spelling.into(), is_literal: self.is_literal }
    }

    pub fn is_literal(&self) -> bool {
        self.is_literal
    }

    pub fn spelling(&self) -> &str {
        &self.spelling
    }

    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        self.spans().map(|(_, piece)| piece)
    }

    /// Each piece with its place in the spelling.
    pub fn spans(&self) -> impl Iterator<Item = (Range<usize>, Piece<'_>)> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let rest = Some(&self.spelling[start..]).filter(|rest| !rest.is_empty())?;
            let (length, piece) = if self.is_literal { (rest.len(), Piece::Text(rest)) } else { first_piece(rest) };
            start += length;
            Some((start - length..start, piece))
        })
    }

    pub fn push(&mut self, piece: Piece) {
        piece.spell(self.spelling.to_mut()).expect("writing to a string cannot fail");
    }

    /// The pattern with whatever `write` adds for each piece.
    pub fn rewritten(&self, mut write: impl FnMut(Piece, &mut Pattern)) -> Pattern<'static> {
        let mut pattern =
            Pattern { spelling: String::with_capacity(self.spelling.len()).into(), is_literal: self.is_literal };
        self.pieces().for_each(|piece| write(piece, &mut pattern));
        pattern
    }

    pub fn has_variables(&self) -> bool {
        self.pieces().any(|piece| !matches!(piece, Piece::Text(_) | Piece::Regex(_)))
    }

    /// The text alone, without blanks: the same for two spellings of a check with different variables and wildcards.
    pub fn skeleton(&self) -> String {
        let texts = self.pieces().filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None });
        texts.flat_map(str::split_whitespace).collect()
    }

    /// The text with `…` for all else.
    pub fn outline(&self) -> String {
        self.pieces().map(|piece| if let Piece::Text(text) = piece { text } else { "…" }).collect()
    }

    pub fn anything() -> Self {
        Self::from_iter([Piece::Regex(".*")])
    }

    /// `{{.*}}`, which cannot fail.
    pub fn matches_anything(&self) -> bool {
        self.pieces().eq([Piece::Regex(".*")])
    }
}

/// A pattern's spelling without the regexes that tie it to the start and the end of its line.
pub fn without_line_ends(spelling: &str) -> &str {
    let rest = spelling.strip_prefix("{{^").and_then(|rest| rest.split_once("}}")).map_or(spelling, |(_, rest)| rest);
    rest.strip_suffix("$}}").and_then(|rest| rest.rsplit_once("{{")).map_or(rest, |(rest, _)| rest)
}

impl<'p> FromIterator<Piece<'p>> for Pattern<'_> {
    fn from_iter<I: IntoIterator<Item = Piece<'p>>>(pieces: I) -> Self {
        let mut pattern = Self::default();
        pieces.into_iter().for_each(|piece| pattern.push(piece));
        pattern
    }
}

/// The piece that `text` starts with, and its length.
fn first_piece(text: &str) -> (usize, Piece<'_>) {
    enclosed(text).unwrap_or_else(|| {
        let mut openings = memchr::memchr2_iter(b'{', b'[', text.as_bytes());
        let length = openings.find(|&at| enclosed(&text[at..]).is_some()).unwrap_or(text.len());
        (length, Piece::Text(&text[..length]))
    })
}

fn enclosed(text: &str) -> Option<(usize, Piece<'_>)> {
    if let Some(rest) = text.strip_prefix("{{") {
        return rest.as_bytes().windows(2).position(|it| it == b"}}").map(|end| (end + 4, Piece::Regex(&rest[..end])));
    }
    let rest = text.strip_prefix("[[").filter(|rest| !rest.starts_with('['))?;
    let inside = &rest[..closing_brackets(rest)?];
    let colon = inside.bytes().position(|byte| byte == b':');
    let piece = match (inside.strip_prefix('#'), inside.strip_prefix("@LINE"), colon) {
        (Some(numeric), ..) => Piece::Numeric(Numeric::parse(numeric)),
        (_, Some(offset), _) => Piece::Line(offset),
        (.., Some(colon)) => Piece::Definition { name: &inside[..colon], regex: &inside[colon + 1..] },
        _ => Piece::Use(inside),
    };
    Some((inside.len() + 4, piece))
}

/// The first `]]` that is neither escaped nor the end of a character class.
fn closing_brackets(text: &str) -> Option<usize> {
    let (mut depth, mut bytes) = (0_usize, text.bytes().enumerate());
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b']' if depth == 0 => return text[at..].starts_with("]]").then_some(at),
            b']' => depth -= 1,
            b'[' => depth += 1,
            b'\\' => _ = bytes.next(),
            _ => {}
        }
    }
    None
}

impl<'a> Numeric<'a> {
    fn parse(text: &'a str) -> Self {
        // A comma after a parenthesis parts a function's arguments.
        let format = text.split_once(',').filter(|(format, _)| !format.contains('('));
        let rest = format.map_or(text, |(_, rest)| rest);
        let (defines, expression) = rest.split_once(':').unzip();
        Self { format: format.map(|(format, _)| format), defines, expression: expression.unwrap_or(rest) }
    }
}

impl fmt::Display for Piece<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.spell(out)
    }
}

impl Piece<'_> {
    fn spell(&self, out: &mut impl Write) -> fmt::Result {
        let parts: &[&str] = match *self {
            Self::Text(text) => &[text],
            Self::Regex(regex) => &["{{", regex, "}}"],
            Self::Definition { name, regex } => &["[[", name, ":", regex, "]]"],
            Self::Use(name) => &["[[", name, "]]"],
            Self::Line(offset) => &["[[@LINE", offset, "]]"],
            Self::Numeric(Numeric { format, defines, expression }) => {
                let (comma, colon) = (format.map_or("", |_| ","), defines.map_or("", |_| ":"));
                &["[[#", format.unwrap_or_default(), comma, defines.unwrap_or_default(), colon, expression, "]]"]
            }
        };
        parts.iter().try_for_each(|part| out.write_str(part))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_piece_is_read() {
        let pattern = Pattern::new("[[[A:[^]]+]]]{{.*}}[[$B]][[@LINE-1]][[#%x, N:max(1,2)]]{{");
        let numeric = Numeric { format: Some("%x"), defines: Some(" N"), expression: "max(1,2)" };
        let expected = [Piece::Regex(".*"), Piece::Use("$B"), Piece::Line("-1"), Piece::Numeric(numeric)];
        assert_eq!(pattern.pieces().skip(1).collect::<Vec<_>>(), [&expected[..], &[Piece::Text("{{")]].concat());
        let definition = Piece::Definition { name: "A", regex: "[0-9]" };
        assert!(Pattern::new("[[[A:[0-9]]]]").pieces().eq([Piece::Text("["), definition, Piece::Text("]")]));
    }
}
