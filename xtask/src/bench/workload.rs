//! The tests that are timed together, in a folder of their own.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::tree::{self, Test};

/// What has happened to the tests before a command runs.
#[derive(Clone, Copy)]
pub enum State {
    Current,
    /// The last check is wrong, and still looks generated.
    Stale,
    /// The last number in the checks is wrong, and the header is blanked, so that no line moves.
    BrokenByHand,
    /// Each check with a digit has changed.
    Rewritten,
}

pub struct Workload {
    pub name: String,
    pub folder: PathBuf,
    pub tests: Vec<(Test, Vec<u8>)>,
}

impl Workload {
    pub fn of_path(path: &Path, folder: PathBuf) -> Result<Self> {
        let base = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
        let mut tests = Vec::new();
        for file in tree::files_in(path).filter(|file| !Path::new(&format!("{}.expected", file.display())).exists()) {
            let name = file.strip_prefix(base)?.to_string_lossy().trim_end_matches(".expected").to_owned();
            let bytes = fs::read(&file)?;
            tree::write(&folder.join(&name), &bytes)?;
            tests.extend(tree::script_of(&file).map(|script| (Test { path: name.into(), script }, bytes)));
        }
        ensure!(!tests.is_empty(), "{} holds no generated test", path.display());
        Ok(Self { name: path.file_name().unwrap_or_default().display().to_string(), folder, tests })
    }

    pub fn of_sample(tree: &Path, count: usize, seed: u64, folder: PathBuf) -> Result<Self> {
        tree::copy_suites(tree, &folder)?;
        let with_bytes = |test: Test| fs::read(folder.join(&test.path)).map(|bytes| (test, bytes));
        let tests = tree::generated_tests(&folder, Some((count, seed))).into_iter().map(with_bytes);
        Ok(Self { name: format!("{count} tests of the tree"), tests: tests.collect::<Result<_, _>>()?, folder })
    }

    /// A workload for each test.
    pub fn singles(&self) -> impl Iterator<Item = Self> {
        self.tests.iter().map(|test| Self {
            name: test.0.path.display().to_string(),
            folder: self.folder.clone(),
            tests: vec![test.clone()],
        })
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.tests.iter().map(|(test, _)| test.path.as_path())
    }

    /// Whether what generated each test starts so.
    pub fn are_all(&self, script: &str) -> bool {
        self.tests.iter().all(|(test, _)| test.script.starts_with(script))
    }

    /// The script that a user of upstream would call.
    pub fn script(&self, cores: usize) -> (&str, Option<String>) {
        match &self.tests[..] {
            [(only, _)] => (&only.script, None),
            _ => ("update_any_test_checks.py", Some(format!("-j{cores}"))),
        }
    }

    pub fn restore(&self, state: State) -> Result<()> {
        const CHECK: &str = r"\n(?:[ \t]*[;#]|//) [-A-Z0-9_]+:";
        let (pattern, replacement) = match state {
            State::Current => (r"\A".to_owned(), ""),
            State::Stale => (format!(r"(?s-u)\A(.*{CHECK} +)[^ {{\n]"), "${1}stale"),
            State::BrokenByHand => (r"(?s-u)\A[^\n]*\n(.*-NEXT: [^\n{]*[ $#=])([0-9])".to_owned(), "\n${1}7$2"),
            State::Rewritten => (format!(r"(?-u)({CHECK}.*?)[0-9]"), "${1}7"),
        };
        let pattern = regex::bytes::Regex::new(&pattern)?;
        self.tests.iter().try_for_each(|(test, bytes)| {
            tree::write(&self.folder.join(&test.path), &pattern.replace_all(bytes, replacement.as_bytes()))
        })
    }
}
