//! What speaks for a line being the one that a check was written for, and not another that happens to resemble it.
//!
//! The question matters since a check whose line is gone must not quietly go over to a neighbour.

use rustc_hash::{FxHashMap, FxHashSet};

use super::costs::is_known;
use super::heading::names_in;
use super::reading::{Step, Support};
use super::subject::Subject;
use crate::commands::mend::reword::Rewrite;
use crate::filecheck::{Directive, Variables};

/// Shares of a pattern that must be intact, in percent: anywhere; anywhere, if its first word changes and more besides;
/// beside a pinned line; with few other lines in question; and between two, or with the same change in another check.
const ANYWHERE: i32 = 68;
const WITH_NEW_FIRST_WORD: i32 = 80;
const BESIDE_ONE: i32 = 55;
const AMONG_FEW: i32 = 45;
const BETWEEN_TWO: i32 = 25;
const FEW: usize = 3;
/// The weight of the shortest word.
pub const A_WORD: i32 = 7;
/// The least weight of the words that key a line, and how many lines around it must not have them.
const KEY: i32 = 14;
const KEY_REACH: usize = 25;

pub fn is_keyed(subject: &Subject, check: usize, rewrite: &Rewrite, line: usize, variables: &Variables) -> bool {
    let (matcher, input, (length, weight)) = (subject.matcher, &subject.matcher.input, rewrite.resemblance.head);
    if weight < KEY || rewrite.resemblance.lost == 0 || matcher.settings.matches_full_lines {
        return false;
    }
    let old = &subject.checks[check];
    let key = matcher.compile_pattern(
        Directive::Plain,
        old.pattern.respelled(old.pattern.spelling()[..length].into()),
        old.line,
    );
    let (first, last) = (line.saturating_sub(KEY_REACH), (line + KEY_REACH).min(input.line_count() - 1));
    let around = [input.span(first).start..input.span(line).start, input.span(line).end..input.span(last).end];
    around.into_iter().all(|within| matcher.find(&key, within, variables).is_none())
}

/// A word or two that are left of a pattern, with nothing new, are found on many lines.
pub fn is_fragment(rewrite: &Rewrite) -> bool {
    rewrite.only_loses && rewrite.resemblance.head.1 < KEY && rewrite.resemblance.kept < 3 * KEY
}

pub fn support(subject: &Subject, check: usize, rewrite: &Rewrite, line: usize, is_keyed: bool) -> Support {
    let (resemblance, changes) = (rewrite.resemblance, FxHashSet::from_iter(&rewrite.changes).len());
    let loses_one_word = !rewrite.only_loses
        && matches!(&rewrite.changes[..], [(old, new)] if new.is_empty() && old.chars().all(char::is_alphabetic));
    let needed = if resemblance.loses_first_word && changes > 1 { WITH_NEW_FIRST_WORD } else { ANYWHERE };
    // Each further change makes it likelier that this is a sibling of the line.
    let needed = needed + (4 * (changes as i32 - 1) + 8 * rewrite.lost_variables).min(20);
    match () {
        _ if is_fragment(rewrite) || is_about_another_thing(subject, check, rewrite, line) => Support::None,
        _ if resemblance.intact >= needed || is_known(rewrite, subject.evidence) => Support::Words,
        _ if loses_one_word && resemblance.intact >= BESIDE_ONE => Support::Words,
        _ if rewrite.only_loses && resemblance.head.1 >= 2 * KEY && resemblance.intact >= AMONG_FEW => Support::Words,
        _ if is_keyed => Support::Key,
        _ if resemblance.intact >= BETWEEN_TWO => Support::Place,
        _ => Support::None,
    }
}

/// A function's declaration is not a call of it, one of the test's functions is not another, and a label that
/// keeps only its colon is another label.
fn is_about_another_thing(subject: &Subject, check: usize, rewrite: &Rewrite, line: usize) -> bool {
    let [old, new] = [&subject.checks[check], &rewrite.check].map(|it| names_in([it.pattern.spelling()].into_iter()));
    let is_heading = |word: &str| ["declare", "define"].contains(&word);
    let has_own_function = |one: &FxHashSet<&str>, other| {
        one.difference(other).any(|name| subject.code.functions.contains(name) && name.len() > 2)
    };
    let first_word = subject.matcher.input.line(line).split_whitespace().next().unwrap_or_default();
    let was_another_kind =
        ["call", "invoke"].iter().any(|it| old.contains(it)) || new.contains(first_word) != old.contains(first_word);
    let is_label = old.len() == 1 && subject.checks[check].pattern.spelling().trim_end().ends_with(':');
    (is_heading(first_word) && was_another_kind)
        || (is_label && subject.checks[check].directive == Directive::Plain && rewrite.resemblance.kept < A_WORD)
        || (old.difference(&new).any(|it| is_heading(it)))
        || (has_own_function(&old, &new)
            && has_own_function(&new, &old)
            && rewrite.changes.iter().all(|it| !it.0.is_empty())
            && subject.checks[check].pattern.spelling().contains('@'))
}

/// The checks that were edited for a line on the strength of its place, which the other checks do not bear out.
pub fn unsupported(subject: &Subject, steps: &[Step]) -> Vec<usize> {
    let input = &subject.matcher.input;
    let line_of = |step: &Step| Some(input.line_at(step.found.as_ref()?.range.start));
    let pinned: FxHashSet<usize> = steps.iter().filter_map(line_of).collect();
    let is_filled = |line: &usize| !input.line(*line).trim().is_empty();
    let rewrites = steps.iter().filter_map(|step| step.rewrite.as_ref());
    let mut counts: FxHashMap<&(String, String), usize> = FxHashMap::default();
    for change in rewrites.flat_map(|rewrite| FxHashSet::from_iter(&rewrite.changes)) {
        *counts.entry(change).or_default() += usize::from(change.0.len() + change.1.len() >= KEY as usize / 2);
    }
    let is_unsupported = |&(index, step): &(usize, &Step)| {
        let (Some(rewrite), Some(line), Support::Place) = (&step.rewrite, line_of(step), step.support) else {
            return false;
        };
        let is_open = |other: &usize| !pinned.contains(other);
        let before = (0..line).rev().filter(is_filled).take_while(is_open).take(FEW + 1).count();
        let after = (line + 1..input.line_count()).filter(is_filled).take_while(is_open).take(FEW + 1).count();
        let heads_chain = after == 0
            && subject.chain_goes_on(step.check)
            && steps.get(index + 1).is_some_and(|it| it.found.is_some());
        let needed = match () {
            _ if before + after == 0 || heads_chain || rewrite.changes.iter().any(|change| counts[change] > 1) => {
                BETWEEN_TWO
            }
            _ if before + after <= FEW => AMONG_FEW,
            _ if before.min(after) == 0 => BESIDE_ONE,
            _ => return true,
        };
        rewrite.resemblance.intact < needed
    };
    steps.iter().enumerate().filter(is_unsupported).map(|(_, step)| step.check).collect()
}
