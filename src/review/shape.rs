//! A pattern with its variables taken out. Tests repeat a few shapes many times, so each is studied once.

use std::cell::OnceCell;
use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::opcode::{VARIABLE, opcode};
use crate::filecheck::{Pattern, Piece};
use crate::text::{consists_of, is_blank, is_word, split_run};

/// One place where a check names a variable.
#[derive(Clone, Copy)]
pub struct Mention<'a> {
    pub name: &'a str,
    /// Where the name starts in the pattern.
    pub offset: usize,
    /// Set where the variable is defined. It is empty for a numeric one, whose format is part of the shape.
    pub regex: Option<&'a str>,
    pub is_numeric: bool,
}

pub struct Shape {
    /// With `VARIABLE` for each mention.
    pub template: String,
    study: OnceCell<Study>,
}

pub struct Study {
    /// In the template.
    pub words: Vec<Range<usize>>,
    /// A bit for each word, which makes comparing two shapes a matter of counting bits.
    pub fingerprint: u128,
    pub opcode: Option<String>,
}

#[derive(Default)]
pub struct Shapes {
    /// FileCheck tells one blank from several.
    pub is_strict: bool,
    shapes: Vec<Shape>,
    ids: FxHashMap<String, usize>,
    template: String,
}

impl std::ops::Index<usize> for Shapes {
    type Output = Shape;

    fn index(&self, id: usize) -> &Shape {
        &self.shapes[id]
    }
}

impl Shapes {
    /// The id of the shape of `pattern`, which is spelled as `spelling`. Its variables are added to `mentions`.
    pub fn add<'a>(&mut self, pattern: &Pattern, spelling: &'a str, mentions: &mut Vec<Mention<'a>>) -> usize {
        self.template.clear();
        for (span, piece) in pattern.spans() {
            let (start, end) = (span.start + "[[".len(), span.end.saturating_sub("]]".len()));
            match piece {
                Piece::Use(name) | Piece::Definition { name, .. } if is_name(name) => {
                    let (name, regex) = spelling[start..end].split_at(name.len());
                    mentions.push(Mention { name, offset: start, regex: regex.strip_prefix(':'), is_numeric: false });
                    self.template.push(VARIABLE);
                }
                Piece::Numeric(numeric) => {
                    let mut at = start + "#".len() + numeric.format.map_or(0, |format| format.len() + 1);
                    self.push_text(&spelling[span.start..at]);
                    while at < end {
                        let (word, rest) = split_run(&spelling[at..], |byte| is_word(byte) || b"$@".contains(&byte));
                        if is_name(word) && !rest.trim_start().starts_with('(') {
                            let regex = (at < end - numeric.expression.len()).then_some("");
                            mentions.push(Mention { name: word, offset: at, regex, is_numeric: true });
                            self.template.push(VARIABLE);
                        } else {
                            self.push_text(word);
                        }
                        let between = rest.chars().next().filter(|_| at + word.len() < end).map_or(0, char::len_utf8);
                        self.push_text(&rest[..between]);
                        at += word.len() + between;
                    }
                    self.push_text("]]");
                }
                _ => self.push_text(&spelling[span]),
            }
        }
        if let Some(&id) = self.ids.get(&self.template) {
            return id;
        }
        self.ids.insert(self.template.clone(), self.shapes.len());
        self.shapes.push(Shape { template: self.template.clone(), study: OnceCell::new() });
        self.shapes.len() - 1
    }

    fn push_text(&mut self, text: &str) {
        let bytes = text.as_bytes();
        if !bytes.iter().any(|&byte| byte < b' ') && !bytes.windows(2).any(|pair| pair == b"  ") {
            return self.template.push_str(text);
        }
        for c in text.chars() {
            match c {
                VARIABLE => self.template.push(char::REPLACEMENT_CHARACTER),
                ' ' | '\t' if !self.is_strict => self.template.extend((!self.template.ends_with(' ')).then_some(' ')),
                _ => self.template.push(c),
            }
        }
    }
}

fn is_name(text: &str) -> bool {
    let name = text.strip_prefix('$').unwrap_or(text);
    consists_of(name, is_word) && !name.starts_with(|c: char| c.is_ascii_digit())
}

impl Shape {
    pub fn study(&self) -> &Study {
        self.study.get_or_init(|| {
            let words = words(&self.template);
            let bit = |word: &Range<usize>| 1 << (FxBuildHasher.hash_one(&self.template[word.clone()]) % 128);
            let fingerprint = words.iter().fold(0, |bits, word| bits | bit(word));
            Study { words, fingerprint, opcode: opcode(&self.template) }
        })
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.study().words.iter().map(|word| &self.template[word.clone()])
    }
}

/// Names, numbers and regexes are words, and so is each other character that is not a blank.
fn words(template: &str) -> Vec<Range<usize>> {
    let mut words = Vec::new();
    for (span, piece) in Pattern::new(template).spans() {
        if let Piece::Regex(_) | Piece::Numeric(_) = piece
            && !template[span.clone()].contains(VARIABLE)
        {
            words.push(span);
            continue;
        }
        let mut at = span.start;
        while let Some(first) = template[at..span.end].chars().next() {
            let has_more = first.is_ascii_alphanumeric() || "_.%@$!#-".contains(first);
            let rest = &template[at + first.len_utf8()..span.end];
            // A hyphen joins the parts of a name, and parts numbers.
            let joiners: &[u8] = if first.is_ascii_alphabetic() { b".$-" } else { b".$" };
            let more = if has_more { split_run(rest, |byte| is_word(byte) || joiners.contains(&byte)).0 } else { "" };
            let word = at..at + first.len_utf8() + more.len();
            at = word.end;
            words.extend((!is_blank(template.as_bytes()[word.start])).then_some(word));
        }
    }
    words
}
