//! The value of each option.

use super::user_regex::UserRegex;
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

/// What is checked of assembly outside its functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Data {
    /// The constant pools and jump tables that a function refers to.
    Used,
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
    pub(super) version: Option<i32>,
    pub(super) check_globals: Option<Globals>,
    pub(super) function_signature: bool,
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
    pub check_line_ends: bool,
    pub check_data: Option<Data>,
}

impl Options {
    pub fn for_new_test(release: Release) -> Self {
        Self { version: Some(release.default_version()), ..Self::default() }
    }

    pub fn only_version(&self) -> Self {
        Self { version: self.version, ..Self::default() }
    }

    /// Whether they ask for checks that no script of upstream's can write.
    pub fn are_beyond_upstream(&self) -> bool {
        self.check_line_ends
    }

    pub fn version(&self) -> i32 {
        self.version.unwrap_or(1)
    }

    /// Every version's changes apply from it onwards, so a stray one below 1 in an old header means 1.
    pub(super) fn set_version(&mut self, text: &str) -> Result<()> {
        let known = text.parse().ok().filter(|version| *version <= NEWEST_VERSION);
        let unknown = || Error::Usage(format!("`--version {text}` is not known: utc writes 1 to {NEWEST_VERSION}"));
        self.version = Some(known.ok_or_else(unknown)?);
        Ok(())
    }

    pub(super) fn default_globals(&self) -> Globals {
        if self.version() >= 4 { Globals::Smart } else { Globals::None }
    }

    pub fn globals(&self) -> Globals {
        self.check_globals.unwrap_or(self.default_globals())
    }

    pub fn check_all_globals(&mut self) {
        self.check_globals = Some(Globals::All);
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
