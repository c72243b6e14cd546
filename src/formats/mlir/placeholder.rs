//! What stands for a value in a unit's body until it has a variable. It is spelled as the use of one.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::filecheck::{Pattern, Piece};
use crate::text::{is_word, regex};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Placeholder<'a> {
    /// A value or a block, numbered in the order met in its unit.
    Local { stem: &'a str, number: usize },
    /// What a line outside the functions defines for a whole part of the output.
    Alias { stem: &'a str, identity: Identity, part: usize },
}

/// An alias is known by what it stands for, since its name is a mere count.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Identity {
    pub definition: u64,
    /// How many of its part's definitions above it read the same.
    pub repeat: usize,
}

impl<'a> Placeholder<'a> {
    pub fn of(piece: Piece<'a>) -> Option<Self> {
        let Piece::Use(name) = piece else { return None };
        let mut fields = name.split('.');
        let (stem, mut number) = (fields.next()?, || fields.next()?.parse::<u64>().ok());
        Some(match (number()?, number(), number()) {
            (definition, Some(repeat), Some(part)) => {
                Self::Alias { stem, identity: Identity { definition, repeat: repeat as usize }, part: part as usize }
            }
            (number, ..) => Self::Local { stem, number: number as usize },
        })
    }

    pub fn push_to(self, text: &mut String) {
        use std::fmt::Write;
        match self {
            Self::Local { stem, number } => write!(text, "[[{stem}.{number}]]"),
            Self::Alias { stem, identity: Identity { definition, repeat }, part } => {
                write!(text, "[[{stem}.{definition}.{repeat}.{part}]]")
            }
        }
        .expect("writing to a string cannot fail");
    }
}

/// The aliases of one part, by their names with their sigils.
#[derive(Default)]
pub struct Aliases<'a> {
    known: FxHashMap<&'a str, (String, Identity)>,
    repeats: FxHashMap<u64, usize>,
}

impl<'a> Aliases<'a> {
    /// `value` is what it stands for, without the names of other aliases.
    pub fn define(&mut self, name: &'a str, stem: &str, value: &str) {
        let definition = hash_of_definition(value);
        let repeat = *self.repeats.entry(definition).and_modify(|count| *count += 1).or_default();
        self.known.insert(name, (stem_of(stem), Identity { definition, repeat }));
    }

    pub fn get(&self, name: &str, part: usize) -> Option<Placeholder<'_>> {
        self.known.get(name).map(|(stem, identity)| Placeholder::Alias { stem, identity: *identity, part })
    }
}

/// The same for a printed value and for its check. A location moves with the test's lines and its folder.
pub fn hash_of_definition(value: &str) -> u64 {
    let skeleton = Pattern::new(value).skeleton();
    match skeleton.contains("loc(") {
        true => FxBuildHasher.hash_one(regex!(r#""[^"]*":[0-9]+"#).replace_all(&skeleton, "")),
        false => FxBuildHasher.hash_one(&skeleton),
    }
}

/// A name as a variable spells it: `c-1_i32` as `CM1_I32`, and `rowStart` as `ROW_START`.
pub fn stem_of(name: &str) -> String {
    let (mut stem, bytes) = (String::with_capacity(name.len() + 2), name.as_bytes());
    for (at, &byte) in bytes.iter().enumerate() {
        if byte.is_ascii_uppercase() && at > 0 && bytes[at - 1].is_ascii_lowercase() {
            stem.push('_');
        }
        stem.push(match byte {
            b'-' if bytes.get(at + 1).is_some_and(u8::is_ascii_digit) => 'M',
            _ if is_word(byte) => byte.to_ascii_uppercase().into(),
            _ => '_',
        });
    }
    match stem.trim_matches('_') {
        trimmed if trimmed.starts_with(|c: char| c.is_ascii_alphabetic()) => trimmed.into(),
        trimmed => format!("V{trimmed}"),
    }
}
