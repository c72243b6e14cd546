//! Runs upstream's scripts, utc and lit, each in a copy of the tree of its own.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{AS_IS, Comparison};
use crate::tree::{self, Test};

pub const BATCH: usize = 500;

pub enum Theirs {
    Settled(Vec<u8>),
    Unsettled,
    Failed,
}

/// One test's entry in utc's JSON report.
pub struct Verdict(pub Value);

impl Verdict {
    pub fn is_done(&self) -> bool {
        matches!(self.0["status"].as_str(), Some("updated" | "up-to-date"))
    }

    /// It has no RUN line to generate from, or lit's conditions rule it out.
    pub fn has_nothing_to_do(&self) -> bool {
        let causes = ["no RUN line", "utc generates no checks", "utc cannot generate checks"];
        self.0["status"] == "skipped"
            || self.complaint().is_some_and(|it| causes.iter().any(|cause| it.contains(cause)))
    }

    /// Why it was refused or skipped, or why its exit status was not 0.
    pub fn complaint(&self) -> Option<&str> {
        self.0["error"]["message"].as_str().or(self.0["reason"].as_str())
    }
}

impl Comparison<'_> {
    pub fn theirs(&self, test: &Test) -> Option<Theirs> {
        let result = |suffix: &str| self.work.join("upstream").join(format!("{}.{suffix}", test.path.display()));
        let others = [("unsettled", Theirs::Unsettled), ("failed", Theirs::Failed)];
        let other = || others.into_iter().find(|(suffix, _)| result(suffix).exists()).map(|(_, theirs)| theirs);
        fs::read(result("settled")).ok().map(Theirs::Settled).or_else(other)
    }

    pub fn ours(&self, test: &Test) -> PathBuf {
        self.work.join("utc").join(&test.path)
    }

    pub fn is_identical(&self, test: &Test) -> bool {
        matches!(self.theirs(test), Some(Theirs::Settled(bytes)) if fs::read(self.ours(test)).is_ok_and(|ours| ours == bytes))
    }

    fn prepare(&self, copy: &str, tests: &[&Test]) -> Result<PathBuf> {
        let copy = self.work.join(copy);
        tree::copy_suites(&self.tree, &copy)?;
        tests.iter().try_for_each(|test| tree::write(&copy.join(&test.path), &self.input(test)?))?;
        Ok(copy)
    }

    pub fn run_upstream(&self, tests: &[Test]) -> Result<()> {
        let missing: Vec<&Test> = tests.iter().filter(|test| self.theirs(test).is_none()).collect();
        eprintln!("running upstream's scripts on {} tests", missing.len());
        let (copy, jobs) = (self.prepare("copy", &missing)?, std::thread::available_parallelism()?.get());
        let workers = (0..jobs).map(|job| {
            let mut command = Command::new(tree::python()?);
            command.args(["-c", include_str!("settle.py")]).args([
                self.tree.join("llvm"),
                copy.clone(),
                self.work.join("upstream"),
                self.work.with_file_name(AS_IS).join("upstream"),
            ]);
            let mut worker = command.env("PATH", tree::path_with(&[&self.tools])?).stdin(Stdio::piped()).spawn()?;
            let list: String = missing
                .iter()
                .skip(job)
                .step_by(jobs)
                .map(|it| format!("utils/{}\t{}\n", it.script, it.path.display()))
                .collect();
            worker.stdin.take().context("no pipe")?.write_all(list.as_bytes())?;
            Ok(worker)
        });
        workers.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(|mut worker| {
            ensure!(worker.wait()?.success(), "upstream's side stopped early; run again to go on");
            Ok(())
        })
    }

    /// Results are saved a batch at a time, so that an interrupted run can resume.
    pub fn run_utc(&self, tests: &[Test]) -> Result<BTreeMap<PathBuf, Verdict>> {
        let log = self.work.join("utc.jsonl");
        let read_log = || -> BTreeMap<PathBuf, Verdict> {
            let entries = fs::read_to_string(&log).unwrap_or_default();
            let entries = entries.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            entries.filter_map(|entry| Some((entry["path"].as_str()?.into(), Verdict(entry.clone())))).collect()
        };
        let earlier = read_log();
        let is_kept = |test: &Test| match self.options.resume.as_deref() {
            Some("identical") => {
                earlier.get(&test.path).is_some_and(|it| it.complaint().is_none()) && self.is_identical(test)
            }
            resume => resume.is_some() && earlier.contains_key(&test.path),
        };
        let missing: Vec<&Test> = tests.iter().filter(|test| !is_kept(test)).collect();
        let utc = self.utc_under_test()?;
        for (number, batch) in missing.chunks(BATCH).enumerate() {
            eprintln!("running utc: {} of {} tests done", number * BATCH, missing.len());
            let entries: String = self.update(&utc, batch, &[])?.iter().map(|entry| format!("{entry}\n")).collect();
            fs::File::options().create(true).append(true).open(&log)?.write_all(entries.as_bytes())?;
        }
        Ok(read_log())
    }

    /// A build during the run must not change the program under test.
    pub fn utc_under_test(&self) -> Result<PathBuf> {
        let utc = self.work.join("utc-under-test");
        fs::create_dir_all(&self.work)?;
        fs::copy(crate::given_or_built(self.options.utc.as_deref())?, &utc)?;
        Ok(utc)
    }

    /// Updates fresh copies of the tests, and returns their entries in the report.
    pub fn update(&self, utc: &Path, tests: &[&Test], options: &[&str]) -> Result<Vec<Value>> {
        let mut command = Command::new(utc);
        command.current_dir(self.prepare("utc", tests)?).args(["update", "--quiet", "--format", "json"]).args(options);
        command.arg("--llvm-bin").arg(&self.tools);
        command.args(self.options.llvm_release.iter().flat_map(|release| ["--llvm-release", release]));
        let output = command.args(tests.iter().map(|test| &test.path)).stderr(Stdio::inherit()).output()?;
        let report: Value = serde_json::from_slice(&output.stdout).context("utc gave no report")?;
        report["tests"].as_array().cloned().context("utc's report has no tests")
    }

    /// lit's code for each text, in a checkout that neither side wrote it in. Codes are kept between runs.
    pub fn run_lit(&self, texts: Vec<(PathBuf, Vec<u8>)>) -> Result<BTreeMap<PathBuf, String>> {
        use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
        let cache = self.work.join("lit.json");
        let mut known: BTreeMap<String, String> =
            serde_json::from_slice(&fs::read(&cache).unwrap_or_default()).unwrap_or_default();
        let key =
            |text: &(PathBuf, Vec<u8>)| format!("{:x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(text));
        let missing: Vec<_> = texts.iter().filter(|text| !known.contains_key(&key(text))).collect();
        if !missing.is_empty() {
            eprintln!("running lit on {} tests", missing.len());
            let copy = self.prepare("lit", &[])?;

            // The tree's own configuration needs a build. Of the folders', only FileCheck's options matter here.
            let is_in_the_way = |file: &PathBuf| {
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                let is_local = name == "lit.local.cfg"
                    && !fs::read_to_string(file).is_ok_and(|text| text.contains("allow-unused"));
                is_local || name == "lit.cfg.py"
            };
            tree::SUITES
                .iter()
                .flat_map(|suite| tree::files_in(&copy.join(suite)))
                .filter(is_in_the_way)
                .try_for_each(fs::remove_file)?;
            missing.iter().try_for_each(|(path, bytes)| tree::write(&copy.join(path), bytes))?;
            tree::lit(&copy, &self.tools, &self.helpers)?
                .args(["--output", "results.json"])
                .args(missing.iter().map(|(path, _)| path))
                .output()?;
            let results: Value =
                serde_json::from_slice(&fs::read(copy.join("results.json")).context("lit gave no results")?)?;
            for text in missing {
                let name = format!("LLVM :: {}", text.0.display());
                let result =
                    results["tests"].as_array().and_then(|tests| tests.iter().find(|test| test["name"] == *name));
                known.insert(
                    key(text),
                    result.and_then(|result| result["code"].as_str()).unwrap_or("UNSUPPORTED").to_owned(),
                );
            }
            fs::remove_file(copy.join("results.json"))?;
            fs::write(&cache, serde_json::to_vec(&known)?)?;
        }
        Ok(texts.iter().map(|text| (text.0.clone(), known[&key(text)].clone())).collect())
    }
}
