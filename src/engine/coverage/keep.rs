//! Decides which old checks a draft keeps, and where.

use rustc_hash::FxHashSet;

use super::locate::{Located, locate};
use super::rule::{Need, Pinned};
use super::unreached::matches_past_failures;
use crate::engine::tester::{Execution, Tester};
use crate::error::Result;
use crate::filecheck::Directive;
use crate::generate::Job;
use crate::syntax::{
    Arrangement, Destination, Layout, OldChecks, Pin, Place, Placement, Source, TestFile, WrittenCheck,
};

pub struct Keeper<'a> {
    pub tester: &'a Tester<'a>,
    pub execution: &'a Execution,
    /// The text that the draft started from, as bytes and parsed. Another group may have rewritten it since.
    pub start: (&'a [u8], &'a TestFile<'a>),
    pub job: &'a Job<'a>,
    pub placement: &'a Placement<'a>,
    pub arrangement: Arrangement,
    /// The text has a header for these runs, so some of its checks may be generated.
    pub has_header: bool,
    /// Functions in the output that get no new checks.
    pub unplaced: &'a FxHashSet<String>,
    pub function_called: &'a dyn Fn(&str) -> Option<&'a str>,
}

/// What became of the hand-written checks, by the numbers of their lines.
#[derive(Clone, Default)]
pub struct Fates {
    pub replaced: Vec<usize>,
    pub kept: Vec<usize>,
    /// Nothing stands for these, but the user allows that. Each with its text.
    pub dropped: Vec<(usize, String)>,
    /// How many were kept only because no new check stands for them.
    pub unpinned: usize,
}

/// An old check that is not simply regenerated.
struct Case<'c> {
    written: &'c WrittenCheck<'c>,
    /// Upstream would drop it, or the repair does.
    may_go: bool,
    /// For each run that reads it.
    needs: Vec<(usize, Located, Need)>,
    stays: bool,
}

impl Case<'_> {
    fn is_unpinned(&self) -> bool {
        self.needs.iter().any(|(.., need)| matches!(need, Need::Itself(_) | Need::Copies(_) | Need::Within(_)))
    }

    fn is_unknown(&self) -> bool {
        self.needs.iter().all(|(.., need)| *need == Need::Unknown)
    }

    fn destination(&self) -> Destination<'_> {
        let (mut bounds, mut copies) = (Vec::new(), Vec::new());
        for &(run, ref located, ref need) in &self.needs {
            let lines = match (located, need) {
                (_, Need::Itself(line) | Need::Frame(line)) => [line + 1; 2],
                (Located::Between(start, end), _) => [start.map_or(0, |line| line + 1), end.unwrap_or(usize::MAX)],
                _ => continue,
            };
            bounds.push([lines[0], lines[0].max(lines[1])].map(|line| Pin { run, line }));
            if let Need::Copies(places) = need {
                copies.extend(places.iter().map(|&line| Pin { run, line }));
            }
        }
        Destination { check: self.written, bounds, copies }
    }
}

