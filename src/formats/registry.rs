//! The one list of formats.

use clap::builder::PossibleValue;

use super::format::{Candidate, Format};
use crate::options::{Options, Setting, common_options};
use crate::syntax::{Header, Preamble, TestFile};

/// The first that recognises a run gets it.
static KINDS: &[Kind] = &[
    Kind(&super::mlir::Mlir),
    Kind(&super::opt::Opt),
    Kind(&super::cc::Cc),
    Kind(&super::llc::Llc),
    Kind(&super::mir::Mir),
    Kind(&super::value_tracking::ValueTracking),
    Kind(&super::analyze::Analyze),
    Kind(&super::mca::Mca),
    Kind(&super::mc::Mc),
    Kind(&super::llubi::Llubi),
    Kind(&super::any_asm::AnyAsm),
    Kind(&super::text::Text),
];

/// Those of the common options that the kinds of our own have.
const OWN_OPTIONS: [&str; 7] = [
    "filter",
    "filter-out",
    "filter-out-after",
    "enable",
    "disable",
    "replace-value-regex",
    "no-generate-body-for-unused-prefixes",
];

/// A kind of generated test.
#[derive(Clone, Copy)]
pub struct Kind(&'static dyn Format);

impl Kind {
    pub fn all() -> impl Iterator<Item = Self> {
        KINDS.iter().copied()
    }

    /// The kind of test that a run would make by itself.
    pub fn of_run(run: &Candidate) -> Option<Self> {
        Self::all().filter(|_| run.run.filecheck.checks_the_test()).find(|kind| kind.recognizes(run))
    }

    pub fn of_header(header: &Header) -> Option<Self> {
        Self::all().find(|kind| match header.is_own() {
            true => header.kind.as_deref() == Some(kind.about().name),
            false => kind.script_name().is_some_and(|name| header.script.contains(name)),
        })
    }

    pub fn of_test(preamble: &Preamble) -> Option<Self> {
        preamble.headers.iter().find_map(Self::of_header)
    }

    /// The kind that writes the checks that these options ask for.
    pub fn for_options(self, options: &Options) -> Self {
        self.heir(options).and_then(|heir| Self::all().find(|kind| kind.about().name == heir)).unwrap_or(self)
    }

    /// The script of upstream's that writes this kind, if any does.
    pub fn script_name(self) -> Option<&'static str> {
        Some(self.about().script.name).filter(|name| !name.is_empty())
    }

    /// Whether this kind's header serves a run of the `other` kind.
    pub fn serves(self, other: Self) -> bool {
        self == other || self.about().also_serves.contains(&other.about().name)
    }

    pub fn header_marker(self, file: &TestFile) -> &'static str {
        self.about().marker.unwrap_or(if self.script_name().is_some() {
            file.language.marker()
        } else {
            file.own_marker()
        })
    }

    /// In the order in which a header lists them.
    pub fn option_names(self) -> impl Iterator<Item = &'static str> {
        let about = self.about();
        let common = common_options().filter(|_| about.script.takes_common_options);
        let own = OWN_OPTIONS.into_iter().filter(move |_| self.script_name().is_none());
        about.options.iter().copied().chain(["check-line-ends"]).chain(common).chain(own)
    }

    /// One command line may update tests of several kinds.
    pub fn takes(self, setting: &Setting) -> bool {
        self.option_names().any(|name| name == setting.name())
    }

    /// The words after `UTC_ARGS:`.
    pub fn header_words(self, options: &Options) -> Vec<String> {
        let (mut options, about) = (options.clone(), self.about());
        options.tool.take_if(|tool| about.script.has_default_tool && tool == about.tool);
        options.header_words(self.option_names())
    }
}

/// The kind that a test is taken for where it must have one.
impl Default for Kind {
    fn default() -> Self {
        Self(&super::opt::Opt)
    }
}

impl std::ops::Deref for Kind {
    type Target = dyn Format;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.about().name == other.about().name
    }
}

impl clap::ValueEnum for Kind {
    fn value_variants<'a>() -> &'a [Self] {
        KINDS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.about().name).help(self.about().help))
    }
}
