//! The tools of a test, and the environment that they run in.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::environment::lit_default;
use super::install::Install;
use super::locate::{self, MAIN_TOOLS, has_tools, is_llvm_tool, real_folder, versioned_folders};
use super::unix::Environment;
use crate::error::{Error, Result};
use crate::lit::Targets;
use crate::release::Release;

/// These may come from another toolchain.
const HELPERS: [&str; 4] = ["FileCheck", "not", "count", "split-file"];
const PATIENCE: Duration = Duration::from_secs(10);

/// Where the user has said that the tools are, most specific first.
#[derive(Clone, Default)]
pub struct ToolchainRequest {
    /// A tool's name, with the binary to run in its place.
    pub binaries: Vec<(String, PathBuf)>,
    pub folder: Option<PathBuf>,
    /// Searched before `PATH`, such as the `bin` of a project's build.
    pub extra_folders: Vec<PathBuf>,
    /// The first test, which tells whether we are in an LLVM source tree.
    pub near: PathBuf,
    pub timeout: Option<Duration>,
    pub record: Arc<Record>,
}

/// What all the toolchains of a run share.
#[derive(Default)]
pub struct Record {
    installs: Mutex<BTreeMap<PathBuf, Arc<Install>>>,
    /// The folders whose tools have been used.
    used: Mutex<BTreeSet<PathBuf>>,
    /// Where lit's configuration came from.
    pub origins: Mutex<BTreeSet<String>>,
}

pub struct Toolchain {
    install: Arc<Install>,
    environment: Arc<Environment>,
    request: ToolchainRequest,
    /// The install wins over the environment's `PATH`.
    comes_first: bool,
    has_suite: bool,
    found: Mutex<BTreeMap<String, Result<PathBuf, String>>>,
}

impl ToolchainRequest {
    /// With the paths checked and made absolute, and with the folder that a named binary selects.
    pub fn resolved(&self) -> Result<Self> {
        let absolute = |path: &Path| std::path::absolute(path).map_err(Error::io("find", path));
        let mut binaries = Vec::new();
        for (name, binary) in &self.binaries {
            let missing = |_| Error::Toolchain(format!("{} is not a program", binary.display()));
            binaries.push((name.clone(), absolute(&which::which(binary).map_err(missing)?)?));
        }
        let of_binary = MAIN_TOOLS.iter().find_map(|tool| real_folder(&binaries.iter().rfind(|it| it.0 == *tool)?.1));
        match of_binary.filter(|folder| has_tools(folder)).or(self.folder.clone()) {
            Some(folder) if !folder.is_dir() => {
                Err(Error::Toolchain(format!("the toolchain folder {} does not exist", folder.display())))
            }
            folder => Ok(Self { binaries, folder: folder.as_deref().map(absolute).transpose()?, ..self.clone() }),
        }
    }

    fn install(&self, folder: PathBuf, environment: &Arc<Environment>) -> Arc<Install> {
        let patience = self.timeout.map_or(PATIENCE, |it| it.min(PATIENCE));
        let new =
            || Install::new(folder.clone(), self.binaries.iter().cloned().collect(), environment.clone(), patience);
        self.record.installs.lock().unwrap().entry(folder.clone()).or_insert_with(|| Arc::new(new())).clone()
    }
}

fn with_path(mut environment: Environment, before: &[PathBuf], after: Option<&PathBuf>) -> Arc<Environment> {
    let own = environment.remove(OsStr::new("PATH")).unwrap_or_default();
    let folders = before.iter().cloned().chain(std::env::split_paths(&own)).chain(after.cloned());
    environment.insert("PATH".into(), std::env::join_paths(folders).unwrap_or(own.clone()));
    Arc::new(environment)
}

impl Toolchain {
    /// For tests whose suite is not loaded.
    pub fn locate(request: &ToolchainRequest) -> Result<Self> {
        let request = request.resolved()?;
        let named = request.folder.clone().or_else(|| request.extra_folders.iter().find(|it| has_tools(it)).cloned());
        let tree = named.is_none().then(|| locate::source_tree(&request.near)).flatten();
        let folder = named.map_or_else(|| locate::unnamed_folder(tree.map(|(root, _)| root), &request.near), Ok)?;
        let environment =
            with_path(lit_default(), &[vec![folder.clone()], request.extra_folders.clone()].concat(), None);
        let install = request.install(folder.clone(), &environment);
        if let Some((root, Some(major))) = tree
            && install.major().is_some_and(|found| found != major)
        {
            return Err(Error::Toolchain(format!(
                "{} is LLVM {major}, but PATH gives {}; name your build with --llvm-bin or --build-dir",
                root.display(),
                install.description(),
            )));
        }
        request.record.used.lock().unwrap().insert(folder);
        Ok(Self { install, environment, request, comes_first: true, has_suite: false, found: Mutex::default() })
    }

