//! Times upstream's scripts, utc and the floor on the same tests, in turns.

mod commands;
mod floor;
pub mod mending;
mod workload;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::measure::{Cost, cost_of, median};
use crate::tree;
use floor::Floor;
pub use floor::{run_lines, substituted};
use workload::{State, Workload};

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
    /// Instead, time every command of utc, without and with a lit suite
    #[arg(long, requires = "paths")]
    commands: bool,
    /// Instead, time each test alone, and list those on which utc spends the most CPU time above the floor
    #[arg(long, value_name = "N", conflicts_with = "commands")]
    worst: Option<usize>,
    /// Repeat each measurement until it has taken this long, and take the median
    #[arg(long, value_name = "SECONDS", default_value_t = 3.0)]
    budget: f64,
    /// Give CPU time in place of the time on the clock, as suits a busy machine
    #[arg(long)]
    cpu: bool,
    /// The utc to run [default: a release build of this project]
    #[arg(long, value_name = "FILE")]
    utc: Option<PathBuf>,
}

struct Bench<'a> {
    options: &'a Options,
    utc: PathBuf,
    python: PathBuf,
    tools: PathBuf,
    helpers: PathBuf,
    clang_headers: String,
    cores: usize,
    /// Stands for the user's cache folder.
    cache: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let helpers = crate::setup::llvm_bin()?;
    let tools = options.llvm_bin.as_deref().map_or(Ok(helpers.clone()), Path::canonicalize)?;
    let clang_headers = crate::stdout_of(Command::new(tools.join("clang")).arg("-print-file-name=include"))?;
    let scratch = tempfile::tempdir()?;
    let bench = Bench {
        options,
        utc: crate::given_or_built(options.utc.as_deref())?,
        python: tree::python()?,
        tools,
        helpers,
        clang_headers: clang_headers.trim().to_owned(),
        cores: std::thread::available_parallelism()?.get(),
        cache: scratch.path().join("cache"),
    };
    let of_path = |(index, path): (usize, &PathBuf)| Workload::of_path(path, scratch.path().join(index.to_string()));
    let workloads = match &options.paths[..] {
        [] => vec![Workload::of_sample(&options.tree, options.sample, options.seed, scratch.path().join("tree"))?],
        paths => paths.iter().enumerate().map(of_path).collect::<Result<_>>()?,
    };
    match options.worst {
        Some(count) => bench.list_worst(&workloads, count),
        None if options.commands => bench.time_commands(&workloads),
        None => bench.time_beside_upstream(&workloads),
    }
}

fn print_heading(columns: &str) {
    println!("| {columns} |\n|{}", "---|".repeat(columns.split('|').count()));
}

