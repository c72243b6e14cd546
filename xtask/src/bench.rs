//! Times upstream's scripts, utc and the floor on the same tests, in turns.
//!
//! The floor is the CPU time of the RUN lines that feed FileCheck, and of their set-up lines, spread over the cores.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::measure::{Cost, cost_of};
use crate::tree::{self, Test};

#[derive(clap::Args)]
pub struct Options {
    /// The root of an LLVM source tree, whose scripts are timed
    tree: PathBuf,
    /// A workload each: a test, or a folder of tests. Where `X.expected` files exist, those are the tests
    /// [default: a sample of the tree's tests]
    paths: Vec<PathBuf>,
    /// The size of that sample
    #[arg(long, default_value_t = 300)]
    sample: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The tools [default: LLVM 22]
    #[arg(long, value_name = "DIR")]
    llvm_bin: Option<PathBuf>,
    /// The release of the tree's scripts
    #[arg(long, value_name = "N", default_value = "21")]
    llvm_release: String,
    /// Damage a check in each test first, and time upstream followed by lit
    #[arg(long)]
    stale: bool,
    /// Time only utc and the floor
    #[arg(long)]
    no_upstream: bool,
    /// Repeat each workload for about this long, and take the medians
    #[arg(long, value_name = "SECONDS", default_value_t = 5)]
    budget: u64,
}

struct Bench<'a> {
    options: &'a Options,
    utc: PathBuf,
    python: PathBuf,
    tools: PathBuf,
    helpers: PathBuf,
    cores: u32,
}

struct Workload {
    name: String,
    folder: PathBuf,
    tests: Vec<(Test, Vec<u8>)>,
}

pub fn run(options: &Options) -> Result<()> {
    let helpers = crate::setup::llvm_bin()?;
    let tools = options.llvm_bin.as_deref().map_or(Ok(helpers.clone()), Path::canonicalize)?;
    let cores = std::thread::available_parallelism()?.get() as u32;
    let bench = Bench { options, utc: crate::build_utc()?, python: tree::python()?, tools, helpers, cores };
    let scratch = tempfile::tempdir()?;
    println!(
        "| Workload | Upstream | utc | Floor | Upstream / utc | Upstream / floor | utc / floor | utc's CPU / floor's | utc's memory | Upstream's |"
    );
    println!("|---|---|---|---|---|---|---|---|---|---|");
    for (index, path) in options.paths.iter().enumerate() {
        bench.time(&Workload::of_path(path, scratch.path().join(index.to_string()))?)?;
    }
    if options.paths.is_empty() {
        let folder = scratch.path().join("sample");
        tree::copy_suites(&options.tree, &folder)?;
        let tests = tree::generated_tests(&folder, Some((options.sample, options.seed)));
        let tests = tests
            .into_iter()
            .map(|test| Ok((test.clone(), fs::read(folder.join(&test.path))?)))
            .collect::<Result<_>>()?;
        bench.time(&Workload { name: format!("{} tests of the tree", options.sample), folder, tests })?;
    }
    Ok(())
}

impl Workload {
    fn of_path(path: &Path, folder: PathBuf) -> Result<Self> {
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

    fn restore(&self, is_stale: bool) -> Result<()> {
        let last_check = regex::bytes::Regex::new(r"(?s-u)^(.*\n(?:[ \t]*[;#]|//) [-A-Z0-9_]+:) +[^ {\n]")?;
        self.tests.iter().try_for_each(|(test, bytes)| {
            let damaged = is_stale.then(|| last_check.replace(bytes, &b"$1 stale"[..]));
            tree::write(&self.folder.join(&test.path), damaged.as_deref().unwrap_or(bytes))
        })
    }
}

impl Bench<'_> {
    fn command(&self, program: &Path, workload: &Workload) -> Result<Command> {
        let mut command = Command::new(program);
        let python = self.python.parent().unwrap_or(&self.python);
        command.current_dir(&workload.folder).env("PATH", tree::path_with(&[&self.tools, python, &self.helpers])?);
        Ok(command)
    }

    fn utc(&self, workload: &Workload, verb: &[&str]) -> Result<Command> {
        let mut command = self.command(&self.utc, workload)?;
        command
            .args(verb)
            .args(["--llvm-release", &self.options.llvm_release])
            .args(workload.tests.iter().map(|(test, _)| &test.path));
        Ok(command)
    }

    fn upstream(&self, workload: &Workload, watches_memory: bool) -> Result<Cost> {
        let scripts = self.options.tree.canonicalize()?.join("llvm/utils");
        let paths = workload.tests.iter().map(|(test, _)| &test.path);
        let mut command = self.command(&self.python, workload)?;
        match &workload.tests[..] {
            [(only, _)] => command.arg(scripts.join(&only.script)),
            _ => command.arg(scripts.join("update_any_test_checks.py")).arg(format!("-j{}", self.cores)),
        };
        let mut cost = cost_of(command.args(paths.clone()), watches_memory)?;
        if self.options.stale {
            cost.wall += cost_of(tree::lit(&workload.folder, &self.tools, &self.helpers)?.args(paths), false)?.wall;
        }
        Ok(cost)
    }

