//! Which lines of an output each check of a run is about.

use crate::filecheck::Directive;
use crate::run::Matches;
use crate::syntax::WrittenCheck;

#[derive(Clone, Debug, PartialEq)]
pub enum Located {
    /// Never empty.
    Lines(Vec<usize>),
    /// A `-NOT` guards what lies between the matches on these lines, or else the ends of the output.
    Between(Option<usize>, Option<usize>),
    /// It fails, or FileCheck did not get to it.
    Nowhere,
}

/// The checks of a run with these prefixes, each by its position among `checks`.
pub fn locate(checks: &[WrittenCheck], prefixes: &[String], matches: &Matches) -> Vec<(usize, Located)> {
    let own: Vec<(usize, &WrittenCheck)> =
        checks.iter().enumerate().filter(|(_, it)| prefixes.iter().any(|prefix| *prefix == it.check.prefix)).collect();
    // `-DAG` checks match in any order, so they bound a `-NOT` together.
    let is_together = |a: Directive, b: Directive| a == b && matches!(a, Directive::Dag | Directive::Not);
    let groups: Vec<_> = own.chunk_by(|(_, a), (_, b)| is_together(a.check.directive, b.check.directive)).collect();
    let lines_of = |group: &[(usize, &WrittenCheck)]| {
        group
            .iter()
            .map(|(_, it)| matches.found.get(&it.index).cloned())
            .collect::<Option<Vec<_>>>()
            .map(|it| it.concat())
    };
    let mut located = Vec::new();
    for (at, group) in groups.iter().enumerate() {
        let stretch = || {
            let above = at.checked_sub(1).map_or(Some(Vec::new()), |above| lines_of(groups[above]))?;
            let below = groups.get(at + 1).map_or(Some(Vec::new()), |below| lines_of(below))?;
            Some(Located::Between(above.into_iter().max(), below.into_iter().min()))
        };
        located.extend(group.iter().map(|&(position, written)| {
            let place = match written.check.directive {
                Directive::Not => stretch().filter(|_| !matches.failed.contains(&written.index)),
                _ => matches.found.get(&written.index).cloned().map(Located::Lines),
            };
            (position, place.unwrap_or(Located::Nowhere))
        }));
    }
    located
}
