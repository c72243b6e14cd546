//! Writes text from the output as the checks around it would: with their variables, and nothing of this machine.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::habits::{Habits, Shape, word_ended_by, words, words_over};
use crate::commands::mend::reword::{Source, Stretch, Wording, as_offset, with_offset};
use crate::filecheck::{Compiled, Directive, Match, Matcher, Numeric, Pattern, Piece, Variables};
use crate::formats::without_volatile;
use crate::generate::ends_in_lit_keyword;
use crate::syntax::TestFile;
use crate::text::regex;

/// What new text must know of the test that it goes into.
pub struct Surroundings<'a> {
    pub file: &'a TestFile<'a>,
    pub file_name: &'a str,
    /// Those of all the RUN lines.
    pub prefixes: Vec<&'a str>,
}

/// The check that is being written.
pub struct Place<'a> {
    pub directive: Directive,
    /// What `@LINE` counts from.
    pub line: usize,
    pub is_new: bool,
    pub lead: &'a str,
    pub variables: &'a Variables,
}

pub struct Style<'a> {
    matcher: &'a Matcher<'a>,
    test: &'a Surroundings<'a>,
    pub habits: Habits,
    /// For a word of the output, the variable that holds it, the length of what stands before that, and its use.
    captured: FxHashMap<&'a str, (String, usize, String)>,
    /// The word that each variable holds now.
    holds: FxHashMap<String, &'a str>,
    names: Option<FxHashSet<String>>,
    /// How the test spells `@LINE`, if it does.
    line_piece: Option<Piece<'static>>,
}

impl<'a> Style<'a> {
    pub fn new(matcher: &'a Matcher<'a>, test: &'a Surroundings<'a>) -> Self {
        let numeric = Piece::Numeric(Numeric { expression: "@LINE", ..Numeric::default() });
        let line_piece = [Piece::Line(""), numeric]
            .into_iter()
            .find(|it| test.file.text().contains(it.to_string().trim_end_matches(']')));
        let (captured, holds) = Default::default();
        Self { matcher, test, habits: Habits::default(), captured, holds, names: None, line_piece }
    }

    /// Takes note of the variables that a check defines.
    pub fn pass(&mut self, check: &Compiled, found: &Match) {
        if check.directive == Directive::Label {
            let is_scoped = self.matcher.settings.forgets_variables_at_labels;
            self.captured
                .retain(|word, (name, ..)| word.starts_with(['!', '#']) && (!is_scoped || name.starts_with('$')));
        }
        for (piece, bounds) in check.pattern.pieces().zip(found.bounds.windows(2)) {
            if let Piece::Definition { .. } | Piece::Numeric(Numeric { defines: Some(_), .. }) = piece {
                self.capture(piece, word_ended_by(&self.matcher.input, bounds[0]..bounds[1]));
            }
        }
    }

    fn capture(&mut self, definition: Piece, word: Option<(Range<usize>, usize)>) {
        let (name, used) = match definition {
            Piece::Definition { name, .. } => (name, Piece::Use(name)),
            Piece::Numeric(Numeric { defines: Some(name), .. }) => {
                (name.trim(), Piece::Numeric(Numeric { expression: name.trim(), ..Numeric::default() }))
            }
            _ => return,
        };
        let Some((word, lead)) = word else {
            self.holds.remove(name);
            return;
        };
        let word = &self.matcher.input.text()[word];
        self.holds.insert(name.into(), word);
        self.captured.insert(word, (name.into(), lead, used.to_string()));
    }

