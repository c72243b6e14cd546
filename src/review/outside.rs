//! What changed in a test besides its checks, and so is not the compiler's doing.

use std::collections::BTreeMap;

use super::sequence::stretches;
use super::side::{Side, Sides, is_filler};
use crate::syntax::{NOTE, TRAILER_NOTE};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outside {
    Header,
    /// And lit's other directives.
    RunLines,
    Code,
    Comments,
}

/// Each part that changed, with the number of the new line at which it first does. Indentation is no change.
pub fn changes_outside(sides: &Sides) -> Vec<(Outside, usize)> {
    let [old, new] = sides.sides.each_ref().map(other_lines);
    let mut first = BTreeMap::new();
    for stretch in stretches(old.iter().map(|it| it.2), new.iter().map(|it| it.2)).into_iter().filter(|it| !it.is_same)
    {
        let [from, to] = stretch.ranges;
        let here = new.get(to.start).or(new.last()).map_or(0, |it| it.0);
        for (index, part) in new[to].iter().map(|it| (it.0, it.1)).chain(old[from].iter().map(|it| (here, it.1))) {
            first.entry(part).or_insert(index + 1);
        }
    }
    first.into_iter().collect()
}

fn other_lines<'a>(side: &Side<'a>) -> Vec<(usize, Outside, &'a str)> {
    let mut texts = side.lines.clone();
    for check in &side.checks {
        // A check that counts lines means something else once it has moved among them.
        let counts_lines = side.lines[check.index].contains("@LINE");
        texts[check.index] = if counts_lines { "@LINE" } else { "" };
    }
    side.leads.iter().for_each(|&(index, lead)| texts[index] = lead);
    let script: rustc_hash::FxHashSet<usize> = side.script.iter().flat_map(|line| line.lines.iter().copied()).collect();
    let lines = texts
        .into_iter()
        .map(str::trim)
        .enumerate()
        .filter(|(_, text)| !is_filler(text) && !text.ends_with(TRAILER_NOTE));
    let part = |index: usize, text: &str| match text {
        _ if script.contains(&index) => Outside::RunLines,
        _ if !(text.starts_with(';') || text.starts_with("//") || text.starts_with("# ")) => Outside::Code,
        _ if text.contains(NOTE) || text.contains("UTC_ARGS:") => Outside::Header,
        _ => Outside::Comments,
    };
    lines.map(|(index, text)| (index, part(index, text), text)).collect()
}