impl<'a> Keeper<'a> {
    /// The layout's slots have been filled.
    pub fn settle(&self, layout: &mut Layout<'a>) -> Result<Fates> {
        let (placement, file) = (self.placement, self.placement.file);
        let mut is_dropped = vec![false; file.lines.len()];
        layout.dropped_lines().for_each(|index| is_dropped[index] = true);
        let is_regenerated = |index: usize| {
            let is_on_unplaced =
                || matches!(placement.old.place(index), Place::Function(Some(name)) if self.unplaced.contains(name));
            self.has_header && is_dropped[index] && placement.old.is_generated(index) && !is_on_unplaced()
        };
        let is_own =
            |index: usize| file.lines[index].prefix().is_some_and(|prefix| placement.prefixes.contains(prefix));
        // The slots come before or after such a check, where the old generated ones came before it.
        let is_below_generated = |index: usize| index > 0 && is_own(index) && is_regenerated(index - 1);
        let is_disturbed = |index: usize| !is_regenerated(index) && (is_dropped[index] || is_below_generated(index));
        if self.has_header && !placement.replaces_strays && !(0..file.lines.len()).any(is_disturbed) {
            self.restore_order(layout);
            return Ok(Fates::default());
        }

        let [checks, originals] = [file, self.start.1].map(|file| self.own_checks(file));
        let is_open = |index: usize| !is_regenerated(index) && !placement.timeline.at(index).disable;
        let cases = checks.iter().map(|written| {
            let may_go = (is_dropped[written.index] || placement.replaces_strays) && written.remainder.is_some();
            is_open(written.index).then_some(Case { written, may_go, needs: Vec::new(), stays: true })
        });
        let mut cases: Vec<Option<Case>> = cases.collect();
        let sequences = if cases.iter().any(Option::is_some) {
            self.find_needs(&originals, &mut cases, layout)?
        } else {
            Vec::new()
        };
        let allows_drops = self.tester.request.allow_drops;
        let subjects: FxHashSet<String> =
            layout.new_checks().map(|(it, _)| subject_of(it.pattern.spelling()).into()).collect();
        for case in cases.iter_mut().flatten().filter(|case| case.may_go) {
            let is_outdated = || {
                let check = &case.written.check;
                (check.directive != Directive::Not && subjects.contains(subject_of(check.pattern.spelling())))
                    || self.goes_if_it_fails(file, placement.old, case.written.index, self.has_header)
            };
            case.stays = !allows_drops && if case.is_unknown() { !is_outdated() } else { case.is_unpinned() };
        }
        sequences.iter().for_each(|sequence| keep_frames(sequence, &mut cases));

        let fates = self.fates(&cases, &originals);
        let cases: Vec<Case> = cases.into_iter().flatten().collect();
        layout.settle(&Vec::from_iter(cases.iter().map(|case| (case.written, case.stays))));
        self.restore_order(layout);
        // While upstream's result may still do, a check that it keeps stays where it puts it.
        let movable = cases.iter().filter(|it| {
            it.stays
                && (it.may_go || (self.has_header && is_below_generated_run(file, placement.old, it.written.index)))
        });
        // Among blocks that are out of order, no place is right.
        if layout.is_in_order() {
            layout.move_checks(&Vec::from_iter(movable.clone().map(Case::destination)), placement.old);
        }
        self.mark_as_hand_written(layout, &movable.map(|case| case.written.index).collect());
        Ok(fates)
    }

    fn restore_order(&self, layout: &mut Layout<'a>) {
        if self.job.is_at_end && self.has_header {
            self.placement.restore_order(layout);
        }
    }

