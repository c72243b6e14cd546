//! One folder of LLVM's tools, and what they are. That is learnt once, without starting a compiler where it can be.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::job::{Job, Stage, Start};
use super::locate::{MAIN_TOOLS, real_folder};
use super::unix::Environment;
use crate::lit::{Expect, Targets};
use crate::text::split_digits;

pub struct Install {
    /// Empty where a suite needs no LLVM, and there is none.
    pub folder: PathBuf,
    /// They take the place of the folder's.
    binaries: BTreeMap<String, PathBuf>,
    environment: Arc<Environment>,
    /// How long a tool may take to say what it is.
    patience: Duration,
    facts: OnceLock<Facts>,
    clang_headers: OnceLock<PathBuf>,
}

#[derive(Default)]
struct Facts {
    version: Option<String>,
    default_triple: Option<String>,
    has_assertions: Option<bool>,
    /// Lower-case names of backends, or of the architectures that they register.
    targets: Vec<String>,
}

impl Install {
    pub fn new(
        folder: PathBuf,
        binaries: BTreeMap<String, PathBuf>,
        environment: Arc<Environment>,
        patience: Duration,
    ) -> Self {
        Self { folder, binaries, environment, patience, facts: OnceLock::new(), clang_headers: OnceLock::new() }
    }

    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let own = || Some(self.folder.join(name)).filter(|binary| binary.is_absolute() && binary.is_file());
        self.binaries.get(name).cloned().or_else(own)
    }

    pub fn description(&self) -> String {
        format!("LLVM {} in {}", self.facts().version.as_deref().unwrap_or("of unknown version"), self.folder.display())
    }

    pub fn clang_headers(&self) -> &Path {
        self.clang_headers.get_or_init(|| {
            let beside = || {
                let resources = real_folder(&self.find("clang")?)?.with_file_name("lib").join("clang");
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
        let (program, arguments) = (self.find(tool)?, arguments.iter().map(OsString::from).collect());
        let stage = Stage {
            program,
            name: None,
            arguments,
            environment: Vec::new(),
            connections: Vec::new(),
            expect: Expect::Success,
        };
        let job = Job {
            stages: vec![stage],
            folder: ".".into(),
            environment: self.environment.clone(),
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
        let built = |tool| self.find(tool)?.metadata().ok()?.modified().ok();
        let age = MAIN_TOOLS.into_iter().find_map(built)?.duration_since(built("llvm-config")?).unwrap_or_default();
        let is_current = age < Duration::from_secs(24 * 60 * 60);
        let answer = is_current.then(|| {
            self.ask("llvm-config", &["--version", "--host-target", "--targets-built", "--assertion-mode"])
        })??;
        let mut lines = answer.lines().map(str::to_owned);
        let (version, default_triple) = (lines.next(), lines.next());
        let targets = lines.next()?.split(' ').map(str::to_lowercase).collect();
        Some(Facts { version, default_triple, targets, has_assertions: lines.next().map(|mode| mode == "ON") })
    }

    fn facts_from_a_tool(&self) -> Option<Facts> {
        ["llc", "llvm-mc", "opt", "clang", "llvm-mca", "llubi", "mlir-opt"].into_iter().find_map(|tool| {
            let answer = self.ask(tool, &["--version"])?;
            let word_after = |key: &str| Some(answer.split_once(key)?.1.split_whitespace().next()?.to_owned());
            let targets = answer.split_once("Registered Targets:").map_or("", |(_, table)| table).lines();
            Some(Facts {
                version: Some(word_after("LLVM version ").or_else(|| word_after("clang version "))?),
                default_triple: word_after("Default target: ").or_else(|| word_after("Target: ")),
                has_assertions: answer.contains(" build").then(|| answer.contains(" with assertions")),
                targets: targets.filter_map(|row| row.split_whitespace().next().map(str::to_owned)).collect(),
            })
        })
    }
}

impl Targets for Install {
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

    fn has_assertions(&self) -> Option<bool> {
        self.facts().has_assertions
    }

    fn major(&self) -> Option<u32> {
        split_digits(self.facts().version.as_ref()?).0.parse().ok()
    }
}
