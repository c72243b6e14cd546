//! A check as words: what changed among them, and what makes two edits alike.

use std::fmt::Write;

use super::comparison::Comparison;
use super::opcode::VARIABLE;
use super::sequence::{Stretch, stretches};
use super::shape::Mention;
use crate::text::{consists_of, without_trailing_digits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Same,
    Removed,
    Added,
}

/// A check, in stretches.
pub type Marked = Vec<(Mark, String)>;

#[derive(Clone, Copy)]
struct Word<'a> {
    /// The blanks before it.
    gap: &'a str,
    text: &'a str,
    variable: Option<Named<'a>>,
}

#[derive(Clone, Copy)]
struct Named<'a> {
    mention: Mention<'a>,
    /// Which of the check's mentions it is.
    number: usize,
    key: (u64, bool),
    /// What the other text calls it, if it is there.
    other_name: Option<&'a str>,
}

pub struct Words<'a> {
    prefix: &'a str,
    /// Such as `-NEXT`.
    suffix: String,
    opcode: &'a str,
    words: Vec<Word<'a>>,
}

impl Word<'_> {
    /// Whether this is a variable that is named after `text`, as `[[IF_END]]` is after `if.end`.
    fn stands_for(&self, text: &str) -> bool {
        let letters = |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric(), "").to_ascii_uppercase();
        self.variable.is_some_and(|it| letters(it.mention.name) == letters(text))
    }
}

impl<'a> Words<'a> {
    pub fn of(comparison: &Comparison<'a>, age: usize, position: usize) -> Self {
        let (view, shape) = (&comparison.views[age], comparison.shape(age, position));
        let check = view.checks[position];
        let (mut mentions, mut end) = (view.side.mentions[check.mentions.clone()].iter().enumerate(), 0);
        let words = shape.study().words.iter().map(|range| {
            let gap = &shape.template[std::mem::replace(&mut end, range.end)..range.start];
            let text = &shape.template[range.clone()];
            let variable = text.starts_with(VARIABLE).then(|| mentions.next()).flatten().map(|(number, &mention)| {
                let counterpart = comparison.counterparts[age][view.variables_at(position)[number] as usize];
                let other_name = counterpart.map(|it| comparison.views[1 - age].variables[it as usize].name);
                Named { mention, number, key: comparison.mention_key(age, position, number), other_name }
            });
            Word { gap: if range.start == 0 { check.padding.unwrap_or(gap) } else { gap }, text, variable }
        });
        let suffix = format!("{}{}", check.directive, if check.is_literal { "{LITERAL}" } else { "" });
        let opcode = shape.study().opcode.as_deref().unwrap_or_default();
        Self { prefix: check.prefix, suffix, opcode, words: words.collect() }
    }

    pub fn spelled(&self) -> String {
        format!("{}{}: {}", self.prefix, self.suffix, spelled(&self.words, |it| it.mention.name))
    }

    /// The same for checks that differ only in variables, registers and numbers.
    pub fn likeness(&self) -> String {
        let mut likeness = self.suffix.clone();
        let mut previous = Vec::new();
        // The elements of a list count once.
        for part in self.words.split(|word| word.text == ",") {
            let letters = part
                .iter()
                .flat_map(|word| word.text.bytes().filter(|it| !it.is_ascii_digit() && *it != b'-').chain([b' ']));
            let letters: Vec<u8> = letters.collect();
            if letters != previous {
                likeness.push_str(&String::from_utf8_lossy(&letters));
                previous = letters;
            }
        }
        likeness
    }
}

fn spelled<'a>(words: &[Word<'a>], name_of: impl Fn(&Named<'a>) -> &'a str) -> String {
    let mut text = String::new();
    for word in words {
        text.push_str(word.gap);
        match word.variable.map(|it| (name_of(&it), it.mention)) {
            None => text.push_str(word.text),
            Some((name, Mention { is_numeric: true, .. })) => text.push_str(name),
            Some((name, Mention { regex: None, .. })) => text.extend(["[[", name, "]]"]),
            Some((name, Mention { regex: Some(regex), .. })) => text.extend(["[[", name, ":", regex, "]]"]),
        }
    }
    text
}

/// The words that differ between an old check and a new one.
pub struct WordDiff<'a> {
    checks: [Words<'a>; 2],
    stretches: Vec<Stretch>,
}

impl<'a> WordDiff<'a> {
    pub fn new(comparison: &Comparison<'a>, pair: [usize; 2]) -> Self {
        let checks = [0, 1].map(|age| Words::of(comparison, age, pair[age]));
        let [old, new] = checks.each_ref().map(|it| &it.words);
        let is_same = |&[from, to]: &[usize; 2]| match (old[from].variable, new[to].variable) {
            (Some(old), Some(new)) => old.key == new.key && comparison.regexes_agree(pair, [old.number, new.number]),
            _ => true,
        };
        // Words are paired with their variables blanked out, so that swapped operands show as two replacements.
        let mut parts: Vec<Stretch> = Vec::new();
        let mut add = |is_same: bool, ranges: [std::ops::Range<usize>; 2]| match parts.last_mut() {
            Some(last) if last.is_same == is_same => (0..2).for_each(|age| last.ranges[age].end = ranges[age].end),
            _ => parts.push(Stretch { is_same, ranges }),
        };
        for stretch in stretches(old.iter().map(|it| it.text), new.iter().map(|it| it.text)) {
            match stretch.is_same {
                true => stretch.pairs().for_each(|pair| add(is_same(&pair), pair.map(|at| at..at + 1))),
                false => add(false, stretch.ranges),
            }
        }
        // All that is left to differ is the blanks.
        if parts.iter().all(|it| it.is_same) && checks[0].suffix == checks[1].suffix {
            parts = vec![Stretch { is_same: false, ranges: [0..old.len(), 0..new.len()] }];
        }
        Self { checks, stretches: parts }
    }

