//! What surrounds one test, from whichever source.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;

use crate::lit::Settings;
use crate::options::Setting;

#[derive(Clone, Default)]
pub struct Config {
    pub llvm_bin: Option<PathBuf>,
    pub build_dir: Option<PathBuf>,
    pub lit: Settings,
    /// A project's own tools, each with the LLVM tool that it behaves like.
    pub tools: BTreeMap<String, &'static str>,
    pub new_test_settings: Vec<Setting>,
    pub is_minimal: bool,
    pub(super) exclusions: Option<Gitignore>,
}

impl Config {
    /// Whether folder walks and hooks pass over this absolute path.
    pub fn excludes(&self, test: &Path) -> bool {
        self.exclusions.as_ref().is_some_and(|it| it.matched_path_or_any_parents(test, false).is_ignore())
    }
}
