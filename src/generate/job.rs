//! What a format is given to write checks from, and what it says of the result.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::block::Style;
use super::notation::Notation;
use super::prefixes::Gap;
use super::repair::Repairs;
use super::unit::{Listing, Unit};
use crate::lit::Plan;
use crate::options::Timeline;
use crate::release::Release;
use crate::syntax::{Language, TestFile};

/// How one run's output is read.
#[derive(Clone, PartialEq)]
pub struct Reader {
    pub notation: &'static Notation,
    pub triple: Option<String>,
    /// Upstream runs it, but finds no function in what it prints.
    pub is_passed_over: bool,
}

impl Reader {
    pub fn of(notation: &'static Notation) -> Self {
        Self { notation, triple: None, is_passed_over: false }
    }
}

/// A run whose checks are being generated.
pub struct Member<'a> {
    /// An index into the plan's runs.
    pub run: usize,
    pub prefixes: Vec<String>,
    pub output: &'a str,
    pub reader: Reader,
    pub listing: Arc<Listing>,
}

/// The runs of one kind of check, and the text that is to get their checks.
pub struct Job<'a> {
    pub file: &'a TestFile<'a>,
    pub file_name: &'a str,
    pub plan: &'a Plan,
    pub members: &'a [Member<'a>],
    pub timeline: &'a Timeline,
    pub release: Release,
    pub repairs: &'a Repairs,
    /// The user's text has no header.
    pub is_new: bool,
    /// The checks of all functions go below the code.
    pub is_at_end: bool,
}

impl<'a> Job<'a> {
    pub fn units(&self) -> impl Iterator<Item = &'a Unit> + use<'a> {
        self.members.iter().flat_map(|member| &member.listing.units)
    }

    /// The function of the output that a word in a label means. `names` are those of all units.
    pub fn function_called(&self, word: &str, names: &FxHashSet<&'a str>) -> Option<&'a str> {
        let exact = names.get(word).or(names.get(word.trim_start_matches(['_', '.', '#']))).copied();
        // A symbol may be quite unlike its function's name, as `__unnamed_1` is.
        let by_label = || Some(&*self.units().find(|unit| unit.label.strip_suffix(':') == Some(word))?.name);
        // A hand-written label may give only the readable part of a mangled name.
        let mangled = names.iter().filter(|name| self.file.language == Language::C && name.contains(word));
        exact.or_else(by_label).or_else(|| mangled.min_by_key(|name| (name.len(), **name)).copied())
    }

    pub fn style(&self, marker: &'a str) -> Style<'a> {
        Style {
            marker,
            initial: &self.timeline.initial,
            release: self.release,
            repairs: self.repairs,
            prefers_common_prefixes: false,
            is_new: self.is_new,
            allows_empty_blocks: false,
            keeps_variable_names: false,
        }
    }
}

/// What filling a layout's slots came to.
#[derive(Default)]
pub struct Filled {
    /// Those that the trailer need not list.
    pub used_prefixes: FxHashSet<String>,
    /// Functions in the output that were given no slot.
    pub unplaced: FxHashSet<String>,
    /// Functions of the source that have no checks, old or new, because upstream does not see them.
    pub passed_over: Vec<String>,
    /// Runs in whose output there was nothing to check.
    pub unread_runs: Vec<usize>,
    pub gaps: Vec<Gap>,
    /// Old checks are about a function that the tool has made of one in the source, and that has no place there.
    pub has_renamed_function: bool,
}
