//! Finds the one toolchain of a run, and learns what it is without starting a compiler where it can.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use super::process::{Job, Stage, Start};
use crate::error::{Error, Result};
use crate::lit::{Expect, Targets};
use crate::release::Release;
use crate::syntax::Language;
use crate::text::split_digits;

/// Any of these marks a folder as a toolchain; the first is the surest sign.
const MAIN_TOOLS: [&str; 6] = ["opt", "llc", "clang", "llvm-mc", "llvm-mca", "llubi"];
/// These may come from another toolchain.
const HELPERS: [&str; 4] = ["FileCheck", "not", "count", "split-file"];
const VERSIONED_FOLDERS: [&str; 3] = ["/usr/lib/llvm-*/bin", "/opt/homebrew/opt/llvm*/bin", "/usr/local/opt/llvm*/bin"];

const PATIENCE: Duration = Duration::from_secs(10);

/// Where the user has said that the tools are, most specific first.
#[derive(Default)]
pub struct ToolchainRequest {
    /// A tool's name, with the binary to run in its place.
    pub binaries: Vec<(String, PathBuf)>,
    pub folder: Option<PathBuf>,
    /// Searched before `PATH`, such as the `bin` of a project's build.
    pub extra_folders: Vec<PathBuf>,
    /// The first test, which tells whether we are in an LLVM source tree.
    pub near: PathBuf,
    pub timeout: Option<Duration>,
}

pub struct Toolchain {
    folder: PathBuf,
    search_path: OsString,
    /// How long a tool may take to say what it is.
    patience: Duration,
    found: Mutex<BTreeMap<String, Result<PathBuf, String>>>,
    facts: OnceLock<Facts>,
    clang_headers: OnceLock<PathBuf>,
}

#[derive(Default)]
struct Facts {
    version: Option<String>,
    default_triple: Option<String>,
    /// Lower-case names of backends, or of the architectures that they register.
    targets: Vec<String>,
}

fn is_llvm_tool(name: &str) -> bool {
    MAIN_TOOLS.contains(&name) || name.starts_with("llvm-") || name.starts_with("clang")
}

fn real_folder(binary: &Path) -> Option<PathBuf> {
    Some(binary.canonicalize().ok()?.parent()?.to_owned())
}

fn path_folders() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

/// Versioned installs, newest first.
fn versioned_folders() -> Vec<PathBuf> {
    let matching = |pattern: &str| glob::glob(pattern).into_iter().flatten().flatten();
    // A glob would look at each of the thousands of files on PATH, and not only at their names.
    let programs = path_folders().into_iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let is_versioned = |name: &str| name.strip_prefix("opt-").is_some_and(|rest| !split_digits(rest).0.is_empty());
    let suffixed = programs.filter(|it| it.file_name().to_str().is_some_and(is_versioned)).map(|it| it.path());
    let mut found: Vec<(PathBuf, PathBuf)> = suffixed.filter_map(|opt| Some((real_folder(&opt)?, opt))).collect();
    found.extend(VERSIONED_FOLDERS.into_iter().flat_map(matching).map(|folder| (folder.clone(), folder)));
    // Homebrew's unnumbered formula is its newest.
    let number =
        |path: &Path| path.to_string_lossy().rsplit(['-', '@']).next().and_then(|it| split_digits(it).0.parse().ok());
    found.sort_by_key(|(_, named)| std::cmp::Reverse(number(named).unwrap_or(u32::MAX)));
    found.into_iter().map(|(folder, _)| folder).collect()
}

/// The root of the LLVM source tree around `path`, and its major version if that can be read.
fn source_tree(path: &Path) -> Option<(&Path, Option<u32>)> {
    let root = path.ancestors().find(|folder| folder.join("llvm/utils/update_test_checks.py").exists())?;
    let major = ["cmake/Modules/LLVMVersion.cmake", "llvm/CMakeLists.txt"].iter().find_map(|file| {
        let text = std::fs::read_to_string(root.join(file)).ok()?;
        split_digits(text.split_once("set(LLVM_VERSION_MAJOR ")?.1).0.parse().ok()
    });
    Some((root, major))
}

