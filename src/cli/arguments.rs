//! The command line. Help, completions and the manual page all come from here.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::formats::Kind;
use crate::options::{Setting, option_named, parse_settings};
use crate::report::Output;

pub const RUNNING: &str = "Running tools";
pub const GENERATING: &str = "Generating checks";
pub const RECORDED: &str = "Options that the header records";

const EXAMPLES: &str = "\
Examples:
  utc update test.ll                 Regenerate one test, or start generating its checks
  utc update llvm/test/CodeGen/X86   Regenerate every generated test in a folder
  utc update --failed build          Regenerate the tests that failed in the last lit run
  utc mend test.ll                   Edit the hand-written checks that a compiler change broke
  utc check --diff .                 Show what is stale, and write nothing

Exit status: 0 done or up to date; 1 stale, or hand-written checks fail; 2 an error or a refusal; 130 interrupted.";

#[derive(Parser)]
#[command(name = "utc", bin_name = "utc", version, about, after_help = EXAMPLES, args_override_self = true, infer_long_args = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Regenerate the checks of tests, verify them and write them back
    #[command(after_help = "Examples:
  utc update new-test.ll
  utc update --check-globals all --version 5 test.c
  utc update --llvm-bin build/bin --changed main
  lit -v test | utc update --failed -")]
    Update {
        /// Also mend hand-written checks that fail. A test with no header is then mended, and not converted
        #[arg(long)]
        mend: bool,
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        generation: Generation,
    },
    /// Report tests whose checks are stale, and write nothing
    #[command(
        after_help = "Examples:\n  utc check --diff test | git apply\n  utc check --format github --shard 2/8 test"
    )]
    Check {
        /// Print a patch that `git apply` accepts
        #[arg(long)]
        diff: bool,
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        generation: Generation,
    },
    /// Show what changed in the checks between git revisions, without the renames
    #[command(
        after_help = "Examples:\n  utc diff\n  utc diff main...HEAD llvm/test\n  utc diff --format markdown HEAD~..HEAD"
    )]
    Diff(super::diff::Diff),
    /// Edit hand-written checks that fail, as their author would
    #[command(after_help = "Examples:\n  utc mend test.ll\n  utc mend -i --failed build\n  utc mend --diff --changed")]
    Mend {
        /// Also remove a check whose line is gone, where no -NEXT chain shows that
        #[arg(long)]
        allow_drops: bool,
        /// Ask about each distinct edit, once for all the places where it is made
        #[arg(short, long, conflicts_with_all = ["check", "diff"])]
        interactive: bool,
        /// Write nothing, and exit 1 if there is something to mend
        #[arg(long)]
        check: bool,
        /// As --check, and print a patch
        #[arg(long)]
        diff: bool,
        #[command(flatten)]
        common: Common,
    },
    /// Remove dead checks, unused prefixes and needless trailers
    #[command(after_help = "Examples:\n  utc tidy --check llvm/test\n  utc tidy --merge test.cpp")]
    Tidy {
        /// Also give RUN lines with identical checks a common prefix
        #[arg(long)]
        merge: bool,
        /// Only remove prefixes that have no checks, from hand-written tests too
        #[arg(long, conflicts_with = "merge")]
        prefixes_only: bool,
        /// Write nothing, and exit 1 if there is something to tidy
        #[arg(long)]
        check: bool,
        /// As --check, and print a patch
        #[arg(long)]
        diff: bool,
        #[command(flatten)]
        common: Common,
    },
    /// Regenerate the body of tests from their `gen` part
    Body {
        /// Write nothing, and exit 1 if a body is stale
        #[arg(long)]
        check: bool,
        /// As --check, and print a patch
        #[arg(long)]
        diff: bool,
        /// Open a shell among the test's parts instead
        #[arg(long)]
        shell: bool,
        #[command(flatten)]
        common: Common,
    },
    /// Run every RUN line of tests, for comparing utc's reading of them with lit's
    #[command(hide = true)]
    Run(Common),
    /// Manage the git pre-commit hook
    #[command(subcommand)]
    Hook(Hook),
    /// Make links named as upstream's scripts, which take those scripts' command lines
    Shims {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page of utc, or of one of its commands
    Man { command: Option<String> },
}

#[derive(Subcommand)]
pub enum Hook {
    /// Install a hook that blocks commits of stale tests
    Install,
    /// Check the staged text of generated tests, as the hook does
    Run(Box<Common>),
}

