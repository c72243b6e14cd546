//! Runs a tree's own scripts and utc on copies of its tests, and sorts the tests by how the results compare.

mod checks;
mod report;
mod sides;
mod warm;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use crate::tree::{self, Test};
use sides::{Theirs, Verdict};

/// The work folder of a run that strips nothing.
const AS_IS: &str = "as-is";

#[derive(clap::Args)]
pub struct Options {
    /// The root of an LLVM source tree
    tree: PathBuf,
    /// The tools of that tree's release [default: LLVM 22]
    #[arg(long, value_name = "DIR")]
    llvm_bin: Option<PathBuf>,
    /// The release of the tree's scripts, if it is not the tools'
    #[arg(long, value_name = "N")]
    llvm_release: Option<String>,
    /// Take this many tests, chosen at random
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Take only tests whose path holds this text
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
    /// Remove the checks from each test first
    #[arg(long)]
    strip: bool,
    /// Compare only the tests that already have a result from upstream's scripts
    #[arg(long)]
    cached: bool,
    /// Stop once upstream's scripts have run
    #[arg(long, conflicts_with = "cached")]
    upstream_only: bool,
    /// Keep utc's results from an earlier run; `all` keeps even those that differ from upstream's
    #[arg(long, value_name = "WHICH", num_args = 0..=1, default_missing_value = "all", value_parser = ["all", "identical"])]
    resume: Option<String>,
    /// Instead of upstream's scripts and utc, compare utc with and without warm starts
    #[arg(long, conflicts_with_all = ["cached", "upstream_only", "resume"])]
    warm_against_cold: bool,
    /// The utc to run [default: a release build of this project]
    #[arg(long, value_name = "FILE")]
    utc: Option<PathBuf>,
    /// Where copies and results are kept between runs; use one for each tree and toolchain [default: target/conformance]
    #[arg(long, value_name = "DIR")]
    work: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Identical,
    /// Upstream's result fails lit, loses something or never settles, or its scripts fail where utc does not.
    UpstreamIsWrong,
    Differs,
    /// Neither can run it with these tools.
    CannotRun,
}

struct Finding {
    test: Test,
    class: Class,
    why: String,
    ours: Verdict,
    /// For a result of utc's that is not upstream's.
    ours_passes_lit: Option<bool>,
}

struct Comparison<'a> {
    options: &'a Options,
    tree: PathBuf,
    work: PathBuf,
    tools: PathBuf,
    /// Has FileCheck and lit, which some distributions of LLVM lack.
    helpers: PathBuf,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let helpers = crate::setup::llvm_bin()?;
    let work = std::path::absolute(options.work.clone().unwrap_or(crate::target_folder().join("conformance")))?;
    let comparison = Comparison {
        options,
        tree: options.tree.canonicalize()?,
        work: work.join(if options.strip { "stripped" } else { AS_IS }),
        tools: options.llvm_bin.as_deref().map_or(Ok(helpers.clone()), Path::canonicalize)?,
        helpers,
    };
    let mut tests = tree::generated_tests(&comparison.tree, options.sample.map(|count| (count, options.seed)));
    tests.retain(|test| test.path.to_string_lossy().contains(&options.only));
    if options.warm_against_cold {
        // Its copy holds other results than those that `--resume` relies on.
        return Comparison { work: comparison.work.join("warm"), ..comparison }.warm_against_cold(&tests);
    }
    let chosen = tests.len();
    if !options.cached {
        comparison.run_upstream(&tests)?;
    }
    if options.upstream_only {
        return Ok(ExitCode::SUCCESS);
    }
    tests.retain(|test| comparison.theirs(test).is_some());
    let verdicts = comparison.run_utc(&tests)?;
    let findings = comparison.classify(&tests, verdicts)?;
    report::print(&findings, chosen, &comparison.work)?;
    Ok(ExitCode::from(u8::from(findings.iter().any(|finding| finding.class == Class::Differs))))
}

impl Comparison<'_> {
    fn input(&self, test: &Test) -> Result<Vec<u8>> {
        let bytes = fs::read(self.tree.join(&test.path))?;
        Ok(if self.options.strip { checks::stripped(&bytes) } else { bytes })
    }

    fn classify(&self, tests: &[Test], mut verdicts: BTreeMap<PathBuf, Verdict>) -> Result<Vec<Finding>> {
        let is_done = |test: &Test| verdicts[&test.path].is_done();
        // Equal bytes are right only if utc has verified them.
        let is_verified = |test: &Test| is_done(test) && verdicts[&test.path].complaint().is_none();
        let differing: Vec<&Test> =
            tests.iter().filter(|test| !is_verified(test) || !self.is_identical(test)).collect();
        let settled = |test: &&Test| match self.theirs(test)? {
            Theirs::Settled(bytes) => Some((test.path.clone(), bytes)),
            _ => None,
        };
        let theirs_pass = self.run_lit(differing.iter().filter_map(settled).collect())?;
        let ours = differing
            .iter()
            .filter(|test| is_done(test))
            .map(|test| Ok((test.path.clone(), fs::read(self.ours(test))?)));
        let ours_pass = self.run_lit(ours.collect::<Result<_>>()?)?;

        let findings = tests.iter().map(|test| {
            let ours = verdicts.remove(&test.path).expect("utc reports on every test");
            let lit = theirs_pass.get(&test.path).map(String::as_str);
            let (class, why) = match self.theirs(test).expect("only tests with a result are compared") {
                Theirs::Failed if ours.is_done() => (Class::UpstreamIsWrong, "its scripts fail".into()),
                Theirs::Failed => (Class::CannotRun, String::new()),
                Theirs::Unsettled => (Class::UpstreamIsWrong, "its result never settles".into()),
                Theirs::Settled(_) if lit.is_none() => (Class::Identical, String::new()),

                Theirs::Settled(_) if matches!(lit, Some("FAIL" | "UNRESOLVED" | "XPASS")) => {
                    (Class::UpstreamIsWrong, "its result fails lit".into())
                }
                Theirs::Settled(bytes) => match checks::loss(&self.input(test)?, &bytes) {
                    Some(loss) => (Class::UpstreamIsWrong, format!("its result loses {loss}")),
                    // Upstream changes nothing either.
                    None if self.is_identical(test) && ours.has_nothing_to_do() => (Class::Identical, String::new()),
                    None => (Class::Differs, String::new()),
                },
            };
            let ours_passes_lit = ours_pass.get(&test.path).map(|code| matches!(code.as_str(), "PASS" | "XFAIL"));
            Ok(Finding { test: test.clone(), class, why, ours, ours_passes_lit })
        });
        findings.collect()
    }
}
