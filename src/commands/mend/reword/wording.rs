//! A new pattern, as stretches of a line of output that are either checked as before or new.

use std::ops::Range;

use crate::filecheck::{Pattern, Piece};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// As the author spelled it, in this range of the old pattern.
    Text(Range<usize>),
    /// A wildcard or a variable.
    Piece(String),
    /// Taken from the output, in the place of what was spelled so.
    New { replaces: String },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stretch {
    pub range: Range<usize>,
    pub source: Source,
}

/// Its ranges are offsets in the whole output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wording(pub Vec<Stretch>);

impl Stretch {
    pub fn is_new(&self) -> bool {
        matches!(self.source, Source::New { .. })
    }
}

impl Wording {
    pub fn of_new(range: Range<usize>) -> Self {
        Self(vec![Stretch { range, source: Source::New { replaces: String::new() } }])
    }

    /// Has `piece` check the range, which must hold no other piece.
    pub fn put(&mut self, range: Range<usize>, piece: String) {
        let mut piece = Some(Stretch { range: range.clone(), source: Source::Piece(piece) });
        let overlaps = |it: &Stretch| it.range.start < range.end && range.start < it.range.end;
        let stretches = std::mem::take(&mut self.0);
        for stretch in stretches {
            if !overlaps(&stretch) {
                self.0.push(stretch);
                continue;
            }
            let source = if stretch.is_new() { stretch.source } else { Source::New { replaces: String::new() } };
            let rest = |range: Range<usize>| (!range.is_empty()).then(|| Stretch { range, source: source.clone() });
            let parts = [rest(stretch.range.start..range.start), piece.take(), rest(range.end..stretch.range.end)];
            self.0.extend(parts.into_iter().flatten());
        }
    }

    /// `new_text` spells a range of the output. `like` is the old pattern.
    pub fn pattern<'a>(&self, like: &Pattern, new_text: impl Fn(Range<usize>) -> &'a str) -> Pattern<'static> {
        let (mut spelling, mut text) = (String::new(), String::new());
        for Stretch { range, source } in &self.0 {
            match source {
                Source::Text(old) => text.push_str(&like.spelling()[old.clone()]),
                Source::New { .. } => text.push_str(new_text(range.clone())),
                Source::Piece(piece) => {
                    spelling.extend([&escaped(&std::mem::take(&mut text), piece), piece.as_str()]);
                }
            }
        }
        like.respelled(if like.is_literal() { text } else { spelling + &escaped(&text, "") })
    }
}

/// Text that FileCheck will not take for the start of a piece, though `next` follows it.
fn escaped(text: &str, next: &str) -> String {
    let mut result = String::with_capacity(text.len());
    for (at, mark) in text.char_indices() {
        match (mark, text[at + mark.len_utf8()..].chars().next()) {
            ('[', Some('[')) => result.push_str(&Piece::Regex(r"\[").to_string()),
            ('{', Some('{')) => result.push_str(&Piece::Regex("[{]").to_string()),
            ('{', None) if next.starts_with('{') => result.push_str(&Piece::Regex("[{]").to_string()),
            _ => result.push(mark),
        }
    }
    // Only after the first pass is it known which `{` stand before a regex.
    result.replace("{{{", "{{[{]}}{{")
}