#[derive(Args)]
pub struct Common {
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub tools: Tools,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
#[command(next_help_heading = "Choosing tests")]
pub struct Selection {
    /// Tests, folders to search for generated tests, or @FILE with a path on each line [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Leave a named test alone unless it has a header
    #[arg(short, long)]
    pub update_only: bool,
    /// Take the failures of a lit run: its JSON, its text output (- for stdin) or a build folder
    #[arg(long, value_name = "FROM")]
    pub failed: Option<PathBuf>,
    /// Take the tests that differ from a git revision, and untracked ones
    #[arg(long, value_name = "REV", num_args = 0..=1, default_missing_value = "HEAD", conflicts_with = "failed")]
    pub changed: Option<String>,
    /// Take every Nth test, starting with the Ith
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    pub shard: Option<(usize, usize)>,
}

#[derive(Args)]
#[command(next_help_heading = RUNNING)]
pub struct Tools {
    /// The folder of the LLVM tools [default: UTC_LLVM_BIN, utc.toml, the lit suite's, PATH, then versioned installs]
    #[arg(long, value_name = "DIR")]
    pub llvm_bin: Option<String>,
    /// The CMake build folder that lit runs the tests through [default: the project's, if it has one]
    #[arg(long, value_name = "DIR")]
    pub build_dir: Option<PathBuf>,
    /// Run no lit configuration, and go by what utc knows of LLVM's
    #[arg(long)]
    pub no_lit_config: bool,
    /// Also run a lit configuration that another user owns
    #[arg(long, conflicts_with = "no_lit_config")]
    pub trust_lit_config: bool,
    /// Write what this release's scripts would, 21 to 24 [default: the toolchain's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(21..=24))]
    pub llvm_release: Option<u32>,
    /// How many tools to run at once [default: all cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Stop a command, and refuse its test, after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    pub timeout: u64,
    /// Do not run FileCheck, and so make none of the repairs that its verdict calls for
    #[arg(long)]
    pub no_verify: bool,
    /// Start each tool afresh, and not as a fork of one that is already loaded
    #[arg(long)]
    pub no_warm_start: bool,
    /// The opt to run. As with each option below, its folder gives the other tools
    #[arg(long, visible_alias = "opt", value_name = "FILE")]
    pub opt_binary: Option<String>,
    /// The program to run for --tool
    #[arg(long, value_name = "FILE")]
    pub tool_binary: Option<String>,
    /// The clang to run
    #[arg(long, value_name = "FILE")]
    pub clang: Option<String>,
    /// The llc to run
    #[arg(long, value_name = "FILE")]
    pub llc_binary: Option<String>,
    /// The llvm-mc to run
    #[arg(long, value_name = "FILE")]
    pub llvm_mc_binary: Option<String>,
    /// The llvm-mca to run
    #[arg(long, value_name = "FILE")]
    pub llvm_mca_binary: Option<String>,
    /// The llubi to run
    #[arg(long, value_name = "FILE")]
    pub llubi_binary: Option<String>,
    /// Folders to search before PATH, separated by colons
    #[arg(long, value_name = "DIRS")]
    pub path: Option<std::ffi::OsString>,
}

#[derive(Args, Default)]
#[command(next_help_heading = GENERATING)]
pub struct Generation {
    /// The kind of a test with no header [default: what its RUN lines say]
    #[arg(long, value_enum)]
    pub kind: Option<Kind>,
    /// Also take over a test whose header names another --kind, or lacks `utils/`
    #[arg(long)]
    pub force_update: bool,
    /// Where RUN lines that share a prefix disagree, give them prefixes of their own
    #[arg(long)]
    pub split_prefixes: bool,
    /// Where RUN lines that share a prefix disagree, leave that function unchecked
    #[arg(long, conflicts_with = "split_prefixes")]
    pub allow_gaps: bool,
    /// Write the smallest diff: keep blocks that still pass, and the names of variables
    #[arg(long, overrides_with = "no_minimal")]
    pub minimal: bool,
    /// Write what upstream's scripts would, whatever utc.toml says
    #[arg(long)]
    pub no_minimal: bool,
    /// Update only this function, and record nothing
    #[arg(long, value_name = "NAME", conflicts_with_all = ["set", "unset"])]
    pub only: Vec<String>,
    /// Put these options in the header, in place of any of the same name: --set '--version 6'
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true, value_parser = parse_settings)]
    pub set: Vec<Settings>,
    /// Take this option out of the header: --unset=--function
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true, value_parser = option_named)]
    pub unset: Vec<&'static str>,
    /// Given by the links that stand in for upstream's scripts
    #[arg(long, hide = true)]
    pub as_script: bool,
    /// Let hand-written checks go that no new check stands for, and list them
    #[arg(long)]
    pub allow_drops: bool,
}

/// One value of `--set`. Under its own name, clap does not take it for a list of values.
type Settings = Vec<Setting>;

fn parse_shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
    numbers.filter(|(index, count)| (1..=*count).contains(index)).ok_or("expected I/N, with I from 1 to N")
}

pub fn command() -> clap::Command {
    let add_options = |command: clap::Command| command.next_help_heading(RECORDED).args(crate::options::arguments());
    let command = Cli::command();
    let names: Vec<String> = command.get_subcommands().map(|it| it.get_name().to_owned()).collect();
    // Editing a subcommand moves it to the end, so each is edited to keep their order.
    names.iter().fold(command, |command, name| {
        command
            .mut_subcommand(name, |it| if matches!(name.as_str(), "update" | "check") { add_options(it) } else { it })
    })
}

pub fn manual(subcommand: Option<&str>, text: &mut Vec<u8>) -> std::io::Result<()> {
    let mut root = command();
    root.build();
    let page = subcommand.map_or(Some(&root), |name| root.find_subcommand(name));
    clap_mangen::Man::new(page.ok_or_else(|| std::io::Error::other("there is no such command"))?.clone()).render(text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_definition_is_consistent() {
        super::command().debug_assert();
    }
}
