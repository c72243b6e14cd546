//! The options that shape a test's checks. They come from the command line and from `UTC_ARGS`.

mod header;
mod table;
mod user_regex;
mod words;

pub use table::{Setting, arguments, parse_settings, settings_of};
pub use user_regex::UserRegex;
pub use words::split_words;

use crate::error::{Error, Result};
use crate::release::Release;

pub const NEWEST_VERSION: i32 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Globals {
    None,
    /// Those that a checked function refers to.
    Smart,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilterAction {
    Keep,
    Drop,
    DropRest,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub action: FilterAction,
    pub pattern: UserRegex,
}

/// The options in force at one line of a test. Each field is the option of that name in `table`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    version: Option<i32>,
    check_globals: Option<Globals>,
    function_signature: bool,
    pub disable: bool,
    pub tool: Option<String>,
    pub function: Option<String>,
    pub functions: Vec<UserRegex>,
    pub clang_args: Vec<String>,
    pub preserve_names: bool,
    pub scrub_attributes: bool,
    pub check_attributes: bool,
    pub check_inst_comments: bool,
    pub reset_variable_names: bool,
    pub filters: Vec<Filter>,
    pub include_generated_funcs: bool,
    pub replace_value_regex: Vec<UserRegex>,
    pub prefix_filecheck_ir_name: Option<String>,
    pub global_value_regex: Vec<String>,
    pub global_hex_value_regex: Vec<String>,
    pub no_trailer: bool,
    pub extra_scrub: bool,
    pub x86_extra_scrub: bool,
    pub no_x86_scrub_sp: bool,
    pub x86_scrub_rip: bool,
    pub no_x86_scrub_mem_shuffle: bool,
    pub default_march: Option<String>,
    pub print_fixed_stack: bool,
    pub unique: bool,
    pub sort: bool,
}

impl Options {
    /// These options with `settings` applied in order: a later one wins, and filters add up.
    pub fn with<'a>(&self, settings: impl IntoIterator<Item = &'a Setting>) -> Result<Self> {
        let mut options = self.clone();
        settings.into_iter().try_for_each(|setting| setting.apply(&mut options))?;
        Ok(options)
    }

    pub fn for_new_test(release: Release) -> Self {
        Self { version: Some(release.default_version()), ..Self::default() }
    }

    pub fn only_version(&self) -> Self {
        Self { version: self.version, ..Self::default() }
    }

    pub fn version(&self) -> i32 {
        self.version.unwrap_or(1)
    }

    /// Every version's changes apply from it onwards, so a stray one below 1 in an old header means 1.
    fn set_version(&mut self, text: &str) -> Result<()> {
        let known = text.parse().ok().filter(|version| *version <= NEWEST_VERSION);
        let unknown = || Error::Usage(format!("`--version {text}` is not known: utc writes 1 to {NEWEST_VERSION}"));
        self.version = Some(known.ok_or_else(unknown)?);
        Ok(())
    }

    fn default_globals(&self) -> Globals {
        if self.version() >= 4 { Globals::Smart } else { Globals::None }
    }

    pub fn globals(&self) -> Globals {
        self.check_globals.unwrap_or(self.default_globals())
    }

    pub fn checks_signature(&self) -> bool {
        self.function_signature || self.checks_return_type()
    }

    pub fn enable_signature(&mut self) {
        self.function_signature = true;
    }

    pub fn checks_return_type(&self) -> bool {
        self.version() >= 2
    }

    pub fn label_has_parenthesis(&self) -> bool {
        self.version() >= 3
    }

    pub fn names_blocks(&self) -> bool {
        self.version() >= 5
    }

    pub fn names_tbaa_types(&self, release: Release) -> bool {
        self.version() >= 6 && release.knows_versions_after_5()
    }

    /// Blank lines of IR get `-EMPTY` checks, and switch cases in the test are indented by four.
    pub fn follows_ir_layout(&self, release: Release) -> bool {
        self.version() >= 7 && release.knows_versions_after_5()
    }

    /// Whether lines may be missing from the middle of a body, so that `-NEXT` cannot be used.
    pub fn filters_lines(&self) -> bool {
        self.filters.iter().any(|filter| filter.action != FilterAction::DropRest)
    }
}

/// The options of a whole test: those of its header, and the changes that `UTC_ARGS` lines make further down.
#[derive(Clone, Debug)]
pub struct Timeline {
    pub initial: Options,
    /// By the index of the line that makes the change.
    changes: Vec<(usize, Options)>,
}

impl Timeline {
    /// `base` is what the command line and the header give. Upstream reads every `UTC_ARGS` line before it places
    /// checks, so from the first one on, switches that any of them turns on are on.
    pub fn new(base: Options, header: &[Setting], commands: &[(usize, Vec<Setting>)]) -> Result<Self> {
        let mut current = base.with(commands.iter().flat_map(|(_, settings)| settings))?.with(header)?;
        current.disable = base.disable;
        let mut changes = Vec::new();
        for (line, settings) in commands {
            current = current.with(settings)?;
            changes.push((*line, current.clone()));
        }
        Ok(Self { initial: base, changes })
    }

    pub fn at(&self, line: usize) -> &Options {
        let applied = self.changes.partition_point(|(from, _)| *from <= line);
        self.changes[..applied].last().map_or(&self.initial, |(_, options)| options)
    }

    pub fn is_always_enabled(&self) -> bool {
        !self.initial.disable && self.changes.iter().all(|(_, options)| !options.disable)
    }

    pub fn last(&self) -> &Options {
        self.at(usize::MAX)
    }
}