    /// Shell scripts, one for each core, that run the tests' RUN lines as lit would.
    fn floor_scripts(&self, workload: &Workload) -> Result<Vec<PathBuf>> {
        let mut scripts = vec![String::new(); self.cores as usize];
        let headers = crate::stdout_of(Command::new(self.tools.join("clang")).arg("-print-file-name=include"))?;
        for (index, (test, bytes)) in workload.tests.iter().enumerate() {
            let path = workload.folder.join(&test.path);
            let text = String::from_utf8_lossy(bytes);
            let pieces = text.lines().filter_map(|line| Some(line.split_once("RUN:")?.1.trim()));
            let joined = pieces
                .map(|piece| piece.strip_suffix('\\').map_or(format!("{piece}\n"), |start| format!("{start} ")))
                .collect::<String>();
            let lines = joined
                .lines()
                .filter(|line| !line.contains("%if ") && (line.contains("FileCheck") || line.contains("%t")));
            scripts[index % self.cores as usize].extend(lines.map(|line| {
                let line = line
                    .replace("%clang_cc1", &format!("clang -cc1 -internal-isystem {} -nostdsysteminc", headers.trim()));
                let line = line.replace("%clang", "clang").replace("FileCheck", "FileCheck --allow-unused-prefixes");
                let folder = path.parent().unwrap_or(&path).to_string_lossy();
                line.replace("%s", &path.to_string_lossy())
                    .replace("%S", &folder)
                    .replace("%t", &format!("{}.tmp", path.display()))
                    + "\n"
            }));
        }
        let paths = (0..scripts.len()).map(|core| workload.folder.join(format!("floor{core}.sh")));
        paths.zip(scripts).map(|(path, script)| tree::write(&path, script.as_bytes()).map(|()| path)).collect()
    }

    fn time(&self, workload: &Workload) -> Result<()> {
        let scripts = self.floor_scripts(workload)?;
        let in_parallel: String = scripts.iter().map(|script| format!("sh '{}' & ", script.display())).collect();
        let (mut upstream, mut utc, mut floor) = (Vec::new(), Vec::new(), Vec::new());
        let start = Instant::now();
        let is_short = || start.elapsed() < Duration::from_secs(self.options.budget);
        // Watching memory takes time from so short a job, so there the first round is for that alone.
        while utc.is_empty() || is_short() {
            let is_first = utc.is_empty();
            workload.restore(false)?;
            floor.push(cost_of(
                self.command(Path::new("sh"), workload)?.args(["-c", &format!("{in_parallel}wait")]),
                false,
            )?);
            workload.restore(self.options.stale)?;
            utc.push(cost_of(&mut self.utc(workload, &["update"])?, is_first)?);
            workload.restore(self.options.stale)?;
            upstream.extend((!self.options.no_upstream).then(|| self.upstream(workload, is_first)).transpose()?);
        }

        let median = |costs: &[Cost], part: fn(&Cost) -> Duration| {
            let mut times: Vec<f64> =
                costs.iter().skip(usize::from(costs.len() > 2)).map(|cost| part(cost).as_secs_f64()).collect();
            times.sort_by(f64::total_cmp);
            times.get(times.len().saturating_sub(1) / 2).copied().unwrap_or(f64::NAN)
        };
        let (theirs, ours, our_cpu) =
            (median(&upstream, |it| it.wall), median(&utc, |it| it.wall), median(&utc, |it| it.cpu));
        let floor_cpu = median(&floor, |it| it.cpu);
        let runs = workload
            .tests
            .iter()
            .map(|(_, bytes)| String::from_utf8_lossy(bytes).matches("FileCheck ").count())
            .sum::<usize>();
        // One RUN line cannot be spread over two cores.
        let least = floor_cpu / runs.clamp(1, self.cores as usize) as f64;
        let memory =
            |costs: &[Cost]| costs.first().map_or("–".into(), |cost| format!("{:.0} MB", cost.peak_megabytes));
        let their_memory = memory(if workload.tests.len() == 1 { &upstream } else { &[] });
        let row = format!(
            "| {} | {theirs:.3} s | {ours:.3} s | {least:.3} s | {:.1} | {:.1} | {:.2} | {:.2} | {} | {their_memory} |",
            workload.name,
            theirs / ours,
            theirs / least,
            ours / least,
            our_cpu / floor_cpu,
            memory(&utc),
        );
        println!("{}", row.replace("NaN s", "–").replace("NaN", "–"));
        Ok(())
    }
}
