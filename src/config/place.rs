//! The configuration files at and above a folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::file;
use super::values::Config;
use crate::error::Result;

pub const SITE_NAMES: [&str; 2] = ["lit.site.cfg.py", "lit.site.cfg"];
pub const MAIN_NAMES: [&str; 2] = ["lit.cfg.py", "lit.cfg"];
const LOCAL_NAMES: [&str; 2] = ["lit.local.cfg.py", "lit.local.cfg"];

pub fn first_file(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    names.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

#[derive(Clone)]
pub struct Place {
    /// The nearest `utc.toml`, which is the only one that counts.
    pub config: Result<Arc<Config>>,
    pub repository: Option<PathBuf>,
    /// The nearest file that starts a suite, within the repository.
    pub suite: Option<PathBuf>,
    /// The `lit.local.cfg` files from there down.
    pub locals: Vec<PathBuf>,
}

/// Looks at each folder once.
#[derive(Default)]
pub struct Places(FxHashMap<PathBuf, Arc<Place>>);

impl Places {
    /// `folder` is absolute.
    pub fn of(&mut self, folder: &Path) -> Arc<Place> {
        if let Some(known) = self.0.get(folder) {
            return known.clone();
        }
        let top = || Arc::new(Place { config: Ok(Arc::default()), repository: None, suite: None, locals: Vec::new() });
        let mut place = folder.parent().map_or_else(top, |parent| self.of(parent));
        if let Some(config) = file::read(folder).transpose() {
            Arc::make_mut(&mut place).config = config.map(Arc::new);
        }
        if folder.join(".git").exists() {
            let config = place.config.clone();
            place = Arc::new(Place { config, repository: Some(folder.to_owned()), suite: None, locals: Vec::new() });
        }
        if let Some(suite) = first_file(folder, &[SITE_NAMES, MAIN_NAMES].concat()) {
            place = Arc::new(Place { suite: Some(suite), locals: Vec::new(), ..Place::clone(&place) });
        }
        if let Some(local) = first_file(folder, &LOCAL_NAMES) {
            Arc::make_mut(&mut place).locals.push(local);
        }
        self.0.insert(folder.to_owned(), place.clone());
        place
    }
}
