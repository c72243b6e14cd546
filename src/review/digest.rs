//! The reviews of many tests, with like edits gathered across them.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::edit::{Edit, EditKind, Place};
use super::functions::{Change, FunctionChange};
use super::outside::Outside;
use super::test::Review;

/// The tests of a group whose places are kept, unless all are.
const NAMED_TESTS: usize = 3;

pub struct ChangedFile {
    pub path: PathBuf,
    pub checks: [usize; 2],
    pub has_edits: bool,
    pub outside: Vec<(Outside, usize)>,
}

pub struct EditGroup {
    /// Its own places are moved to `places`.
    pub edit: Edit,
    pub count: usize,
    pub test_count: usize,
    /// Each with the index of its file.
    pub places: Vec<(usize, Place)>,
}

/// Functions that gained and lost the very same instructions, each with the index of its file.
pub struct SizeGroup {
    pub count: usize,
    /// The one that changed most comes first.
    pub functions: Vec<(usize, FunctionChange)>,
}

#[derive(Default)]
pub struct Digest {
    /// Without it, a large run needs room only for its distinct edits.
    pub keeps_every_place: bool,
    pub files: Vec<ChangedFile>,
    pub renamed_checks: usize,
    edits: Vec<EditGroup>,
    by_likeness: FxHashMap<(EditKind, String), usize>,
    sizes: FxHashMap<Vec<(String, isize)>, SizeGroup>,
}

impl Digest {
    pub fn new(keeps_every_place: bool) -> Self {
        Self { keeps_every_place, ..Self::default() }
    }

    pub fn add(&mut self, path: PathBuf, review: Review) {
        let file = self.files.len();
        let Review { checks, edits, renamed_checks, functions, outside } = review;
        self.files.push(ChangedFile { path, checks, has_edits: !edits.is_empty(), outside });
        self.renamed_checks += renamed_checks;
        for mut edit in edits {
            let (likeness, places) = (std::mem::take(&mut edit.likeness), std::mem::take(&mut edit.places));
            let is_incidental = edit.is_incidental;
            let at = *self.by_likeness.entry((edit.kind, likeness)).or_insert(self.edits.len());
            if at == self.edits.len() {
                self.edits.push(EditGroup { edit, count: 0, test_count: 0, places: Vec::new() });
            }
            let group = &mut self.edits[at];
            (group.count, group.test_count) = (group.count + places.len(), group.test_count + 1);
            group.edit.is_incidental &= is_incidental;
            let kept = if self.keeps_every_place { usize::MAX } else { usize::from(group.test_count <= NAMED_TESTS) };
            group.places.extend(places.into_iter().take(kept).map(|place| (file, place)));
        }
        let is_resized = |it: &FunctionChange| it.change != Change::Appeared && !it.opcodes.is_empty() && checks[1] > 0;
        for function in functions.into_iter().filter(is_resized) {
            let group =
                self.sizes.entry(function.opcodes.clone()).or_insert(SizeGroup { count: 0, functions: Vec::new() });
            let is_first = group.functions.first().is_none_or(|(_, first)| function.upheaval() > first.upheaval());
            group.count += 1;
            group.functions.insert(if is_first { 0 } else { group.functions.len() }, (file, function));
            group.functions.truncate(if self.keeps_every_place { usize::MAX } else { 1 });
        }
    }

    /// The rarest first. Among equally rare ones, those that stand alone come first, and then tests with few.
    pub fn edits(&self) -> Vec<&EditGroup> {
        let mut peers: FxHashMap<(usize, usize), usize> = FxHashMap::default();
        self.edits.iter().for_each(|group| *peers.entry((group.count, group.places[0].0)).or_default() += 1);
        let mut groups: Vec<&EditGroup> = self.edits.iter().collect();
        groups.sort_by_cached_key(|EditGroup { edit, count, places, .. }| {
            let (file, place) = &places[0];
            (*count, edit.is_incidental, peers[&(*count, *file)], *file, place.order)
        });
        groups
    }

    /// The greatest change first.
    pub fn sizes(&self) -> Vec<&SizeGroup> {
        let mut groups: Vec<&SizeGroup> = self.sizes.values().collect();
        groups.sort_by(|a, b| {
            let [(a_file, a), (b_file, b)] = [&a.functions[0], &b.functions[0]];
            b.upheaval().total_cmp(&a.upheaval()).then((a_file, a.line, &a.opcodes).cmp(&(b_file, b.line, &b.opcodes)))
        });
        groups
    }
}