impl Toolchain {
    pub fn locate(request: &ToolchainRequest) -> Result<Self> {
        let mut found = BTreeMap::new();
        for (name, binary) in &request.binaries {
            let missing = |_| Error::Toolchain(format!("{} is not a program", binary.display()));
            let binary = which::which(binary).map_err(missing)?;
            found.insert(name.clone(), Ok(std::path::absolute(&binary).map_err(Error::io("find", &binary))?));
        }
        let of_binary = MAIN_TOOLS.iter().find_map(|name| real_folder(found.get(*name)?.as_ref().ok()?));
        let with_tools = |folder: &PathBuf| MAIN_TOOLS.iter().any(|tool| folder.join(tool).is_file());
        let named = of_binary.filter(with_tools).or(request.folder.clone());
        let named = named.or_else(|| request.extra_folders.iter().find(|it| with_tools(it)).cloned());
        let tree = named.is_none().then(|| source_tree(&request.near)).flatten();
        let folder = match named {
            Some(folder) if folder.is_dir() => std::path::absolute(&folder).map_err(Error::io("find", &folder))?,
            Some(folder) => {
                return Err(Error::Toolchain(format!("the toolchain folder {} does not exist", folder.display())));
            }
            None => Self::unnamed_folder(tree.map(|(root, _)| root), &request.near)?,
        };

        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders = [folder.clone()]
            .into_iter()
            .chain(request.extra_folders.iter().cloned())
            .chain(std::env::split_paths(&inherited));
        let search_path = std::env::join_paths(folders).unwrap_or(inherited.clone());
        let toolchain = Self {
            folder,
            search_path,
            patience: request.timeout.map_or(PATIENCE, |it| it.min(PATIENCE)),
            found: Mutex::new(found),
            facts: OnceLock::new(),
            clang_headers: OnceLock::new(),
        };
        match tree {
            Some((root, Some(major))) if toolchain.major().is_some_and(|found| found != major) => {
                Err(Error::Toolchain(format!(
                    "{} is LLVM {major}, but PATH gives {}; name your build with --llvm-bin or --build-dir",
                    root.display(),
                    toolchain.description(),
                )))
            }
            _ => Ok(toolchain),
        }
    }