    /// Variables go by their new names, where they have one.
    pub fn marked(&self) -> Marked {
        let [old, new] = &self.checks;
        let mut marked = match old.suffix == new.suffix {
            true => vec![(Mark::Same, format!("{}{}: ", new.prefix, new.suffix))],
            false => vec![
                (Mark::Removed, format!("{}{}", new.prefix, old.suffix)),
                (Mark::Added, format!("{}{}", new.prefix, new.suffix)),
                (Mark::Same, ": ".into()),
            ],
        };
        for Stretch { is_same, ranges: [from, to] } in &self.stretches {
            let added = spelled(&new.words[to.clone()], |it| it.mention.name);
            if *is_same {
                marked.push((Mark::Same, added));
                continue;
            }
            let mut removed = spelled(&old.words[from.clone()], |it| it.other_name.unwrap_or(it.mention.name));
            let is_spaced = [&removed, &added].iter().all(|it| it.is_empty() || it.starts_with(' '));
            if removed == added {
                removed += " (the old one)";
            }
            marked.extend(is_spaced.then(|| (Mark::Same, " ".into())));
            let parts = [(Mark::Removed, removed), (Mark::Added, added)].into_iter().filter(|(_, it)| !it.is_empty());
            marked.extend(parts.map(|(mark, text)| (mark, text[usize::from(is_spaced)..].to_owned())));
        }
        marked
    }

    /// The same for edits that replace the same words in the same kind of instruction. Variables and registers count
    /// only by where they recur, so that a swap is unlike a replacement.
    pub fn likeness(&self) -> String {
        let [old, new] = &self.checks;
        let suffixes = (old.suffix != new.suffix).then_some((&old.suffix, &new.suffix));
        let is_label = matches!(new.words[..], [_, Word { text: ":", .. }]);
        let mut seen: Vec<(&str, u64)> = Vec::new();
        let mut changes: Vec<String> = Vec::new();
        for Stretch { ranges, .. } in self.stretches.iter().filter(|it| !it.is_same) {
            let mut change = String::new();
            let is_replacement = !ranges[0].is_empty() && !ranges[1].is_empty();
            let replaces_variables =
                is_replacement && old.words[ranges[0].clone()].iter().all(|it| it.variable.is_some());
            let are_numbers_telling = !ranges[1].is_empty() && !replaces_variables;
            // A number means little without the word before it, such as `align`.
            if is_replacement && new.words[ranges[1].clone()].iter().all(|word| is_number(word.text)) {
                change.extend(new.words[..ranges[1].start].last().map(|word| without_trailing_digits(word.text)));
            }
            for (age, check) in self.checks.iter().enumerate() {
                change.push('\n');
                let others = &self.checks[1 - age].words[ranges[1 - age].clone()];
                for word in &check.words[ranges[age].clone()] {
                    let identity = (word.text, word.variable.map_or(0, |it| it.key.0));
                    let recurs = is_replacement && seen.contains(&identity);
                    seen.extend((is_replacement && !recurs).then_some(identity));
                    let _ = match (word.variable, register_file(word.text)) {
                        (Some(it), _) => {
                            let regex = it.mention.regex.filter(|_| recurs);
                            write!(change, " {recurs}{}{regex:?}", it.other_name.is_some())
                        }
                        (_, Some(file)) => write!(change, " {recurs}{file}"),
                        _ if is_label => write!(change, " {}", word.text.replace(|c: char| c.is_ascii_digit(), "")),
                        _ if is_number(word.text) && !are_numbers_telling => write!(change, " 0"),
                        _ if others.iter().any(|other| other.stands_for(word.text)) => write!(change, " name"),
                        _ => write!(change, " {}", word.text),
                    };
                }
            }
            changes.push(change);
        }
        changes.sort_unstable();
        changes.dedup();
        format!("{} {suffixes:?} {}", new.opcode, changes.join("\n"))
    }
}

fn is_number(word: &str) -> bool {
    consists_of(word.trim_start_matches(['-', '#', '$']), |byte| byte.is_ascii_digit())
}

/// The `x` of `x12`, and likewise for `%xmm3`, `%18`, `!7`, `@.str.2` and `.LBB0_2`. Types, such as `i32` and `e8`, are none.
fn register_file(word: &str) -> Option<&str> {
    let file = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let is_register = match file.as_bytes() {
        [b'@', ..] => !word.starts_with("@llvm."),
        [b'%' | b'!', ..] | [b'$', _, ..] | [b'.', b'L', ..] => true,
        [letter] => letter.is_ascii_lowercase() && !b"iem".contains(letter),
        _ => false,
    };
    (is_register && file.len() < word.len()).then_some(file)
}
