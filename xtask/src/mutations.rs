//! Damages the outputs of generated MLIR tests, and counts how often FileCheck notices.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::bench::{run_lines, substituted};
use crate::tree;

#[derive(clap::Args)]
pub struct Options {
    /// A folder of tests in MLIR, whose checks have been generated
    folder: PathBuf,
    /// How many of them to take
    #[arg(long, default_value_t = 300)]
    sample: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// Gives an operation's line anew, if it can be damaged in this way.
type Mutation = fn(&str) -> Option<String>;

const MUTATIONS: [(&str, Mutation); 3] = [
    ("Swap two operands", swap_operands),
    ("Change an attribute", change_attribute),
    ("Drop an operation", drop_operation),
];

/// The operands follow the results, and end where the types or a region's arguments start.
fn swap_operands(line: &str) -> Option<String> {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(%[\w#-]+), (%[\w#-]+)").unwrap());
    let start = if line.trim_start().starts_with('%') { line.find(" = ")? } else { 0 };
    let pair = PAIR.captures_at(line, start).filter(|pair| pair[1] != pair[2] && !line.ends_with('{'))?;
    let whole = pair.get(0)?;
    Some(format!("{}{}, {}{}", &line[..whole.start()], &pair[2], &pair[1], &line[whole.end()..]))
}

/// Adds a digit to a number, which is the change that a check is likeliest to miss.
fn change_attribute(line: &str) -> Option<String> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[ \[<(]-?[0-9]+\b").unwrap());
    let end = NUMBER.find(line)?.end();
    Some(format!("{}7{}", &line[..end], &line[end..]))
}

fn drop_operation(line: &str) -> Option<String> {
    (!line.ends_with('{')).then(String::new)
}

fn is_operation(line: &str) -> bool {
    line.starts_with(' ') && line.trim_start().starts_with(|c: char| c.is_ascii_lowercase() || "%\"".contains(c))
}

/// The output, if the command succeeds.
fn run_shell(command: &str, input: &str, tools: &Path) -> Result<Option<String>> {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]).env("PATH", tree::path_with(&[tools])?);
    let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    // A FileCheck that rejects its checks does not read its input.
    _ = child.stdin.take().expect("it is piped").write_all(input.as_bytes());
    let output = child.wait_with_output()?;
    Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into()))
}

pub fn run(options: &Options) -> Result<()> {
    let (tools, mut random) = (crate::setup::llvm_bin()?, fastrand::Rng::with_seed(options.seed));
    let is_generated = |path: &PathBuf| tree::script_of(path).is_some_and(|script| script == "utc update --kind mlir");
    let mut tests: Vec<PathBuf> = tree::files_in(&options.folder.canonicalize()?).filter(is_generated).collect();
    random.shuffle(&mut tests);
    let (mut counts, mut taken) = ([[0; 2]; MUTATIONS.len()], 0);
    for test in &tests {
        let lines = run_lines(&String::from_utf8_lossy(&std::fs::read(test)?));
        let Some(line) = lines.first().map(|line| substituted(line, test, "")).filter(|_| taken < options.sample)
        else {
            continue;
        };
        let Some((producer, filecheck)) = line.rsplit_once('|') else { continue };
        let Some(output) = run_shell(producer, "", &tools)? else { continue };
        if run_shell(filecheck, &output, &tools)?.is_none() {
            continue;
        }
        taken += 1;
        for ((name, mutate), [caught, made]) in MUTATIONS.iter().zip(&mut counts) {
            let mut lines: Vec<&str> = output.split_inclusive('\n').collect();
            let operations = lines.iter().enumerate().filter(|(_, line)| is_operation(line));
            let mutants =
                Vec::from_iter(operations.filter_map(|(index, line)| Some((index, mutate(line.trim_end())?))));
            let Some((index, mut mutant)) = random.choice(mutants) else { continue };
            mutant.extend((!mutant.is_empty()).then_some('\n'));
            let original = std::mem::replace(&mut lines[index], &mutant);
            *made += 1;
            match run_shell(filecheck, &lines.concat(), &tools)? {
                Some(_) => eprintln!("missed in {}: {name}: {}", test.display(), original.trim()),
                None => *caught += 1,
            }
        }
    }
    println!("| Mutation in {taken} tests | Made | Caught |\n|---|---|---|");
    for ((name, _), [caught, made]) in MUTATIONS.iter().zip(counts) {
        println!("| {name} | {made} | {caught} |");
    }
    Ok(())
}
