//! One test's configuration and tools, from what lit has said or from the built-in reading.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::idioms;
use super::loader::Loaded;
use super::place::Place;
use super::suite::Values;
use super::values::Config;
use crate::error::{Error, Result};
use crate::run::{Toolchain, ToolchainRequest};

#[derive(Clone)]
pub struct Surroundings {
    pub config: Arc<Config>,
    pub toolchain: Arc<Toolchain>,
    /// Why the suite is not loaded, where the user may think that it is.
    pub warning: Option<String>,
    /// The suite's source folder, and the folder that lit runs it in.
    roots: Option<[PathBuf; 2]>,
}

impl Surroundings {
    /// Folders under the same files differ only in where lit starts their commands.
    pub(super) fn in_folder(mut self, folder: &Path) -> Self {
        if let Some([source_root, exec_root]) = &self.roots {
            let own = folder.strip_prefix(source_root).ok();
            Arc::make_mut(&mut self.config).lit.lit_folder = own.map(|path| exec_root.join(path));
        }
        self
    }
}

/// Why lit has given no values.
pub enum Fault {
    Untrusted(PathBuf),
    Failed(PathBuf, String),
}

impl Fault {
    /// A suite of the build that the user has named must load.
    pub fn into_warning(self, loaded: &Loaded, named_build: Option<&Path>) -> Result<Option<String>> {
        let is_site = loaded.entry.file_name().is_some_and(|name| name.to_string_lossy().contains(".site."));
        let has_template =
            || ["lit.site.cfg.py.in", "lit.site.cfg.in"].iter().any(|it| loaded.entry.with_file_name(it).exists());
        match self {
            Self::Untrusted(file) => Ok(Some(format!(
                "{} is not loaded, since another user owns it; --trust-lit-config runs it all the same",
                file.display()
            ))),
            Self::Failed(path, reason) if named_build.is_some_and(|build| loaded.entry.starts_with(build)) => {
                Err(Error::Config { path, message: format!("lit cannot load it: {reason}") })
            }
            // It needs its site, as LLVM's does, and there is none.
            Self::Failed(_, reason) if !is_site && (reason.starts_with("AttributeError") || has_template()) => Ok(None),
            Self::Failed(file, reason) => Ok(Some(format!("lit cannot load {}: {reason}", file.display()))),
        }
    }
}

pub fn from_suite(
    loaded: &Loaded,
    place: &Place,
    config: &Config,
    tools: &ToolchainRequest,
) -> Result<Surroundings, Fault> {
    let folder = place.locals.last().and_then(|local| local.parent());
    let local = loaded.folders.iter().find(|(own, _)| Some(own.as_path()) == folder).and_then(|(_, it)| it.as_ref());
    let Some(values) = Values::of(&loaded.suite, local) else {
        let answer = local.unwrap_or(&loaded.suite);
        let (file, reason) = (answer.loaded.last().unwrap_or(&loaded.entry), answer.failure.as_deref());
        let failed = || Fault::Failed(file.clone(), reason.unwrap_or("a value has the wrong type").into());
        return Err(answer.untrusted.clone().map_or_else(failed, Fault::Untrusted));
    };
    let (mut config, roots) = (config.clone(), Some([values.source_root.clone(), values.exec_root.clone()]));
    let toolchain = values.apply(&mut config.lit, tools.clone());
    let here = std::env::current_dir().unwrap_or_default();
    tools
        .record
        .origins
        .lock()
        .unwrap()
        .insert(loaded.entry.strip_prefix(here).unwrap_or(&loaded.entry).display().to_string());
    Ok(Surroundings { config: config.into(), toolchain: toolchain.into(), warning: None, roots })
}

pub fn from_idioms(place: &Place, config: &Config, toolchain: &Toolchain, warning: Option<String>) -> Surroundings {
    let (mut config, mut variables) = (config.clone(), BTreeMap::new());
    place.suite.iter().chain(&place.locals).for_each(|file| idioms::read(file, &mut config.lit, &mut variables));
    let toolchain = toolchain.with_variables(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
    let options = toolchain.environment().get(std::ffi::OsStr::new("FILECHECK_OPTS"));
    config.lit.filecheck_options = options.map(|it| it.to_string_lossy().into_owned()).unwrap_or_default();
    Surroundings { config: config.into(), toolchain: toolchain.into(), warning, roots: None }
}
