//! The checks of an alignment in the order of the output, with the lines that their chains gain.

use rustc_hash::FxHashMap;

use crate::commands::mend::align::{Step, Subject, is_chained};
use crate::filecheck::{Directive, Match};

pub struct Row<'a> {
    pub step: &'a Step,
    pub found: &'a Match,
    pub directive: Directive,
    /// The lines of output that its chain gains just before it.
    pub gained: std::ops::Range<usize>,
}

pub fn rows<'a>(subject: &Subject, steps: &'a [Step]) -> Vec<Row<'a>> {
    let row = |step: &'a Step| {
        let directive = step.new_count.map_or(subject.checks[step.check].directive, Directive::Count);
        Some(Row { step, found: step.found.as_ref()?, directive, gained: 0..0 })
    };
    let (moved, staying): (Vec<Row>, Vec<Row>) = steps.iter().filter_map(row).partition(|row| row.step.is_moved);
    let reaches = staying.iter().scan(0, |reach, row| {
        *reach = row.found.range.end.max(*reach);
        Some(*reach)
    });
    let reaches: Vec<usize> = reaches.collect();
    let mut keyed: Vec<((usize, usize), Row)> = Vec::with_capacity(steps.len());
    for mut row in moved {
        let start = row.found.range.start;
        let mut place = reaches.partition_point(|&reach| reach <= start);
        let group =
            &staying[place..][..staying[place..].iter().take_while(|it| it.directive == Directive::Dag).count()];
        if group.iter().any(|it| it.found.range.start < start) {
            (place, row.directive) = (place + group.len(), Directive::Dag);
        }
        keyed.push(((place, start), row));
    }
    keyed.extend(staying.into_iter().enumerate().map(|(place, row)| ((place, usize::MAX), row)));
    keyed.sort_by_key(|(key, _)| *key);
    let mut rows: Vec<Row> = keyed.into_iter().map(|(_, row)| row).collect();
    link_chains(subject, &mut rows);
    rows
}

/// The first line of each chain is a plain check, and all the others up to its last are `-NEXT`.
fn link_chains(subject: &Subject, rows: &mut [Row]) {
    let is_link = |directive| is_chained(directive) || directive == Directive::Same;
    let heads = subject.checks.iter().enumerate().scan(0, |head, (index, check)| {
        *head = if is_link(check.directive) || check.directive == Directive::Not { *head } else { index };
        Some(*head)
    });
    let heads: Vec<usize> = heads.collect();
    let links = rows.iter().enumerate().filter(|(_, row)| is_link(row.directive));
    let last_links: FxHashMap<usize, usize> = links.map(|(index, row)| (heads[row.step.check], index)).collect();

    let input = &subject.matcher.input;
    let (mut open_until, mut reach, mut previous_head) = (None, 0, None);
    for (index, row) in rows.iter_mut().enumerate() {
        let (head, line, next_line) =
            (heads[row.step.check], input.line_at(row.found.range.start), input.line_at(reach) + 1);
        let is_linked = open_until >= Some(index) || (previous_head == Some(head) && line == next_line);
        row.directive = match row.directive {
            Directive::Next | Directive::Same if is_linked && line < next_line => Directive::Same,
            Directive::Plain | Directive::Next | Directive::Same if is_linked => Directive::Next,
            Directive::Next | Directive::Same => Directive::Plain,
            other => other,
        };
        if is_chained(row.directive) {
            row.gained = next_line..line;
        }
        open_until = open_until.max(last_links.get(&head).copied());
        (reach, previous_head) = (reach.max(row.found.range.end), Some(head));
    }
}
