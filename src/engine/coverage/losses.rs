//! Finds a hand-written check that passed, and that nothing in a new text stands for.

use rustc_hash::FxHashSet;

use super::locate::{Located, locate};
use super::rule::{Need, Pinned};
use crate::engine::tester::Tester;
use crate::error::Result;
use crate::filecheck::{Directive, Piece};
use crate::formats::frames::defined_by;
use crate::generate::decoded;
use crate::syntax::{OldChecks, Place, Preamble, Source, WrittenCheck};

/// The number of its line in `old`. FileCheck is asked only if the text was hand-written, or lacks such a check now.
pub fn lost_check(tester: &mut Tester, old: &[u8], new: &[u8]) -> Result<Option<usize>> {
    let (before, has_header) = (tester.execution(old)?, !Preamble::of(old).headers.is_empty());
    let sources = [old, new].map(Source::new);
    let old_file = sources[0].parse(tester.language);
    let prefixes: FxHashSet<&str> =
        before.plan.runs.iter().flat_map(|run| &run.filecheck.prefixes).map(|it| &**it).collect();
    let places = OldChecks::new(&old_file, tester.kind.about().arrangement, |_| Some(""));
    let is_hand_written =
        |index: usize| if has_header { !places.is_generated(index) } else { places.place(index) != Place::Trailer };
    let mut hand_written = (0..old_file.lines.len())
        .filter(|&index| is_hand_written(index))
        .filter_map(|index| old_file.check_at(index, |it| prefixes.contains(it)))
        .peekable();
    if hand_written.peek().is_none() {
        return Ok(None);
    }
    let mut rest = sources[1].text().lines().map(str::trim);
    if has_header && hand_written.all(|it| rest.any(|line| line == old_file.lines[it.index].text.trim())) {
        return Ok(None);
    }

    let (old_matches, old_checks) = (tester.matches(&before, old)?, old_file.checks(|it| prefixes.contains(it)));
    let has_failed = |index: &usize| {
        let mut all = old_matches.iter().flatten();
        all.clone().any(|it| it.failed.contains(index)) && all.all(|it| !it.found.contains_key(index))
    };
    // A check that matches nowhere covers nothing. A `-NOT` may fail for one run and hold for another.
    let is_void = |it: &WrittenCheck| it.check.directive != Directive::Not && has_failed(&it.index);
    if old_checks.iter().filter(|it| is_hand_written(it.index)).all(is_void) {
        return Ok(None);
    }

    let after = tester.execution(new)?;
    let (new_matches, new_file) = (tester.matches(&after, new)?, sources[1].parse(tester.language));
    let new_checks =
        new_file.checks(|it| after.plan.runs.iter().any(|run| run.filecheck.prefixes.iter().any(|own| own == it)));
    for (run, (old_matches, new_matches)) in old_matches.iter().zip(&new_matches).enumerate() {
        let (Some(old_matches), Some(new_matches), Some(output)) = (old_matches, new_matches, after.output(run)) else {
            continue;
        };
        // Where the new checks fail, FileCheck has not looked at them all.
        if !new_matches.failed.is_empty() {
            continue;
        }
        let now = locate(&new_checks, &after.plan.runs[run].filecheck.prefixes, new_matches);
        let now: Vec<(&WrittenCheck, Located)> =
            now.into_iter().map(|(at, located)| (&new_checks[at], located)).collect();
        let pins = now.iter().flat_map(|(written, located)| {
            let lines = if let Located::Lines(lines) = located { &lines[..] } else { &[] };
            lines.iter().map(|&line| (&written.check, line))
        });
        let output = decoded(output);
        let (pinned, mut above) = (Pinned::new(&output, pins), None);
        let then = locate(&old_checks, &before.plan.runs[run].filecheck.prefixes, old_matches);
        let then = Vec::from_iter(then.into_iter().map(|(at, located)| (&old_checks[at], located)));
        let nots = Vec::from_iter((0..now.len()).filter(|&at| now[at].0.check.directive == Directive::Not));
        for (position, (WrittenCheck { index, check, .. }, located)) in then.iter().enumerate() {
            // A new check may give a variable's name to another value.
            let is_same = |&&at: &&usize| {
                now[at].0.check.pattern == check.pattern
                    && definers(&now, at)
                        .map(|(.., lines)| lines)
                        .eq(definers(&then, position).map(|(.., lines)| lines))
            };
            let stretches = || nots.iter().filter(is_same).map(|&at| &now[at].1);
            let is_guarded = |place: usize| {
                stretches().any(|stretch| {
                    matches!(*stretch, Located::Between(start, end) if start < Some(place) && end.is_none_or(|end| place <= end))
                })
            };
            let is_lost = match pinned.need(check, located, above) {
                Need::Itself(_) => true,
                Need::Copies(places) => !places.into_iter().all(is_guarded),
                Need::Within(line) => !stretches().any(|stretch| *stretch == Located::Between(Some(line), Some(line))),
                _ => is_untied(&then, position, &now),
            };
            if is_lost && is_hand_written(*index) {
                return Ok(Some(index + 1));
            }
            above = if check.directive == Directive::Not { above } else { Some(check) };
        }
    }
    Ok(None)
}

/// The checks of one run, in their order.
type Sequence<'s> = [(&'s WrittenCheck<'s>, Located)];

/// Each variable that the check at this position uses, and the check that last defined it.
fn definers<'s>(
    checks: &'s Sequence,
    position: usize,
) -> impl Iterator<Item = (&'s str, &'s WrittenCheck<'s>, &'s Located)> {
    let defines = |written: &WrittenCheck, used: &str| {
        written.check.pattern.pieces().any(|piece| matches!(piece, Piece::Definition { name, .. } if name == used))
    };
    checks[position].0.check.pattern.pieces().filter_map(move |piece| {
        let Piece::Use(name) = piece else { return None };
        checks[..position].iter().rfind(|(it, _)| defines(it, name)).map(|(written, lines)| (name, *written, lines))
    })
}

/// Whether the check is on the definition of what a kept one captured, and what stands for it is not tied to that. In
/// `declare @f() [[A:#.]]` and `attributes [[A]] = { cold }`, that variable is the whole point.
fn is_untied(then: &Sequence, position: usize, now: &Sequence) -> bool {
    let located = &then[position].1;
    matches!(located, Located::Lines(_))
        && defined_by(then[position].0.check.pattern.spelling()).is_some()
        && definers(then, position).any(|(name, definer, lines)| {
            let is_kept = now.iter().any(|(it, own)| {
                own == lines
                    && it.check.pattern == definer.check.pattern
                    && it.check.directive == definer.check.directive
            });
            let uses = |it: &WrittenCheck| it.check.pattern.pieces().any(|piece| piece == Piece::Use(name));
            is_kept && lines != located && !now.iter().any(|(it, own)| own == located && uses(it))
        })
}
