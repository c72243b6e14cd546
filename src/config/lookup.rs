//! Finds the configuration of each folder.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::file;
use super::lit::{self, Suite};
use super::values::Config;
use crate::error::Result;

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
