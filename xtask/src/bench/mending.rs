//! Times `utc mend` against the RUN lines of the test that it mends.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::floor::script_of;
use crate::measure::{cost_of, median};
use crate::tree;

#[derive(clap::Args)]
pub struct Options {
    /// A folder of failing hand-written tests, for the median. Tests that are refused are left out
    tests: Option<PathBuf>,
    /// The numbers of broken checks in the made-up tests
    #[arg(long, value_delimiter = ',', default_value = "100,1000,10000")]
    sizes: Vec<usize>,
    /// How often to take each measurement
    #[arg(long, default_value_t = 5)]
    turns: usize,
    /// The utc to run [default: a release build of this project]
    #[arg(long, value_name = "FILE")]
    utc: Option<PathBuf>,
}

/// A name, the directive of the checks, and how many stand under each label.
const LAYOUTS: [(&str, &str, usize); 4] = [
    ("Chains, 10 to a function", "CHECK-NEXT", 10),
    ("One chain", "CHECK-NEXT", usize::MAX),
    ("Plain checks, no labels between", "CHECK", usize::MAX),
    ("`-DAG` checks, 10 to a function", "CHECK-DAG", 10),
];

struct Bench {
    utc: PathBuf,
    tools: PathBuf,
    clang_headers: String,
    turns: usize,
}

pub fn run(options: &Options) -> Result<()> {
    let tools = crate::setup::llvm_bin()?;
    let headers = crate::stdout_of(Command::new(tools.join("clang")).arg("-print-file-name=include"))?;
    let utc = crate::given_or_built(options.utc.as_deref())?;
    let bench = Bench { utc, tools, clang_headers: headers.trim().into(), turns: options.turns };
    println!("| Test | Broken checks | CPU time | Its RUN lines' | Ratio |\n|---|---|---|---|---|");
    for (name, directive, length) in LAYOUTS {
        for &size in &options.sizes {
            let times = bench.time("made-up.ll".as_ref(), made_up(size, directive, length).as_bytes())?;
            let [ours, floor] = times.ok_or_else(|| anyhow::anyhow!("{name}: the test is refused"))?;
            println!("| {name} | {size} | {ours:.3} s | {floor:.3} s | {:.1} |", ours / floor);
        }
    }
    let Some(folder) = &options.tests else { return Ok(()) };
    let mut times = Vec::new();
    for test in tree::files_in(folder).filter(|it| it.extension().is_some_and(|it| it != "fixed")) {
        times.extend(bench.time(test.file_name().unwrap_or_default().as_ref(), &fs::read(&test)?)?);
    }
    ensure!(!times.is_empty(), "{} holds no test that utc mends", folder.display());
    times.sort_by(|one, other| (one[0] / one[1]).total_cmp(&(other[0] / other[1])));
    for (name, tenths) in [("The median", 5), ("The ninth tenth", 9)] {
        let [ours, floor] = times[times.len() * tenths / 10];
        println!("| {name} of {} tests | | {ours:.3} s | {floor:.3} s | {:.1} |", times.len(), ours / floor);
    }
    Ok(())
}

/// Each check lacks a flag that its instruction has, and uses the value before.
fn made_up(size: usize, directive: &str, length: usize) -> String {
    let mut text = String::from("; RUN: opt -S -passes=verify < %s | FileCheck %s\n");
    for (function, values) in Vec::from_iter(1..=size).chunks(length).enumerate() {
        let _ = writeln!(text, "define i32 @f{function}(i32 %v) {{\n; CHECK-LABEL: @f{function}(");
        let (mut used, mut checked) = ("%v".to_owned(), "%v".to_owned());
        for value in values {
            let (operation, operand) = (["add", "mul", "sub", "shl"][value % 4], value % 31);
            let _ = writeln!(text, "; {directive}: [[V{value}:%.*]] = {operation} i32 {checked}, {operand}");
            let _ = writeln!(text, "  %v{value} = {operation} nsw i32 {used}, {operand}");
            (used, checked) = (format!("%v{value}"), format!("[[V{value}]]"));
        }
        let _ = writeln!(text, "  ret i32 {used}\n}}");
    }
    text
}

impl Bench {
    /// The CPU seconds of the mend, and of the mended test's RUN lines in a shell. Nothing if it is not mended.
    fn time(&self, name: &Path, bytes: &[u8]) -> Result<Option<[f64; 2]>> {
        let folder = tempfile::tempdir()?;
        let test = folder.path().join(name);
        let command = |program: &Path| {
            let mut command = Command::new(program);
            command.current_dir(&folder).env("PATH", tree::path_with(&[&self.tools])?).env("UTC_LLVM_BIN", &self.tools);
            anyhow::Ok(command)
        };
        let (mut ours, mut floor) = (Vec::new(), Vec::new());
        for _ in 0..self.turns {
            fs::write(&test, bytes)?;
            ours.push(cost_of(command(&self.utc)?.args(["mend", "--allow-drops"]).arg(name), false)?);
            if fs::read(&test)? == bytes {
                return Ok(None);
            }
            floor.push(cost_of(command("sh".as_ref())?.arg("-c").arg(script_of(&test, &self.clang_headers)?), false)?);
        }
        Ok(Some([ours, floor].map(|costs| median(&costs, |it| it.cpu))))
    }
}
