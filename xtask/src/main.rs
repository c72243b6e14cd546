//! The project's chores: `cargo xtask --help` lists them.

mod agreement;
mod bench;
mod conformance;
mod dist;
mod measure;
mod mutations;
mod overhead;
mod review;
mod setup;
mod tree;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Regenerate every generated test under fixtures/
    RegenAll {
        /// Write nothing, and fail if a test is stale
        #[arg(long)]
        check: bool,
    },
    /// Run all tests, with the real LLVM tools
    Test {
        /// Passed to `cargo test`
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Install LLVM 22 if it is missing, and print its folder
    Setup,
    /// Compare utc with an LLVM tree's own scripts, on that tree's tests
    Conformance(conformance::Options),
    /// Compare utc's running of every RUN line with lit's, on tests drawn from an LLVM tree
    Agreement(agreement::Options),
    /// Time utc beside upstream's scripts and beside the RUN lines alone
    Bench(bench::Options),
    /// Measure utc's own time and memory as tests grow, and its hook and folder walk
    Overhead(overhead::Options),
    /// Time `utc diff` beside `git diff`
    BenchDiff(review::Options),
    /// Time `utc mend` beside the RUN lines of the tests that it mends
    BenchMend(bench::mending::Options),
    /// Damage the outputs of generated MLIR tests, and count how often their checks notice
    Mutations(mutations::Options),
    /// Make a release archive in target/dist
    Dist,
}

fn main() -> ExitCode {
    run(Task::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}

fn run(task: Task) -> Result<ExitCode> {
    match task {
        Task::RegenAll { check } => {
            let tools = setup::llvm_bin()?;
            let mut command = Command::new(build_utc()?);
            command.arg(if check { "check" } else { "update" }).arg("--llvm-bin").arg(tools).arg("fixtures");
            return exit_code(command.current_dir(root()));
        }
        Task::Test { arguments } => {
            return exit_code(
                cargo().args(["test", "--workspace"]).args(arguments).env("UTC_LLVM_BIN", setup::llvm_bin()?),
            );
        }
        Task::Setup => println!("{}", setup::llvm_bin()?.display()),
        Task::Conformance(options) => return conformance::run(&options),
        Task::Agreement(options) => return agreement::run(&options),
        Task::Bench(options) => bench::run(&options)?,
        Task::Overhead(options) => overhead::run(&options)?,
        Task::BenchMend(options) => bench::mending::run(&options)?,
        Task::BenchDiff(options) => review::run(&options)?,
        Task::Mutations(options) => mutations::run(&options)?,
        Task::Dist => dist::run()?,
    }
    Ok(ExitCode::SUCCESS)
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the project")
}

fn target_folder() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(root());
    command
}

fn build_utc() -> Result<PathBuf> {
    succeed(cargo().args(["build", "--release", "--package", "utc"]))?;
    Ok(target_folder().join("release/utc"))
}

fn given_or_built(utc: Option<&Path>) -> Result<PathBuf> {
    utc.map_or_else(build_utc, |utc| utc.canonicalize().with_context(|| format!("cannot find {}", utc.display())))
}

fn exit_code(command: &mut Command) -> Result<ExitCode> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    Ok(ExitCode::from(status.code().unwrap_or(2) as u8))
}

fn succeed(command: &mut Command) -> Result<()> {
    ensure!(exit_code(command)? == ExitCode::SUCCESS, "{command:?} failed");
    Ok(())
}

fn stdout_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
