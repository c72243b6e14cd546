//! The units in which a pattern and a line of output are compared. They know no language.

use std::borrow::Cow;
use std::ops::Range;

use crate::filecheck::{Accepts, Compiled, Matcher, Regex, Resolved, Variables};
use crate::text::is_blank;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Letters,
    Digits,
    Blanks,
    Mark,
}

/// A token of a pattern's text, or one of its other pieces.
pub struct Atom<'a> {
    pub spelling: Range<usize>,
    pub form: Form<'a>,
    /// How much it says about the line that is meant.
    pub weight: i32,
    pub is_definition: bool,
    /// As in `%[[NAME]]`, whose value is no name without it.
    sigil: Option<u8>,
}

pub enum Form<'a> {
    Token(Class, Cow<'a, [u8]>),
    /// The value of a variable or an expression, if it has one.
    Value(Option<Cow<'a, [u8]>>),
    Wildcard(&'a Regex),
}

fn class(byte: u8) -> Class {
    match byte {
        b'0'..=b'9' => Class::Digits,
        _ if is_blank(byte) => Class::Blanks,
        _ if byte.is_ascii_alphabetic() || !byte.is_ascii() => Class::Letters,
        _ => Class::Mark,
    }
}

/// Letters, digits and `_`, in any script.
pub fn is_in_word(byte: u8) -> bool {
    byte == b'_' || matches!(class(byte), Class::Letters | Class::Digits)
}

/// `to_memRef2` is `to`, `_`, `mem`, `Ref` and `2`, so that a renamed thing still resembles itself. A hexadecimal number
/// is one token.
pub fn tokens(text: &[u8]) -> impl Iterator<Item = (Class, Range<usize>)> {
    let joins = |pair: &[u8]| {
        class(pair[0]) == class(pair[1])
            && class(pair[0]) != Class::Mark
            && !(pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = Some(&text[start..]).filter(|rest| !rest.is_empty())?;
        let hex = (start == 0 || !is_in_word(text[start - 1])).then(|| hexadecimal(rest)).flatten();
        let length = hex.unwrap_or_else(|| 1 + rest.windows(2).take_while(|pair| joins(pair)).count());
        start += length;
        Some((if hex.is_some() { Class::Digits } else { class(rest[0]) }, start - length..start))
    })
}

/// The length of the number that `text` starts with, if it has `0x` or is as long as a hash.
fn hexadecimal(text: &[u8]) -> Option<usize> {
    let prefix = if text.starts_with(b"0x") { 2 } else { 0 };
    let length = prefix + text[prefix..].iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    let is_whole = text.get(length).is_none_or(|&byte| !is_in_word(byte));
    (is_whole && (prefix > 0 || length >= 8)).then_some(length)
}

pub fn weight(class: Class, length: usize) -> i32 {
    match class {
        Class::Letters => 6 + length.min(10) as i32,
        Class::Digits => 7 + length.min(12) as i32 / 2,
        Class::Mark => 3,
        Class::Blanks => 1,
    }
}

pub fn weight_of(text: &[u8]) -> i32 {
    tokens(text).map(|(class, range)| weight(class, range.len())).sum()
}

/// The stretches of `within` that blanks divide.
pub fn chunks(text: &[u8], within: Range<usize>) -> Vec<Range<usize>> {
    let runs = text[within.clone()].chunk_by(|&left, &right| is_blank(left) == is_blank(right));
    let spans = runs.scan(within.start, |start, run| {
        *start += run.len();
        Some(*start - run.len()..*start)
    });
    spans.filter(|span| !is_blank(text[span.start])).collect()
}

impl Atom<'_> {
    pub fn is_token(&self) -> bool {
        matches!(self.form, Form::Token(..))
    }

    pub fn may_follow(&self, text: &[u8]) -> bool {
        self.sigil.is_none_or(|sigil| text.last() == Some(&sigil))
    }

    pub fn is_blank(&self) -> bool {
        matches!(self.form, Form::Token(Class::Blanks, _))
    }

    /// Such as `{{.*}}`, which would also accept the words beside it.
    pub fn is_wide(&self) -> bool {
        matches!(self.form, Form::Wildcard(regex) if regex.matches_whole("a b") || regex.matches_whole("%a b"))
    }
}

pub fn atoms<'a>(matcher: &Matcher, check: &'a Compiled, variables: &'a Variables) -> Vec<Atom<'a>> {
    let compared =
        |text: Cow<'a, [u8]>| if matcher.settings.ignores_case { text.to_ascii_lowercase().into() } else { text };
    let (mut atoms, spelled) = (Vec::new(), check.pattern.spelling().as_bytes());
    for ((spelling, _), part) in check.pattern.spans().zip(&check.parts) {
        let is_definition = part.defines.is_some();
        if let Accepts::Text(_) = part.accepts {
            atoms.extend(tokens(&spelled[spelling.clone()]).map(|(class, range)| {
                let spelling = spelling.start + range.start..spelling.start + range.end;
                let is_one_space = class == Class::Blanks && !matcher.settings.keeps_blanks;
                let text = compared(if is_one_space { b" ".into() } else { spelled[spelling.clone()].into() });
                Atom {
                    spelling,
                    form: Form::Token(class, text),
                    weight: weight(class, range.len()),
                    is_definition,
                    sigil: None,
                }
            }));
            continue;
        }
        let resolved = match check.resolve(part, variables) {
            Some(Resolved::Repeat(index)) => check.resolve(&check.parts[index], variables),
            resolved => resolved,
        };
        let (form, weight) = match resolved {
            Some(Resolved::Regex(regex)) if is_definition => (Form::Wildcard(regex), 7),
            Some(Resolved::Regex(regex @ Regex::Anything { .. })) => (Form::Wildcard(regex), 2),
            Some(Resolved::Regex(regex)) => (Form::Wildcard(regex), 7),
            Some(Resolved::Text(value)) => (Form::Value(Some(compared(value))), 18),
            _ => (Form::Value(None), 7),
        };
        let is_variable = is_definition || matches!(form, Form::Value(_));
        let sigil = spelled[..spelling.start].last().copied().filter(|it| is_variable && b"%!@".contains(it));
        atoms.push(Atom { spelling, form, weight, is_definition, sigil });
    }
    atoms
}