    /// `request` is resolved. `substituted` gives the program that the suite puts for a tool's name.
    pub fn of_suite(request: ToolchainRequest, environment: Environment, substituted: &dyn Fn(&str) -> String) -> Self {
        let path = environment.get(OsStr::new("PATH"));
        let program = |tool| real_folder(&which::which_in(substituted(tool), path, "/").ok()?);
        let own = || locate::tools_for(&request.near).find_map(program);
        let comes_first = request.folder.is_some();
        let folder = request.folder.clone().or_else(own);
        // A suite that leaves PATH to the user, who has no tools on it, gets those that a lone test would.
        let users_last = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).last();
        let keeps_users_path = path.is_some_and(|path| std::env::split_paths(path).any(|it| Some(it) == users_last));
        let lone = || locate::unnamed_folder(locate::source_tree(&request.near).map(|it| it.0), &request.near).ok();
        let fallback = (folder.is_none() && keeps_users_path).then(lone).flatten();
        let environment = with_path(environment, request.folder.as_slice(), fallback.as_ref());
        let install = request.install(folder.or(fallback).unwrap_or_default(), &environment);
        Self { install, environment, request, comes_first, has_suite: true, found: Mutex::default() }
    }

    /// The same tools, with these variables too.
    pub fn with_variables(&self, variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let mut environment = Environment::clone(&self.environment);
        environment.extend(variables);
        let (install, request) = (self.install.clone(), self.request.clone());
        Self { install, environment: environment.into(), request, found: Mutex::default(), ..*self }
    }

    pub fn folder(&self) -> &Path {
        &self.install.folder
    }

    pub fn environment(&self) -> &Arc<Environment> {
        &self.environment
    }

    /// The binary for a command's name, or where it was looked for.
    pub fn find(&self, name: &str) -> Result<PathBuf, String> {
        self.found.lock().unwrap().entry(name.to_owned()).or_insert_with(|| self.search(name)).clone()
    }

    /// As `find`, for a command that sets its own `PATH`. LLVM's suites put a whole path for each of its tools.
    pub(super) fn find_on(&self, path: &OsStr, name: &str, folder: &Path) -> Result<PathBuf, String> {
        if !self.has_suite && is_llvm_tool(name) {
            return self.find(name);
        }
        let found = self.replacement_for(name.as_ref()).or_else(|| which::which_in(name, Some(path), folder).ok());
        found.ok_or_else(|| "on the RUN line's PATH".into())
    }

    /// The binary that an option or `utc.toml` puts in the place of the suite's.
    pub fn replacement_for(&self, program: &Path) -> Option<PathBuf> {
        let name = program.file_name()?.to_str()?;
        let is_named = self.request.binaries.iter().any(|(tool, _)| tool == name);
        let is_replaced = self.comes_first && program.parent() != Some(self.folder()) && is_llvm_tool(name);
        (is_named || is_replaced).then(|| self.install.find(name)).flatten()
    }

    fn search(&self, name: &str) -> Result<PathBuf, String> {
        let folder = self.folder().display();
        if !self.has_suite && is_llvm_tool(name) {
            return self.install.find(name).ok_or_else(|| format!("in {folder}"));
        }
        let on_path = || which::which_in(name, self.environment.get(OsStr::new("PATH")), ".").ok();
        let within = |folder: &Path| Some(folder.join(name)).filter(|binary| binary.is_file());
        let helper = || {
            HELPERS
                .contains(&name)
                .then(|| self.install.find(name).or_else(|| versioned_folders().iter().find_map(|it| within(it))))?
        };
        let found =
            self.replacement_for(name.as_ref()).or_else(|| std::path::absolute(on_path()?).ok()).or_else(helper);
        found.ok_or_else(
            || if self.has_suite { "on the suite's PATH".into() } else { format!("in {folder} or on PATH") },
        )
    }

    /// A suite may take any tool from anywhere, so only starting one shows what the summary must name.
    pub(super) fn note_start_of(&self, program: &Path) {
        let name = crate::lit::tool_name(program.to_str().unwrap_or_default());
        let folder = match program.parent() {
            _ if !self.has_suite => None,
            Some(folder) if folder == self.folder() && is_llvm_tool(name) => Some(folder.to_owned()),
            _ => MAIN_TOOLS.contains(&name).then(|| real_folder(program)).flatten(),
        };
        self.request.record.used.lock().unwrap().extend(folder);
    }

    /// Names the tools of the whole run, and its lit configurations.
    pub fn description(&self) -> String {
        let record = &self.request.record;
        let used = record.used.lock().unwrap().clone().into_iter();
        let installs = used.map(|folder| self.request.install(folder, &self.environment).description());
        let origins = record.origins.lock().unwrap();
        let origins = match origins.len() {
            ..=3 => origins.iter().map(|origin| format!("as set up by {origin}")).collect(),
            count => vec![format!("as set up by {count} lit configurations")],
        };
        installs.chain(origins).collect::<Vec<_>>().join(", ")
    }

    /// A newer install, where this one is older than any release that `utc` follows and so is likely a mistake.
    pub fn likelier_install(&self) -> Option<PathBuf> {
        self.major().filter(|&major| !self.has_suite && Release::OLDEST.is_after(major))?;
        versioned_folders().into_iter().next().filter(|newest| newest != self.folder())
    }

    pub fn major(&self) -> Option<u32> {
        self.install.major()
    }

    pub fn clang_headers(&self) -> &Path {
        self.install.clang_headers()
    }
}

impl Targets for Toolchain {
    fn default_triple(&self) -> Option<&str> {
        self.install.default_triple()
    }

    fn has_backend(&self, backend: &str) -> Option<bool> {
        self.install.has_backend(backend)
    }

    fn has_assertions(&self) -> Option<bool> {
        self.install.has_assertions()
    }

    fn major(&self) -> Option<u32> {
        self.install.major()
    }
}