    fn own_checks(&self, file: &TestFile<'a>) -> Vec<WrittenCheck<'a>> {
        let mut checks = file.checks(|prefix| self.placement.prefixes.contains(prefix));
        let trailer = OldChecks::new(file, self.arrangement, |_| None);
        checks.retain(|check| trailer.place(check.index) != Place::Trailer);
        checks
    }

    /// Asks FileCheck where the old checks match. Returns each run's checks, as positions among the cases.
    fn find_needs(
        &self,
        originals: &[WrittenCheck],
        cases: &mut [Option<Case>],
        layout: &Layout,
    ) -> Result<Vec<Vec<usize>>> {
        if !self.tester.request.verifies || originals.len() != cases.len() {
            return Ok(Vec::new());
        }
        let matches = match self.has_header {
            true => self.tester.matches(self.execution, self.start.0)?,
            false => matches_past_failures(self.tester, self.execution, self.start.0, originals)?,
        };
        let sequences = self.job.members.iter().filter_map(|member| {
            let pins = layout.new_checks().flat_map(|(check, pins)| pins.iter().map(move |pin| (check, pin)));
            let pinned = Pinned::new(
                member.output,
                pins.filter(|(_, pin)| pin.run == member.run).map(|(check, pin)| (check, pin.line)),
            );
            let (mut sequence, mut above) = (Vec::new(), None);
            for (position, located) in locate(originals, &member.prefixes, matches[member.run].as_ref()?) {
                let check = &originals[position].check;
                if let Some(case) = &mut cases[position] {
                    let need = pinned.need(check, &located, above);
                    case.needs.push((member.run, located, need));
                }
                above = if check.directive == Directive::Not { above } else { Some(check) };
                sequence.push(position);
            }
            Some(sequence)
        });
        Ok(sequences.collect())
    }

    /// A check that matches nowhere has no line to go by. It goes if it stands where new checks are put, unless its
    /// spelling or, for a `-NOT`, its place at the end of the function shows that it was kept on purpose.
    fn goes_if_it_fails(&self, file: &TestFile, old: &OldChecks, index: usize, has_header: bool) -> bool {
        let line = &file.lines[index];
        let is_among_generated = match old.place(index) {
            Place::Function(name) => !name.is_some_and(|name| self.unplaced.contains(name)),
            Place::Elsewhere => line.prefix().is_none() && line.context.function().is_some(),
            _ => true,
        };
        is_among_generated && (!has_header || (line.prefix().is_some() && !old.is_kept_on_purpose(file, index)))
    }

    /// Sees to it that the checks from these old lines outlast an update at which they fail, or are not reached.
    fn mark_as_hand_written(&self, layout: &mut Layout, kept: &FxHashSet<usize>) {
        if kept.is_empty() {
            return;
        }
        let rendered = layout.render();
        let source = Source::new(&rendered);
        let file = source.parse(self.job.file.language);
        let old = OldChecks::new(&file, self.arrangement, |word| (self.function_called)(word));
        let at_risk = layout
            .kept_lines()
            .filter(|&(new, index)| kept.contains(&index) && self.goes_if_it_fails(&file, &old, new, true));
        let at_risk: Vec<usize> = at_risk.map(|(new, _)| new).collect();
        layout.set_apart(&at_risk);
    }

    fn fates(&self, cases: &[Option<Case>], originals: &[WrittenCheck]) -> Fates {
        let mut fates = Fates::default();
        for (case, original) in cases.iter().zip(originals).filter_map(|(case, it)| Some((case.as_ref()?, it))) {
            let (number, index) = (original.index + 1, case.written.index);
            let is_outdated = || {
                case.is_unknown() && self.goes_if_it_fails(self.job.file, self.placement.old, index, self.has_header)
            };
            if case.stays {
                fates.kept.push(number);
                fates.unpinned += usize::from(case.may_go && case.is_unpinned());
            } else if self.tester.request.allow_drops && (case.is_unpinned() || case.is_unknown()) && !is_outdated() {
                fates
                    .dropped
                    .push((number, self.job.file.lines[index].text[case.written.check.lead.len()..].to_owned()));
            } else if !(self.has_header && self.placement.old.is_generated(index)) {
                fates.replaced.push(number);
            }
        }
        fates
    }
}

/// Whether the unbroken run of checks above this line holds a generated one.
fn is_below_generated_run(file: &TestFile, old: &OldChecks, index: usize) -> bool {
    (0..index).rev().take_while(|&it| file.lines[it].prefix().is_some()).any(|it| old.is_generated(it))
}

/// A check on the start or end of a function stays beside one that stays: it may bound a `-NOT` or lead a `-NEXT`.
fn keep_frames(sequence: &[usize], cases: &mut [Option<Case>]) {
    let pairs = sequence.windows(2).map(|pair| [pair[0], pair[1]]);
    for [own, other] in pairs.clone().rev().chain(pairs.map(|[above, below]| [below, above])) {
        let stays = cases[other].as_ref().is_some_and(|other| other.stays && !other.is_unknown());
        if let Some(case) = cases[own].as_mut().filter(|_| stays) {
            let is_frame = |(.., need): &(usize, Located, Need)| matches!(need, Need::Frame(_));
            case.stays |= !case.needs.is_empty() && case.needs.iter().all(is_frame);
        }
    }
}

/// A check on a global is about its name. One that fails gives way to a generated one on the same.
fn subject_of(pattern: &str) -> &str {
    pattern.split_once(" = ").filter(|_| pattern.starts_with('@')).map_or(pattern, |(name, _)| name)
}
