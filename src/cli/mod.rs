//! Arguments into requests, the choice of tests, and the writing of files.

mod arguments;
mod asking;
mod batch;
mod changed;
mod diff;
mod failures;
mod files;
mod git;
mod given;
mod hook;
mod mending;
mod revisions;
mod schedule;
mod select;
mod shims;
mod task;
mod wishes;

use std::io::Write;
use std::process::ExitCode;

use clap::FromArgMatches;

use crate::commands::Tidying;
use crate::error::{Error, Result};
use crate::options::{Options, settings_of};
use crate::report::{self, GivenOptions, Status};
use arguments::{Cli, Command, Generation, Hook};
use batch::Batch;
use task::{Mode, Task};

pub fn main() -> ExitCode {
    let mut command = arguments::command();
    let matches = command.try_get_matches_from_mut(shims::translated(std::env::args_os().collect()));
    let matches = matches.unwrap_or_else(|error| error.exit());
    let status = Cli::from_arg_matches(&matches)
        .map_err(|error| Error::Usage(error.to_string()))
        .and_then(|cli| run(cli, &matches, given::given_options(&command, &matches)));
    ExitCode::from(status.unwrap_or_else(|error| {
        report::fatal(&error);
        Status::Failed
    }) as u8)
}

fn run(cli: Cli, matches: &clap::ArgMatches, options: GivenOptions) -> Result<Status> {
    let mut settings = matches.subcommand().map(|(_, matches)| settings_of(matches)).unwrap_or_default();
    if let Command::Update { generation, .. } | Command::Check { generation, .. } = &cli.command {
        settings.extend(generation.set.concat());
    }
    // A bad value is one error, and not one for each test.
    if let version @ ..1 = Options::default().with(&settings)?.version() {
        return Err(Error::Usage(format!("`--version {version}` is not known: the first is 1")));
    }
    let (common, task, mode) = match cli.command {
        Command::Update { common, generation, mend } => {
            (common, if mend { Task::UpdateAndMend } else { Task::Update }(generation, settings), Mode::Write)
        }
        Command::Mend { common, allow_drops, interactive, check, diff } => {
            let mode = if interactive { asking::check_terminal().map(|()| Mode::Ask)? } else { Mode::of(check, diff) };
            (common, Task::Mend(Generation { allow_drops, ..Generation::default() }), mode)
        }
        Command::Check { common, generation, diff } => {
            (common, Task::Update(generation, settings), Mode::of(true, diff))
        }
        Command::Tidy { common, merge, prefixes_only, check, diff } => {
            let tidying = match (prefixes_only, merge) {
                (true, _) => Tidying::Prefixes,
                (_, true) => Tidying::RemoveAndMerge,
                _ => Tidying::Remove,
            };
            (common, Task::Tidy(tidying), Mode::of(check, diff))
        }
        Command::Body { common, shell: true, .. } => (common, Task::BodyShell, Mode::Check),
        Command::Body { common, check, diff, .. } => (common, Task::Body, Mode::of(check, diff)),
        Command::Diff(diff) => return diff.run(),
        Command::Run(common) => (common, Task::Run, Mode::Check),
        Command::Hook(Hook::Install) => return hook::install(),
        Command::Hook(Hook::Run(common)) => return hook::run(*common, options),
        Command::Shims { folder } => return shims::create(&folder),
        Command::Completions { shell } => {
            return print(|text| {
                clap_complete::generate(shell, &mut arguments::command(), "utc", text);
                Ok(())
            });
        }
        Command::Man { command } => return print(|text| arguments::manual(command.as_deref(), text)),
    };
    let candidates = select::candidates(&common.selection, &task)?;
    Batch { common, task, mode, options }.run(candidates)
}

fn print(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> Result<Status> {
    let mut text = Vec::new();
    match write(&mut text).and_then(|()| std::io::stdout().write_all(&text)) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(Error::io("write", "stdout")(error)),
        _ => Ok(Status::Done),
    }
}
