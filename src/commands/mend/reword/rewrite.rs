//! The smallest edit that lets a pattern match a line, and how much of the pattern it costs.

use std::ops::Range;

use super::extent::Fitted;
use super::fit::{Fate, fit};
use super::resemblance::Resemblance;
use super::strictness::Strictness;
use super::tokens::{Atom, Form, weight_of};
use super::wording::{Source, Stretch, Wording};
use super::{pieces, reach};
use crate::filecheck::{Compiled, Matcher};

pub struct Rewrite {
    pub wording: Wording,
    pub check: Compiled,
    pub resemblance: Resemblance,
    /// How much heavier the new text is than what it replaces.
    pub growth: i32,
    /// Words went from an end, and none came.
    pub only_loses: bool,
    pub lost_variables: i32,
    /// The line has a number that a regex of the pattern leaves out on purpose.
    pub is_ruled_out: bool,
    /// Each run of tokens that changes, before and after.
    pub changes: Vec<(String, String)>,
}

/// A pattern, to be fitted to lines.
pub struct Rewriter<'a> {
    pub matcher: &'a Matcher<'a>,
    pub check: &'a Compiled,
    pub atoms: Vec<Atom<'a>>,
    /// A `-SAME` follows, and needs the rest of the line.
    pub shares_line: bool,
    /// The pattern matches, but a definition may have taken in words that are new.
    pub captures_one_word: bool,
}

impl Rewrite {
    /// The first `length` bytes of a pattern that is all text, for the `range` that they match.
    pub fn shortened(matcher: &Matcher, old: &Compiled, length: usize, range: Range<usize>) -> Self {
        let pattern = old.pattern.respelled(old.pattern.spelling()[..length].into());
        Self {
            wording: Wording(vec![Stretch { range, source: Source::Text(0..length) }]),
            check: matcher.compile_pattern(old.directive, pattern, old.line),
            resemblance: Resemblance::default(),
            growth: 0,
            only_loses: false,
            lost_variables: 0,
            is_ruled_out: false,
            changes: Vec::new(),
        }
    }
}

