//! Numbers that vary from run to run, found by running again. The checks remember them, so an up-to-date test runs once.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::filecheck::{Pattern, Piece};
use crate::text::is_word;

const WILDCARD: &str = "[0-9A-Za-z._]+";
const MARK: char = '\u{1}';

/// For each shape of line, which of its numbers vary.
#[derive(Default)]
pub struct Varying(FxHashMap<String, FxHashSet<usize>>);

/// Calls `write` with each number, which is any word with a digit, and with what stands between two.
fn numbers(line: &str, mut write: impl FnMut(Piece, bool)) {
    for piece in Pattern::new(line).pieces() {
        let Piece::Text(text) = piece else {
            write(piece, piece == Piece::Regex(WILDCARD));
            continue;
        };
        let belongs = |byte: &u8| is_word(*byte) || *byte == b'.';
        let mut at = 0;
        for run in text.as_bytes().chunk_by(|a, b| belongs(a) == belongs(b)) {
            write(Piece::Text(&text[at..at + run.len()]), run.iter().any(u8::is_ascii_digit));
            at += run.len();
        }
    }
}

/// The line without its numbers and blanks, and the numbers.
fn shape_of(line: &str) -> (String, Vec<String>) {
    let (mut shape, mut found) = (String::new(), Vec::new());
    numbers(line, |piece, is_number| match piece {
        _ if is_number => {
            shape.push(MARK);
            found.push(piece.to_string());
        }
        Piece::Text(text) => shape.extend(text.split_whitespace()),
        _ => {}
    });
    (shape, found)
}

impl Varying {
    pub fn learn_from_check(&mut self, pattern: &str) {
        if pattern.contains(WILDCARD) {
            let (shape, found) = shape_of(pattern);
            let wild = found.iter().enumerate().filter(|(_, number)| number.contains(WILDCARD));
            self.0.entry(shape).or_default().extend(wild.map(|(index, _)| index));
        }
    }

    /// Whether wildcards can make up for the difference between what two runs print on one line.
    pub fn learn_from_lines(&mut self, first: &str, second: &str) -> bool {
        if first == second {
            return true;
        }
        let ((shape, first), (other, second)) = (shape_of(first), shape_of(second));
        let differing = first.iter().zip(&second).enumerate().filter(|(_, (first, second))| first != second);
        let is_alike = shape == other;
        self.0.entry(shape).or_default().extend(differing.filter(|_| is_alike).map(|(index, _)| index));
        is_alike
    }

    pub fn hidden<'l>(&self, line: &'l str) -> Cow<'l, str> {
        let Some(varying) = (!self.0.is_empty()).then(|| self.0.get(&shape_of(line).0)).flatten() else {
            return line.into();
        };
        let (mut hidden, mut count) = (Pattern::default(), 0);
        numbers(line, |piece, is_number| {
            hidden.push(if is_number && varying.contains(&count) { Piece::Regex(WILDCARD) } else { piece });
            count += usize::from(is_number);
        });
        hidden.spelling().to_owned().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_that_differs_stays_hidden() {
        let (mut found, mut remembered) = (Varying::default(), Varying::default());
        assert!(found.learn_from_lines("pid 12 of 3", "pid 345 of 3") && !found.learn_from_lines("a 1", "b 1"));
        remembered.learn_from_check(&found.hidden("pid 12 of 3"));
        assert_eq!(remembered.hidden("pid 7 of 4"), "pid {{[0-9A-Za-z._]+}} of 4");
    }
}
