//! Times upstream's scripts, utc and the floor on the same tests, in turns.

mod floor;
mod workload;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::measure::{Cost, cost_of, median};
use crate::{succeed, tree};
use floor::Floor;
use workload::Workload;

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
    /// Instead, time `utc check`, the hook and a shim beside `utc update`
    #[arg(long)]
    interfaces: bool,
    /// Instead, time each test alone, and list those on which utc spends the most CPU time above the floor
    #[arg(long, value_name = "N", conflicts_with = "interfaces")]
    worst: Option<usize>,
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
    clang_headers: String,
    cores: usize,
}

pub fn run(options: &Options) -> Result<()> {
    let helpers = crate::setup::llvm_bin()?;
    let tools = options.llvm_bin.as_deref().map_or(Ok(helpers.clone()), Path::canonicalize)?;
    let clang_headers = crate::stdout_of(Command::new(tools.join("clang")).arg("-print-file-name=include"))?;
    let bench = Bench {
        options,
        utc: crate::build_utc()?,
        python: tree::python()?,
        tools,
        helpers,
        clang_headers: clang_headers.trim().to_owned(),
        cores: std::thread::available_parallelism()?.get(),
    };
    let scratch = tempfile::tempdir()?;
    let of_path = |(index, path): (usize, &PathBuf)| Workload::of_path(path, scratch.path().join(index.to_string()));
    let workloads = match &options.paths[..] {
        [] => vec![Workload::of_sample(&options.tree, options.sample, options.seed, scratch.path().to_owned())?],
        paths => paths.iter().enumerate().map(of_path).collect::<Result<_>>()?,
    };
    match options.worst {
        Some(count) => bench.list_worst(&workloads, count),
        None if options.interfaces => bench.time_interfaces(&workloads),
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
            let (mut upstream, mut utc, mut alone) = (Vec::new(), Vec::new(), Vec::new());
            self.repeat(|is_first| {
                alone.push(self.floor_cost(workload, &floor)?);
                utc.push(self.utc_cost(workload, &self.utc, &["update"], is_first)?);
                upstream
                    .extend((!self.options.no_upstream).then(|| self.upstream_cost(workload, is_first)).transpose()?);
                Ok(())
            })?;
            let (theirs, ours) = (median(&upstream, |it| it.wall), median(&utc, |it| it.wall));
            let floor_cpu = median(&alone, |it| it.cpu);
            let least = floor_cpu / floor.busy_cores as f64;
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

    fn time_interfaces(&self, workloads: &[Workload]) -> Result<()> {
        print_heading("Workload | `update` | `check` | The hook | A shim");
        let shims = tempfile::tempdir()?;
        succeed(Command::new(&self.utc).arg("shims").arg(shims.path()))?;
        for workload in workloads {
            workload.restore(self.options.stale)?;
            succeed(self.command("git", workload)?.args(["init", "--quiet"]))?;
            succeed(self.command("git", workload)?.arg("add").args(workload.paths()))?;
            let (script, jobs) = workload.script(self.cores);
            let mut costs: [Vec<Cost>; 4] = Default::default();
            self.repeat(|_| {
                costs[0].push(self.utc_cost(workload, &self.utc, &["update"], false)?);
                costs[1].push(self.utc_cost(workload, &self.utc, &["check"], false)?);
                costs[2].push(self.utc_cost(workload, &self.utc, &["hook", "run"], false)?);
                costs[3].push(self.utc_cost(
                    workload,
                    &shims.path().join(script),
                    jobs.as_deref().as_slice(),
                    false,
                )?);
                Ok(())
            })?;
            let cells = costs.map(|costs| format!("{:.3} s", median(&costs, |it| it.wall)));
            println!("| {} | {} |", workload.name, cells.join(" | "));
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
                *ours = ours.min(self.utc_cost(test, &self.utc, &["update", "-j1"], false)?.cpu.as_secs_f64());
            }
            tests.sort_by(|(_, a), (_, b)| (b[0] - b[1]).total_cmp(&(a[0] - a[1])));
        }
        for (test, [ours, floor]) in tests.iter().take(count) {
            println!("| {} | {ours:.3} s | {floor:.3} s | {:.2} |", test.name, ours / floor);
        }
        Ok(())
    }

    /// `round` is told whether it is the first, in which alone memory is watched: that slows a short job.
    fn repeat(&self, mut round: impl FnMut(bool) -> Result<()>) -> Result<()> {
        let start = Instant::now();
        round(true)?;
        while start.elapsed() < Duration::from_secs(self.options.budget) {
            round(false)?;
        }
        Ok(())
    }

    fn command(&self, program: impl AsRef<Path>, workload: &Workload) -> Result<Command> {
        let mut command = Command::new(program.as_ref());
        let python = self.python.parent().unwrap_or(&self.python);
        command.current_dir(&workload.folder).env("PATH", tree::path_with(&[&self.tools, python, &self.helpers])?);
        Ok(command)
    }

    fn floor_cost(&self, workload: &Workload, floor: &Floor) -> Result<Cost> {
        workload.restore(false)?;
        cost_of(self.command("sh", workload)?.args(["-c", &floor.command]), false)
    }

    fn utc_cost(&self, workload: &Workload, program: &Path, arguments: &[&str], watches_memory: bool) -> Result<Cost> {
        workload.restore(self.options.stale)?;
        let mut command = self.command(program, workload)?;
        command.args(arguments).args(["--llvm-release", &self.options.llvm_release]);
        // The hook finds the staged tests itself.
        command.args(workload.paths().filter(|_| arguments.first() != Some(&"hook")));
        cost_of(&mut command, watches_memory)
    }

    fn upstream_cost(&self, workload: &Workload, watches_memory: bool) -> Result<Cost> {
        workload.restore(self.options.stale)?;
        let (script, jobs) = workload.script(self.cores);
        let mut command = self.command(&self.python, workload)?;
        command.arg(self.options.tree.canonicalize()?.join("llvm/utils").join(script)).args(jobs);
        let mut cost = cost_of(command.args(workload.paths()), watches_memory)?;
        if self.options.stale {
            let mut lit = tree::lit(&workload.folder, &self.tools, &self.helpers)?;
            cost.wall += cost_of(lit.args(workload.paths()), false)?.wall;
        }
        Ok(cost)
    }
}