    /// Keeps out of the wording what would tie it to this folder, or be read as a directive.
    pub fn make_portable(&self, wording: &mut Wording, line: usize) {
        let text = self.matcher.input.text();
        // A number that the author spelled out stays so.
        let is_renumbered =
            |it: &Stretch| matches!(&it.source, Source::New { replaces } if replaces.parse::<u32>().is_ok());
        let new: Vec<Range<usize>> =
            wording.0.iter().filter(|it| it.is_new() && !is_renumbered(it)).map(|it| it.range.clone()).collect();
        for range in new {
            let (part, at) =
                (&text[range.clone()], |inner: Range<usize>| range.start + inner.start..range.start + inner.end);
            if part.contains('/') {
                let folders = regex!(r#"(?:^|[\s"'=(<\[:,]|-[A-Z])(/(?:[^\s/"':,()<>]+/)+)"#).captures_iter(part);
                for folder in
                    folders.filter_map(|it| it.get(1)).filter(|it| !self.test.file.text().contains(it.as_str()))
                {
                    wording.put(at(folder.range()), Piece::Regex(".*").to_string());
                }
            }
            let word_before =
                |colon: usize| text[..colon].rsplit(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).next();
            for colon in part.match_indices(':').map(|(colon, _)| range.start + colon) {
                let word = word_before(colon).unwrap_or_default();
                if ends_in_lit_keyword(word) || self.test.prefixes.contains(&Directive::split(word).0) {
                    wording.put(colon..colon + 1, Piece::Regex(":").to_string());
                }
            }
            let is_after_name = |start: &usize| {
                text[..*start]
                    .strip_suffix(':')
                    .is_some_and(|it| it.ends_with(self.test.file_name) || it.ends_with("<stdin>"))
            };
            let starts = part.match_indices(':').map(|(colon, _)| range.start + colon + 1).chain([range.start]);
            for start in starts.filter(is_after_name) {
                let number = crate::text::split_digits(&text[start..range.end]).0;
                let offset = number.parse::<i32>().ok().map(|target| i64::from(target) - line as i64);
                if let Some(piece) = self.line_piece.zip(offset).and_then(|(piece, offset)| with_offset(piece, offset))
                {
                    wording.put(start..start + number.len(), piece);
                }
            }
        }
    }

    /// Uses the author's variables for the values in new text, and leaves open what the neighbours leave open.
    pub fn follow_habits(&mut self, wording: &mut Wording, place: &Place) {
        let (input, text) = (&self.matcher.input, self.matcher.input.text());
        for stretch in wording.0.clone() {
            let Source::New { replaces } = &stretch.source else { continue };
            let replaces_piece = Pattern::new(replaces).pieces().any(|piece| !matches!(piece, Piece::Text(_)));
            for word in words_over(input, stretch.range.clone()) {
                let Some(shape) = Shape::of(&text[word.clone()], &text[word.end..]) else { continue };
                let overlapping =
                    || wording.0.iter().filter(|it| it.range.start < word.end && word.start < it.range.end);
                // Where the author spelled out a value, its successor is spelled out too.
                let was_spelled_out = overlapping().any(|it| !it.is_new())
                    || words(replaces, 0)
                        .any(|old| Shape::of(&replaces[old], &text[word.end..]).as_ref() == Some(&shape));
                let is_open = overlapping().any(|it| matches!(it.source, Source::Piece(_)));
                if is_open
                    || (was_spelled_out && !replaces_piece)
                    || word.end > wording.0[wording.0.len() - 1].range.end
                {
                    continue;
                }
                let may_use =
                    place.directive != Directive::Label && (place.is_new || replaces_piece || shape.has_sigil());
                let used = self.use_of(&text[word.clone()], &text[word.end..]).filter(|_| may_use);
                // A value that was a variable's is not given up to a wildcard.
                let may_open = place.is_new || (shape.is_numbered() && !replaces_piece);
                if let Some((lead, piece)) =
                    used.or_else(|| self.opening(&shape, word.clone(), place).filter(|_| may_open))
                {
                    wording.put(word.start + lead..word.end, piece);
                }
            }
        }
    }

    /// Gives a wildcard to each new address that the author's habits have left spelled out.
    pub fn open_addresses(&self, wording: &mut Wording) {
        let text = self.matcher.input.text();
        let is_own = |number: &str| self.test.file.code_lines().any(|(_, line)| line.text.contains(number));
        for Stretch { range, source } in wording.0.clone() {
            if matches!(source, Source::New { replaces } if !replaces.contains("0x")) {
                for word in words(&text[range.clone()], range.start).filter(|it| text[it.clone()].starts_with("0x")) {
                    if let Cow::Owned(wildcard) = without_volatile(&text[word.clone()], is_own)
                        && wildcard != text[word.clone()]
                    {
                        wording.put(word, wildcard);
                    }
                }
            }
        }
    }

    fn use_of(&self, word: &str, rest: &str) -> Option<(usize, String)> {
        let (name, lead, used) =
            self.captured.get(word).filter(|_| !rest.starts_with(" = ") || word.starts_with(['!', '#']))?;
        (self.holds.get(name) == Some(&word)).then(|| (*lead, used.clone()))
    }

    /// The piece that the neighbours would have for the word, and the length of what stays before it.
    fn opening(&mut self, shape: &Shape, word: Range<usize>, place: &Place) -> Option<(usize, String)> {
        let (lead, habit) = self.habits.near(shape, word.start)?;
        let (habit, value) = (Pattern::new(habit.to_owned()), self.matcher.input.text()[word.clone()].get(lead..)?);
        let (piece, name);
        piece = match habit.pieces().next()? {
            Piece::Regex(regex) | Piece::Definition { regex, .. }
                if !self.matcher.regex(regex).matches_whole(value) =>
            {
                return None;
            }
            Piece::Definition { regex, .. } if place.is_new => {
                name = self.fresh_name(value);
                Piece::Definition { name: &name, regex }
            }
            Piece::Regex(regex) | Piece::Definition { regex, .. } => Piece::Regex(regex),
            Piece::Numeric(numeric) if numeric.expression.trim().is_empty() => {
                name = self.fresh_name(value);
                let is_number = numeric.format.is_some() || value.parse::<u64>().is_ok();
                let defines = numeric.defines.filter(|_| place.is_new).map(|_| name.as_str());
                is_number.then_some(Piece::Numeric(Numeric { defines, ..numeric }))?
            }
            counted @ Piece::Numeric(Numeric { defines: None, .. }) if place.directive != Directive::Label => {
                let (base, _) = place.variables.evaluate(as_offset(counted)?.0, place.line)?;
                return Some((lead, with_offset(counted, (value.parse::<i128>().ok()? - base).try_into().ok()?)?));
            }
            _ => return None,
        };
        self.capture(piece, Some((word, lead)));
        Some((lead, piece.to_string()))
    }

    fn fresh_name(&mut self, value: &str) -> String {
        let test = self.test.file.text();
        let names = self
            .names
            .get_or_insert_with(|| test.split(|c: char| !c.is_alphanumeric() && c != '_').map(Into::into).collect());
        let letters = value.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let stem = letters.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_ascii_uppercase();
        let stem = match stem.starts_with(char::is_alphabetic) {
            true if ends_in_lit_keyword(&stem) => format!("{stem}_VALUE"),
            true => stem,
            false if stem.starts_with("0X") => "ADDR".into(),
            false => format!("TMP{stem}"),
        };
        let mut numbered = (2..).map(|number| format!("{stem}_{number}"));
        let name =
            if names.contains(&stem) { numbered.find(|it| !names.contains(it)).unwrap_or_default() } else { stem };
        names.insert(name.clone());
        name
    }
}
