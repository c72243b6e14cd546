//! Works out what surrounds each test of a run: its configuration and its tools.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::builds;
use super::loader::{Choice, Loader};
use super::place::{Place, Places};
use super::surroundings::{Surroundings, from_idioms, from_suite};
use crate::error::{Error, Result};
use crate::run::{Toolchain, ToolchainRequest, has_tools};

/// What the command line and the environment say.
#[derive(Default)]
pub struct Wishes {
    /// With the folder that an option names.
    pub tools: ToolchainRequest,
    /// `UTC_LLVM_BIN`.
    pub usual_folder: Option<PathBuf>,
    pub build: Option<PathBuf>,
    pub loads_suites: bool,
    pub trusts_anyone: bool,
    pub timeout: Duration,
}

/// The surroundings of each of `tests`, whose paths are absolute. A fault in the wishes themselves is one error.
pub fn surroundings_of(tests: &[PathBuf], wishes: &Wishes) -> Result<Vec<Result<Surroundings>>> {
    let tools = wishes.tools.resolved()?;
    wishes.build.as_deref().map(|build| checked_build(build, wishes)).transpose()?;
    let mut places = Places::default();
    // By the suite and the `utc.toml`.
    let mut groups: BTreeMap<_, BTreeMap<&Path, Arc<Place>>> = BTreeMap::new();
    let mut order = Vec::new();
    for test in tests {
        let place = places.of(folder_of(test));
        let key = (place.suite.clone(), place.config.as_ref().map_or(0, |config| Arc::as_ptr(config) as usize));
        order.extend((!groups.contains_key(&key)).then(|| (key.clone(), test)));
        groups.entry(key).or_default().entry(folder_of(test)).or_insert(place);
    }
    let mut by_folder: FxHashMap<&Path, Result<Surroundings>> = FxHashMap::default();
    for (key, first) in order {
        let folders: Vec<(&Path, &Place)> = groups[&key].iter().map(|(folder, place)| (*folder, &**place)).collect();
        match of_group(&folders, wishes, ToolchainRequest { near: first.to_owned(), ..tools.clone() }) {
            Ok(found) => by_folder.extend(groups[&key].keys().copied().zip(found)),
            Err(error) => by_folder.extend(groups[&key].keys().map(|folder| (*folder, Err(error.clone())))),
        }
    }
    Ok(tests.iter().map(|test| by_folder[folder_of(test)].clone()).collect())
}

fn folder_of(test: &Path) -> &Path {
    test.parent().unwrap_or(test)
}

fn checked_build(build: &Path, wishes: &Wishes) -> Result<PathBuf> {
    let path = build.canonicalize().map_err(Error::io("read", build))?;
    let is_plainly_one = || path.join("test/lit.site.cfg.py").is_file() || path.join("CMakeCache.txt").is_file();
    if wishes.loads_suites && !is_plainly_one() && builds::all_sites(&path).is_empty() {
        let message = "this build folder has no lit.site.cfg.py; for its tools alone, use --llvm-bin".into();
        return Err(Error::Config { path, message });
    }
    Ok(path)
}

fn of_group(
    folders: &[(&Path, &Place)],
    wishes: &Wishes,
    mut tools: ToolchainRequest,
) -> Result<Vec<Result<Surroundings>>> {
    let config = folders[0].1.config.clone()?;
    let build = wishes.build.as_ref().or(config.build_dir.as_ref()).map(|it| checked_build(it, wishes)).transpose()?;
    if !wishes.build.as_ref().is_some_and(|build| has_tools(&build.join("bin"))) {
        tools.folder = tools.folder.or(wishes.usual_folder.clone()).or(config.llvm_bin.clone());
    }
    tools.extra_folders.extend(build.iter().map(|build| build.join("bin")));
    let tools = tools.resolved()?;
    let loader =
        Loader { tools: &tools, build: build.as_deref(), trusts_anyone: wishes.trusts_anyone, timeout: wishes.timeout };
    let choices =
        if wishes.loads_suites { loader.choose(folders)? } else { vec![Choice::BuiltIn(None); folders.len()] };

    let built_in = std::cell::LazyCell::new(|| Toolchain::locate(&tools));
    let mut known = FxHashMap::default();
    let each = folders.iter().zip(&choices).map(|(&(folder, place), choice)| {
        let entry = if let Choice::Loaded(loaded) = choice { Some(loaded.entry.as_path()) } else { None };
        let found = known.entry((entry, &place.locals)).or_insert_with(|| -> Result<Surroundings> {
            let warning = match choice {
                Choice::BuiltIn(warning) => warning.clone(),
                Choice::Loaded(loaded) => match from_suite(loaded, place, &config, &tools) {
                    Ok(found) => return Ok(found),
                    Err(fault) => fault.into_warning(loaded, build.as_deref())?,
                },
            };
            Ok(from_idioms(place, &config, built_in.as_ref().map_err(Error::clone)?, warning))
        });
        Ok(found.clone()?.in_folder(folder))
    });
    Ok(each.collect())
}
