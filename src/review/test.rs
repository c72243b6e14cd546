//! The review of one test.

use std::borrow::Cow;
use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::comparison::Comparison;
use super::edit::{Edit, Edits};
use super::functions::{Change, FunctionChange};
use super::outside::{Outside, changes_outside};
use super::side::Sides;
use super::view::{View, prefix_lists};
use crate::syntax::BYTE_ORDER_MARK;

#[derive(Clone, Debug, Default)]
pub struct Review {
    /// How many checks the test had, and has.
    pub checks: [usize; 2],
    /// Empty for a test that gains its first checks or loses its last.
    pub edits: Vec<Edit>,
    /// The checks in which only the names of variables differ.
    pub renamed_checks: usize,
    /// One for each function and prefix.
    pub functions: Vec<FunctionChange>,
    /// Each with the number of its first line that changed.
    pub outside: Vec<(Outside, usize)>,
}

impl Review {
    pub fn new(old: &[u8], new: &[u8]) -> Self {
        let texts = [old, new].map(text_of);
        let sides = Sides::read(texts.each_ref().map(|it| &**it));
        let (mut edits, mut functions, mut seen) = (Edits::default(), Vec::new(), FxHashSet::default());
        for lists in prefix_lists(&sides) {
            let views = [0, 1].map(|age| View::new(&sides.sides[age], &lists[age]));
            let comparison = Comparison::new(&views, &sides.shapes);
            for (pair, (has_changed, differs)) in comparison.blocks.iter().zip(edits.add(&comparison)) {
                let ends = [0, 1].map(|age| {
                    pair.blocks[age]
                        .map(|it| [it.positions.start, it.positions.end - 1].map(|at| views[age].checks[at].index))
                });
                if differs && seen.insert((ends, has_changed)) {
                    functions.push(FunctionChange::of(&comparison, pair, has_changed));
                }
            }
        }
        let checks = sides.sides.each_ref().map(|side| side.checks.len());
        let (renamed_checks, outside) = (edits.renamed.len(), changes_outside(&sides));
        Self {
            checks,
            edits: if checks.contains(&0) { Vec::new() } else { edits.list },
            renamed_checks,
            functions,
            outside,
        }
    }

    /// Each function once, for the RUN line where it grew most, or else shrank most. The largest growth comes first.
    pub fn by_function(&self) -> Vec<FunctionChange> {
        let mut by_name: FxHashMap<&str, Vec<&FunctionChange>> = FxHashMap::default();
        self.functions.iter().for_each(|it| by_name.entry(&it.name).or_default().push(it));
        let merged = by_name.into_values().filter_map(|all| {
            let most = all.iter().max_by_key(|it| (it.growth() > 0, it.growth().unsigned_abs(), Reverse(it.change)))?;
            let change = if all.iter().all(|it| it.change == most.change) { most.change } else { Change::Changed };
            Some(FunctionChange { change, gains_globals: all.iter().any(|it| it.gains_globals), ..(*most).clone() })
        });
        let mut merged: Vec<FunctionChange> = merged.collect();
        merged.sort_by(|a, b| (a.change, b.growth(), &a.name).cmp(&(b.change, a.growth(), &b.name)));
        merged
    }

    pub fn is_only_renamed(&self) -> bool {
        !self.functions.is_empty() && self.functions.iter().all(|it| it.change == Change::Renamed)
    }
}

/// A byte that is not UTF-8 is given by its number, so that one differs from another.
fn text_of(test: &[u8]) -> Cow<'_, str> {
    let bytes = test.strip_prefix(BYTE_ORDER_MARK).unwrap_or(test);
    let spelled = |chunk: std::str::Utf8Chunk| {
        chunk.invalid().iter().fold(chunk.valid().to_owned(), |text, byte| text + &format!("\u{fffd}{byte:02X}"))
    };
    str::from_utf8(bytes).map_or_else(|_| bytes.utf8_chunks().map(spelled).collect(), Cow::Borrowed)
}
