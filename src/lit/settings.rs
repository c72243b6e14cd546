//! What a test's surroundings say about its RUN lines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::command::Shell;
use super::substitution::Substitution;

#[derive(Clone, Default)]
pub struct Settings {
    /// From `utc.toml`, longest name first. These and `features` win over the suite's.
    pub substitutions: Vec<Substitution>,
    pub features: BTreeMap<String, bool>,
    pub allows_unused_prefixes: bool,
    /// Without it, what LLVM's suites define is built in, and some features cannot be known.
    pub suite: Option<Arc<Suite>>,
    pub required_backends: Vec<String>,
    pub shell: Shell,
    /// How often the substitutions are applied again, if they are.
    pub recursion_limit: Option<usize>,
    /// `FILECHECK_OPTS`, as the first RUN line finds it.
    pub filecheck_options: String,
    /// Where lit would start the commands.
    pub lit_folder: Option<PathBuf>,
}

/// What lit itself has said of a folder.
#[derive(Default)]
pub struct Suite {
    pub substitutions: Vec<Substitution>,
    pub features: BTreeSet<String>,
    /// Only tests that require one of these are run.
    pub limit_to_features: BTreeSet<String>,
    pub is_unsupported: bool,
    /// Run before each test's own RUN lines.
    pub preamble: Vec<String>,
    pub pipefail: bool,
    pub lit_major: u32,
}

/// What the tools are. It is asked only when a test needs to know, since that may start a process.
pub trait Targets {
    fn default_triple(&self) -> Option<&str>;

    /// `backend` is as in `x86-registered-target`.
    fn has_backend(&self, backend: &str) -> Option<bool>;

    fn has_assertions(&self) -> Option<bool>;

    fn major(&self) -> Option<u32>;
}
