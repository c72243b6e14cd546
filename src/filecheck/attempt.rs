//! Matches a row of texts and regexes as POSIX does: leftmost, then longest, then with the earlier parts longest.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::posix::Regex;

/// A part of a pattern, with its variables filled in.
pub enum Resolved<'a> {
    Text(Cow<'a, [u8]>),
    Regex(&'a Regex),
    /// The same text as the part with this index.
    Repeat(usize),
}

pub struct Attempt<'a> {
    parts: &'a [Resolved<'a>],
    text: &'a [u8],
    /// A regex that was tried at a place, with the place of the text that is still to be repeated.
    tried: FxHashSet<[usize; 4]>,
    repeated: Option<usize>,
}

impl<'a> Attempt<'a> {
    pub fn new(parts: &'a [Resolved<'a>], text: &'a [u8]) -> Self {
        let repeated = parts.iter().find_map(|it| if let Resolved::Repeat(index) = it { Some(*index) } else { None });
        Self { parts, text, tried: FxHashSet::default(), repeated }
    }

    /// Where each part starts, and where the last ends. The match may also start at the end of `starts`.
    pub fn starting_in(&mut self, starts: Range<usize>) -> Option<Vec<usize>> {
        self.tried.clear();
        let mut starts = starts.start..=starts.end;
        starts.find_map(|start| if self.may_start(0, start) { self.longest_at(start) } else { None })
    }

    fn may_start(&self, part: usize, at: usize) -> bool {
        match self.parts.get(part) {
            Some(Resolved::Text(text)) if !text.is_empty() => self.text.get(at) == text.first(),
            _ => true,
        }
    }

    fn longest_at(&mut self, start: usize) -> Option<Vec<usize>> {
        let (mut bounds, mut best) = (vec![start; self.parts.len() + 1], None::<Vec<usize>>);
        let mut open = vec![(0, start)];
        while let Some((index, at)) = open.pop() {
            bounds[index] = at;
            let text = match self.parts.get(index) {
                None if best.as_ref().is_some_and(|best| best[index] >= at) => continue,
                None => {
                    best = Some(bounds.clone());
                    continue;
                }
                Some(Resolved::Text(text)) => &text[..],
                Some(&Resolved::Repeat(earlier)) => &self.text[bounds[earlier]..bounds[earlier + 1]],
                Some(Resolved::Regex(regex)) => {
                    let held = self.repeated.filter(|&it| it < index).map_or([0; 2], |it| [bounds[it], bounds[it + 1]]);
                    if self.tried.insert([index, at, held[0], held[1]]) {
                        regex.ends(self.text, at, |end| {
                            open.extend(self.may_start(index + 1, end).then_some((index + 1, end)))
                        });
                    }
                    continue;
                }
            };
            open.extend(self.text[at..].starts_with(text).then_some((index + 1, at + text.len())));
        }
        best
    }
}
