//! What surrounds a test: its `utc.toml`, its `lit.local.cfg` files, and a build folder's lit configuration.

mod file;
mod lit;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ignore::gitignore::Gitignore;
use rustc_hash::FxHashMap;

pub use lit::Suite;

use crate::error::Result;
use crate::kind::Kind;
use crate::options::{Pattern, Setting};

/// One of lit's own substitutions, whose key is a regex.
#[derive(Clone)]
pub struct Substitution {
    pub pattern: Pattern,
    pub value: String,
}

#[derive(Clone, Default)]
pub struct Config {
    pub llvm_bin: Option<PathBuf>,
    pub build_dir: Option<PathBuf>,
    /// Longest name first.
    pub substitutions: Vec<(String, String)>,
    pub lit_substitutions: Vec<Substitution>,
    pub features: BTreeMap<String, bool>,
    /// lit's own list is in `features`, so anything else is absent.
    pub lists_every_feature: bool,
    pub required_backends: Vec<String>,
    /// Tools that behave like the usual tool of a kind.
    pub tools: BTreeMap<String, Kind>,
    pub new_test_settings: Vec<Setting>,
    pub allows_unused_prefixes: bool,
    exclusions: Option<Gitignore>,
}

impl Config {
    /// Whether folder walks and hooks pass over this absolute path.
    pub fn excludes(&self, test: &Path) -> bool {
        self.exclusions.as_ref().is_some_and(|it| it.matched_path_or_any_parents(test, false).is_ignore())
    }
}

/// Finds each folder's configuration once.
#[derive(Default)]
pub struct Configs {
    suites: Vec<Suite>,
    by_folder: Mutex<FxHashMap<PathBuf, Result<Arc<Config>>>>,
}

impl Configs {
    pub fn with_suites(suites: Vec<Suite>) -> Self {
        Self { suites, by_folder: Mutex::default() }
    }

    /// `folder` is absolute. The nearest `utc.toml` is the only one that counts.
    pub fn of(&self, folder: &Path) -> Result<Arc<Config>> {
        if let Some(known) = self.by_folder.lock().unwrap().get(folder) {
            return known.clone();
        }
        let config = self.load(folder);
        self.by_folder.lock().unwrap().insert(folder.to_owned(), config.clone());
        config
    }

    fn load(&self, folder: &Path) -> Result<Arc<Config>> {
        let mut config = match file::read(folder)? {
            Some(mut own) => {
                if let Some(suite) = self.suites.iter().rfind(|suite| suite.holds(folder)) {
                    suite.add_to(&mut own);
                }
                folder.ancestors().skip(1).for_each(|above| lit::add_local_config(above, &mut own));
                Arc::new(own)
            }
            None => folder.parent().map_or(Ok(Arc::default()), |parent| self.of(parent))?,
        };
        if let Some(suite) = self.suites.iter().find(|suite| suite.is_rooted_at(folder)) {
            suite.add_to(Arc::make_mut(&mut config));
        }
        if folder.join(lit::LOCAL_CONFIG).is_file() {
            lit::add_local_config(folder, Arc::make_mut(&mut config));
        }
        Ok(config)
    }
}
