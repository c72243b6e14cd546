//! utc's own costs: how its time grows with each dimension of a test, and what a hook and a folder walk take.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::measure::{Cost, cost_of, median};
use crate::{succeed, tree};

#[derive(clap::Args)]
pub struct Options {
    /// An LLVM tree, in which to time the search for generated tests and the use of its lit configuration
    tree: Option<PathBuf>,
    /// The utc to run [default: a release build of this project]
    #[arg(long, value_name = "FILE")]
    utc: Option<PathBuf>,
}

/// The files of a test of this size. The text `MARK` in them is changed to make them stale.
type Maker = fn(usize) -> Vec<String>;

const MARK: &str = "i32 1000";
const RUN: &str = "; RUN: opt -S -passes=verify < %s | FileCheck %s\n";

fn function(index: usize) -> String {
    format!("define i32 @f{index}(i32 %n) {{\n  %r = select i1 true, i32 %n, {MARK}\n  ret i32 %r\n}}\n")
}

const DIMENSIONS: [(&str, usize, Maker); 5] = [
    ("functions", 2000, |count| vec![RUN.to_owned() + &(0..count).map(function).collect::<String>()]),
    ("instructions in a function", 5000, |count| {
        let chain: String = (0..count).map(|index| format!("  %v{} = add i32 %v{index}, 1\n", index + 1)).collect();
        vec![format!("{RUN}define i32 @f(i32 %v0) {{\n{chain}  ret {MARK}\n}}\n")]
    }),
    ("globals", 5000, |count| {
        let globals: String = (0..count).map(|index| format!("@{index} = global {MARK}\n")).collect();
        vec![format!("{RUN}{globals}{}", function(0))]
    }),
    ("RUN lines", 30, |count| {
        let runs: String =
            (0..count).map(|index| RUN.replace("%s\n", &format!("%s --check-prefixes=CHECK,P{index}\n"))).collect();
        vec![runs + &(0..100).map(function).collect::<String>()]
    }),
    ("files", 50, |count| vec![RUN.to_owned() + &function(0); count]),
];

pub fn run(options: &Options) -> Result<()> {
    let (binary, tools) = (crate::given_or_built(options.utc.as_deref())?, crate::setup::llvm_bin()?);
    let utc = |folder: &Path, arguments: &[&str]| {
        let mut command = Command::new(&binary);
        command.current_dir(folder).env("UTC_LLVM_BIN", &tools).args(arguments);
        command
    };
    println!(
        "| A stale test with more | Count | Own CPU | Memory | Count | Own CPU | Memory |\n|---|---|---|---|---|---|---|"
    );
    for (name, usual, make) in DIMENSIONS {
        let cells = [usual, 10 * usual].map(|count| {
            let folder = tempfile::tempdir()?;
            let files: Vec<PathBuf> = make(count)
                .iter()
                .enumerate()
                .map(|(index, text)| {
                    let file = folder.path().join(format!("{index}.ll"));
                    tree::write(&file, text.as_bytes()).map(|()| file)
                })
                .collect::<Result<_>>()?;
            succeed(utc(folder.path(), &["update", "--quiet", "--no-verify", "--check-globals=all"]).args(&files))?;
            for file in &files {
                let text = std::fs::read_to_string(file)?;
                let stale = |line: &str| {
                    if line.starts_with(';') {
                        line.to_owned()
                    } else {
                        line.replace(MARK, "i32 7").replace("%v", "%w")
                    }
                };
                tree::write(file, text.split_inclusive('\n').map(stale).collect::<String>().as_bytes())?;
            }
            let Cost { own_cpu, peak_megabytes, .. } = cost_of(&mut utc(folder.path(), &["update"]), true)?;
            Ok(format!("{count} | {:.2} s | {peak_megabytes:.0} MB", own_cpu.as_secs_f64()))
        });
        println!("| {name} | {} |", cells.into_iter().collect::<Result<Vec<_>>>()?.join(" | "));
    }

    let repository = tempfile::tempdir()?;
    tree::write(&repository.path().join("by-hand.ll"), (RUN.to_owned() + &function(0)).as_bytes())?;
    succeed(Command::new("sh").args(["-c", "git init -q && git add ."]).current_dir(repository.path()))?;
    succeed(&mut utc(repository.path(), &["hook", "install"]))?;
    let mut hook = Command::new(repository.path().join(".git/hooks/pre-commit"));
    println!("\nThe hook with no generated test staged: {:.1?}", median_time(hook.current_dir(repository.path()), 51)?);
    if let Some(tree) = &options.tree {
        // A shard beyond the last test leaves only the walk.
        println!(
            "Finding the tree's generated tests: {:.2?}",
            median_time(&mut utc(tree, &["check", "--shard", "9999999/9999999"]), 5)?
        );
        time_suite(&tree.canonicalize()?, &tools, &|arguments| utc(tree, arguments))?;
    }
    Ok(())
}

/// One small test under LLVM's own lit configuration, and with none. The two take turns, so that noise hits both.
fn time_suite(tree: &Path, tools: &Path, utc: &dyn Fn(&[&str]) -> Command) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let build = folder.path().join("build");
    crate::agreement::write_sites(tree, &build, tools)?;
    let is_for_opt = |file: &PathBuf| tree::script_of(file).is_some_and(|script| script == "update_test_checks.py");
    let tests = tree::files_in(&tree.join("llvm/test/Transforms/InstCombine/X86")).filter(is_for_opt);
    let test = tests.min_by_key(|file| file.metadata().map_or(u64::MAX, |it| it.len())).context("no test to time")?;
    let cost = |option: &str| cost_of(utc(&["check", option]).arg(&test).env("XDG_CACHE_HOME", folder.path()), false);
    let (mut with, mut without) = (Vec::new(), Vec::new());
    for _ in 0..201 {
        with.push(cost(&format!("--build-dir={}", build.display()))?);
        without.push(cost("--no-lit-config")?);
    }
    let [warm, none] = [&with, &without].map(|costs| Duration::from_secs_f64(median(costs, |it| it.cpu)));
    println!(
        "CPU time of a small test: {none:.1?} with no suite, {warm:.1?} with LLVM's, {:.0?} to load that",
        with[0].cpu
    );
    Ok(())
}

fn median_time(command: &mut Command, runs: usize) -> Result<Duration> {
    let costs = (0..runs).map(|_| cost_of(command, false)).collect::<Result<Vec<_>>>()?;
    Ok(Duration::from_secs_f64(median(&costs, |it| it.wall)))
}