    /// The first folder on `PATH` with a tool for the test at hand. For a test in IR, a lone clang is not one.
    fn unnamed_folder(source_tree: Option<&Path>, test: &Path) -> Result<PathBuf> {
        let is_in_c = Language::of(test, None) == Language::C;
        let tools = MAIN_TOOLS.iter().filter(|tool| (**tool == "clang") == is_in_c);
        let has_tool = |folder: &Path| tools.clone().map(|tool| folder.join(tool)).find(|binary| binary.is_file());
        let on_path = path_folders().iter().find_map(|folder| real_folder(&has_tool(folder)?));
        let versioned = || versioned_folders().into_iter().find(|it| has_tool(it).is_some() && source_tree.is_none());
        on_path.or_else(versioned).ok_or_else(|| {
            let place = match source_tree {
                Some(root) => format!("on PATH, and the system's would not suit the source tree {}", root.display()),
                None => "on PATH or in a versioned install".into(),
            };
            Error::Toolchain(format!(
                "no LLVM tools are {place}; name their folder with --llvm-bin, UTC_LLVM_BIN or utc.toml"
            ))
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// `PATH` for the tools' own children.
    pub fn search_path(&self) -> &OsStr {
        &self.search_path
    }

    /// The binary for a command's name, or where it was looked for.
    pub fn find(&self, name: &str) -> Result<PathBuf, String> {
        self.found.lock().unwrap().entry(name.to_owned()).or_insert_with(|| self.search(name)).clone()
    }

    fn search(&self, name: &str) -> Result<PathBuf, String> {
        let within = |folder: &Path| Some(folder.join(name)).filter(|binary| binary.is_file());
        if is_llvm_tool(name) {
            return within(&self.folder).ok_or_else(|| format!("in {}", self.folder.display()));
        }
        let versioned =
            || versioned_folders().iter().find_map(|folder| within(folder)).filter(|_| HELPERS.contains(&name));
        let on_path =
            which::which_in(name, Some(&self.search_path), ".").ok().and_then(|it| std::path::absolute(it).ok());
        on_path.or_else(versioned).ok_or_else(|| format!("in {} or on PATH", self.folder.display()))
    }

    pub fn description(&self) -> String {
        format!("LLVM {} in {}", self.facts().version.as_deref().unwrap_or("of unknown version"), self.folder.display())
    }

    /// A newer install, where this one is older than any release that `utc` follows and so is likely a mistake.
    pub fn likelier_install(&self) -> Option<PathBuf> {
        self.major().filter(|&major| Release::OLDEST.is_after(major))?;
        versioned_folders().into_iter().next().filter(|newest| *newest != self.folder)
    }

    pub fn major(&self) -> Option<u32> {
        split_digits(self.facts().version.as_ref()?).0.parse().ok()
    }

    pub fn clang_headers(&self) -> &Path {
        self.clang_headers.get_or_init(|| {
            let beside = || {
                let resources = real_folder(&self.find("clang").ok()?)?.with_file_name("lib").join("clang");
                let versions: Vec<_> =
                    resources.read_dir().ok()?.flatten().map(|entry| entry.path().join("include")).collect();
                <[PathBuf; 1]>::try_from(versions).ok().map(|[only]| only).filter(|only| only.is_dir())
            };
            beside()
                .or_else(|| Some(self.ask("clang", &["-print-file-name=include"])?.trim().into()))
                .unwrap_or_default()
        })
    }

    fn ask(&self, tool: &str, arguments: &[&str]) -> Option<String> {
        let (program, arguments) = (self.find(tool).ok()?, arguments.iter().map(OsString::from).collect());
        let stage =
            Stage { program, arguments, environment: Vec::new(), connections: Vec::new(), expect: Expect::Success };
        let job = Job {
            stages: vec![stage],
            folder: ".".into(),
            search_path: self.search_path.clone(),
            timeout: self.patience,
            start: Start::Cold,
        };
        let finished = job.start().and_then(|running| running.finish(&[])).ok()?;
        finished.failure.is_none().then(|| String::from_utf8_lossy(&finished.stdout).into_owned())
    }

    fn facts(&self) -> &Facts {
        self.facts
            .get_or_init(|| self.facts_from_llvm_config().or_else(|| self.facts_from_a_tool()).unwrap_or_default())
    }

    /// It answers in 2 ms, where a tool takes 15. In a build folder it may be left over from another release.
    fn facts_from_llvm_config(&self) -> Option<Facts> {
        let built = |tool| self.find(tool).ok()?.metadata().ok()?.modified().ok();
        let age = MAIN_TOOLS.into_iter().find_map(built)?.duration_since(built("llvm-config")?).unwrap_or_default();
        let is_current = age < Duration::from_secs(24 * 60 * 60);
        let answer =
            is_current.then(|| self.ask("llvm-config", &["--version", "--host-target", "--targets-built"]))??;
        let mut lines = answer.lines().map(str::to_owned);
        let (version, default_triple) = (lines.next(), lines.next());
        Some(Facts { version, default_triple, targets: lines.next()?.split(' ').map(str::to_lowercase).collect() })
    }

    fn facts_from_a_tool(&self) -> Option<Facts> {
        ["llc", "llvm-mc", "opt", "clang", "llvm-mca", "llubi"].into_iter().find_map(|tool| {
            let answer = self.ask(tool, &["--version"])?;
            let word_after = |key: &str| Some(answer.split_once(key)?.1.split_whitespace().next()?.to_owned());
            let targets = answer.split_once("Registered Targets:").map_or("", |(_, table)| table).lines();
            Some(Facts {
                version: Some(word_after("LLVM version ").or_else(|| word_after("clang version "))?),
                default_triple: word_after("Default target: ").or_else(|| word_after("Target: ")),
                targets: targets.filter_map(|row| row.split_whitespace().next().map(str::to_owned)).collect(),
            })
        })
    }
}

impl Targets for Toolchain {
    fn default_triple(&self) -> Option<&str> {
        self.facts().default_triple.as_deref()
    }

    fn has_backend(&self, backend: &str) -> Option<bool> {
        let architecture = match backend {
            "amdgpu" => "amdgcn",
            "powerpc" => "ppc",
            "webassembly" => "wasm",
            "directx" => "dxil",
            other => other,
        };
        let is_it = |target: &String| target == backend || target.strip_suffix("32").unwrap_or(target) == architecture;
        Some(&self.facts().targets).filter(|targets| !targets.is_empty()).map(|targets| targets.iter().any(is_it))
    }
}