impl Rewriter<'_> {
    fn spelling(&self, atoms: Range<usize>) -> &str {
        let atoms = &self.atoms[atoms];
        let ends = atoms.first().zip(atoms.last());
        ends.map_or("", |(first, last)| &self.check.pattern.spelling()[first.spelling.start..last.spelling.end])
    }

    fn fit(&self, span: Range<usize>) -> Option<Vec<Fate>> {
        let input = &self.matcher.input;
        let mut fates =
            fit(&self.atoms, &input.compared()[span.clone()], input.text().get(span)?, self.captures_one_word)?;
        // If `a } b }` keeps `a }`, it has lost its end, whichever bracket was matched.
        let count = fates.iter().rev().take_while(|it| it.is_kept()).count();
        let (end, last) = (fates.len(), fates.len() - count);
        let first = last - fates[..last].iter().rev().take_while(|it| **it == Fate::Lost).count();
        let is_deletion = first > 0
            && count > 0
            && fates[first - 1].place().map(|it| it.end) == fates[last].place().map(|it| it.start);
        if is_deletion && first < last && self.spelling(first..first + count) == self.spelling(last..end) {
            fates[first..].rotate_left(last - first);
        }
        Some(fates)
    }

    pub fn resemblance(&self, span: Range<usize>) -> Resemblance {
        let line = &self.matcher.input.compared()[span.clone()];
        self.fit(span).map(|fates| Resemblance::of(&self.atoms, &fates, line)).unwrap_or_default()
    }

    /// Nothing if the pattern needs no edit there, or only one that makes it weaker. `span` is within one line.
    pub fn rewrite(&self, span: Range<usize>) -> Option<Rewrite> {
        let input = &self.matcher.input;
        let (mut fates, line) = (self.fit(span.clone())?, &input.text()[span.clone()]);
        let mut resemblance = Resemblance::of(&self.atoms, &fates, line.as_bytes());
        let strictness =
            Strictness { atoms: &self.atoms, line, has_open_ends: !self.matcher.settings.matches_full_lines };
        let mut wording = self.wording(&fates, line, resemblance.share());
        if strictness.narrow_wildcards(&mut fates, &wording) {
            wording = self.wording(&fates, line, resemblance.share());
        }
        let only_loses = strictness.is_weaker(&fates, &wording);
        if only_loses {
            strictness.close_ends(&fates, &mut wording).filter(|_| !self.check.pattern.is_literal())?;
        }
        if !only_loses && !self.check.pattern.is_literal() {
            strictness.close_cut_words(&mut wording);
        }
        for stretch in &mut wording.0 {
            stretch.range = span.start + stretch.range.start..span.start + stretch.range.end;
        }
        let change = |it: &Stretch| match &it.source {
            Source::New { replaces } => Some((replaces.trim().into(), input.text()[it.range.clone()].trim().into())),
            _ => None,
        };
        let changes: Vec<(String, String)> = wording.0.iter().filter_map(change).collect();
        let (mut lost_variables, mut moved) = (0, Vec::new());
        let unadapted = wording.clone();
        for (index, atom) in
            self.atoms.iter().enumerate().filter(|(index, it)| !it.is_token() && fates[*index] == Fate::Lost)
        {
            let spelling = self.spelling(index..index + 1);
            if let Some(range) = pieces::moved_to(atom, &wording, input.compared()) {
                wording.put(range, spelling.into());
                moved.push(index);
                resemblance.regain(atom.weight * 2 / 3);
            } else if spelling.contains("@LINE")
                && self.atoms.iter().zip(&fates).any(|(it, fate)| it.is_token() && !fate.is_kept())
            {
                // Another message for another line is another diagnostic.
                return None;
            } else if let Some((range, piece)) = pieces::adapted(atom, spelling, &wording, input.text()) {
                wording.put(range, piece);
                resemblance.regain(atom.weight / 3);
            } else if spelling.contains("@LINE") {
                return None;
            } else if atom.is_definition || matches!(atom.form, Form::Value(_)) {
                lost_variables += 1;
            }
        }
        let mut wildcards =
            (0..self.atoms.len()).filter(|it| matches!(self.atoms[*it].form, Form::Wildcard(_)) && !moved.contains(it));
        let is_ruled_out =
            wildcards.any(|index| pieces::rules_out(self.spelling(index..index + 1), &unadapted, input.text()));
        let sorted = |text: &str| {
            let mut parts: Vec<&str> = text.split([' ', '\t', ',']).filter(|it| !it.is_empty()).collect();
            parts.sort_unstable();
            parts.concat()
        };
        let new = wording.0.iter().filter(|it| it.is_new());
        let added: i32 = new.map(|it| weight_of(input.text()[it.range.clone()].as_bytes())).sum();
        let replaced = self.atoms.iter().zip(&fates).filter(|(atom, fate)| atom.is_token() && !fate.is_kept());
        let growth = added - replaced.map(|(atom, _)| atom.weight).sum::<i32>() - 10 * lost_variables;
        let pattern = wording.pattern(&self.check.pattern, |range| &input.text()[range]);
        if changes.is_empty() || pattern.spelling().trim().is_empty() {
            return None;
        }
        if sorted(pattern.spelling()) == sorted(self.check.pattern.spelling()) {
            resemblance.intact = 100;
        }
        let check = self.matcher.compile_pattern(self.check.directive, pattern, self.check.line);
        Some(Rewrite { wording, check, resemblance, growth, only_loses, lost_variables, is_ruled_out, changes })
    }

    fn wording(&self, fates: &[Fate], line: &str, kept: i32) -> Wording {
        let (settings, old) = (self.matcher.settings, self.check.pattern.spelling());
        let fitted = Fitted { atoms: &self.atoms, fates, old, line, shares_line: self.shares_line };
        let mut extent = fitted.extent(settings, kept);
        if self.captures_one_word && fitted.is_unchanged() {
            // Only more text can stop the last definition early.
            extent.end = reach::end(line, extent.end, "word", old, false);
        }
        let (mut stretches, mut next_atom, mut at) = (Vec::with_capacity(fates.len() + 2), 0, extent.start);
        let gap = |atoms: Range<usize>, range: Range<usize>| {
            let is_gap = !atoms.is_empty() || !range.is_empty();
            is_gap.then(|| Stretch { range, source: Source::New { replaces: self.spelling(atoms).into() } })
        };
        for (index, fate) in fates.iter().enumerate() {
            let Fate::Kept(range) = fate else { continue };
            if range.start >= extent.start && range.end <= extent.end {
                let source = match &self.atoms[index] {
                    atom if atom.is_token() => Source::Text(atom.spelling.clone()),
                    _ => Source::Piece(self.spelling(index..index + 1).into()),
                };
                stretches.extend(gap(next_atom..index, at..range.start));
                stretches.push(Stretch { range: range.clone(), source });
                (next_atom, at) = (index + 1, range.end);
            }
        }
        stretches.extend(gap(next_atom..fates.len(), at..extent.end));
        Wording(stretches)
    }
}