impl Bench<'_> {
    fn time_beside_upstream(&self, workloads: &[Workload]) -> Result<()> {
        print_heading(
            "Workload | Upstream | utc | Floor | Upstream / utc | Upstream / floor | utc / floor \
             | utc's CPU / floor's | utc's memory | Upstream's",
        );
        for workload in workloads {
            let floor = Floor::of(workload, &self.clang_headers, self.cores)?;
            let [alone, utc, upstream] = self.in_turns(|side, is_first| match side {
                0 => self.floor_cost(workload, &floor).map(Some),
                1 => self.utc_cost(workload, &["update"], is_first).map(Some),
                _ if self.options.no_upstream => Ok(None),
                _ if workload.are_all("utc update --kind mlir") => self.drafting_cost(workload).map(Some),
                _ => (!workload.are_all("utc")).then(|| self.upstream_cost(workload, is_first)).transpose(),
            })?;
            let (theirs, ours) = (median(&upstream, self.clock()), median(&utc, self.clock()));
            let floor_cpu = median(&alone, |it| it.cpu);
            let least = floor_cpu / if self.options.cpu { 1.0 } else { floor.busy_cores as f64 };
            let memory =
                |costs: &[Cost]| costs.first().map_or("–".into(), |it| format!("{:.0} MB", it.peak_megabytes));
            let row = format!(
                "| {} | {theirs:.3} s | {ours:.3} s | {least:.3} s | {:.1} | {:.1} | {:.2} | {:.2} | {} | {} |",
                workload.name,
                theirs / ours,
                theirs / least,
                ours / least,
                median(&utc, |it| it.cpu) / floor_cpu,
                memory(&utc),
                // For a folder, the process that is watched only starts the others.
                memory(if workload.tests.len() == 1 { &upstream } else { &[] }),
            );
            println!("{}", row.replace("NaN s", "–").replace("NaN", "–"));
        }
        Ok(())
    }

    fn list_worst(&self, workloads: &[Workload], count: usize) -> Result<()> {
        print_heading("Test | utc's CPU | The floor's | utc / floor");
        let mut tests: Vec<_> = workloads.iter().flat_map(Workload::singles).map(|it| (it, [f64::MAX; 2])).collect();
        // A long test may lead by noise alone, so the leaders are timed again and keep their best times.
        for leaders in [tests.len(), 4 * count, 2 * count, 2 * count] {
            tests.truncate(leaders);
            for (test, [ours, floor]) in &mut tests {
                let alone = self.floor_cost(test, &Floor::of(test, &self.clang_headers, 1)?)?;
                *floor = floor.min(alone.cpu.as_secs_f64());
                *ours = ours.min(self.utc_cost(test, &["update", "-j1"], false)?.cpu.as_secs_f64());
            }
            tests.sort_by(|(_, a), (_, b)| (b[0] - b[1]).total_cmp(&(a[0] - a[1])));
        }
        for (test, [ours, floor]) in tests.iter().take(count) {
            println!("| {} | {ours:.3} s | {floor:.3} s | {:.2} |", test.name, ours / floor);
        }
        Ok(())
    }

    /// Measures each of `N` sides in turn, until it has used up the budget or has nothing to measure.
    ///
    /// `measure` is told whether it is the side's first turn, in which alone memory is watched: that slows a short job.
    fn in_turns<const N: usize>(
        &self,
        measure: impl Fn(usize, bool) -> Result<Option<Cost>>,
    ) -> Result<[Vec<Cost>; N]> {
        const MAX_TURNS: usize = 41;
        let mut costs = [const { Vec::new() }; N];
        for turn in 0..MAX_TURNS {
            for (side, costs) in costs.iter_mut().enumerate() {
                let spent: Duration = costs.iter().map(|cost: &Cost| cost.wall).sum();
                if turn == 0 || spent.as_secs_f64() < self.options.budget {
                    costs.extend(measure(side, turn == 0)?);
                }
            }
        }
        Ok(costs)
    }

    fn clock(&self) -> fn(&Cost) -> Duration {
        if self.options.cpu { |cost| cost.cpu } else { |cost| cost.wall }
    }

    fn state(&self) -> State {
        if self.options.stale { State::Stale } else { State::Current }
    }

    fn command(&self, program: impl AsRef<Path>, workload: &Workload) -> Result<Command> {
        let mut command = Command::new(program.as_ref());
        let python = self.python.parent().unwrap_or(&self.python);
        command.current_dir(&workload.folder).env("PATH", tree::path_with(&[&self.tools, python, &self.helpers])?);
        command
            .env("XDG_CACHE_HOME", &self.cache)
            .env("UTC_LLVM_BIN", &self.tools)
            .env("UTC_HELPERS_BIN", &self.helpers);
        Ok(command)
    }

    fn floor_cost(&self, workload: &Workload, floor: &Floor) -> Result<Cost> {
        workload.restore(State::Current)?;
        cost_of(self.command("sh", workload)?.args(["-c", &floor.command]), false)
    }

    fn utc_cost(&self, workload: &Workload, arguments: &[&str], watches_memory: bool) -> Result<Cost> {
        workload.restore(self.state())?;
        cost_of(&mut self.utc_command(workload, &self.utc, arguments)?, watches_memory)
    }

    fn utc_command(&self, workload: &Workload, program: &Path, arguments: &[&str]) -> Result<Command> {
        let mut command = self.command(program, workload)?;
        command.args(arguments);
        // `diff` runs no tool, and the hook finds the staged tests itself.
        command.args(["--llvm-release", &self.options.llvm_release].iter().filter(|_| arguments != ["diff"]));
        command.args(workload.paths().filter(|_| arguments.first() != Some(&"hook")));
        Ok(command)
    }

    /// MLIR's own script only prints a draft, for the first RUN line, and does not verify it.
    fn drafting_cost(&self, workload: &Workload) -> Result<Cost> {
        workload.restore(State::Current)?;
        let script = self.options.tree.canonicalize()?.join("mlir/utils/generate-test-checks.py");
        let drafts = workload.tests.iter().filter_map(|(test, bytes)| {
            let line = substituted(run_lines(&String::from_utf8_lossy(bytes)).first()?, &test.path, "");
            Some(format!("{} | {} {}\n", line.rsplit_once('|')?.0, self.python.display(), script.display()))
        });
        cost_of(self.command("sh", workload)?.arg("-c").arg(drafts.collect::<String>()), false)
    }

    fn upstream_cost(&self, workload: &Workload, watches_memory: bool) -> Result<Cost> {
        workload.restore(self.state())?;
        let (script, jobs) = workload.script(self.cores);
        let mut command = self.command(&self.python, workload)?;
        command.arg(self.options.tree.canonicalize()?.join("llvm/utils").join(script)).args(jobs);
        let mut cost = cost_of(command.args(workload.paths()), watches_memory)?;
        if self.options.stale {
            let mut lit = tree::lit(&workload.folder, &self.tools, &self.helpers)?;
            let lit = cost_of(lit.args(workload.paths()), false)?;
            (cost.wall, cost.cpu) = (cost.wall + lit.wall, cost.cpu + lit.cpu);
            // The next turn of utc must find no suite either.
            std::fs::remove_file(workload.folder.join("lit.cfg.py"))?;
        }
        Ok(cost)
    }
}
