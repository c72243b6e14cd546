//! The options of a command line that a command in a report must repeat to give the same result.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use clap::ArgMatches;
use clap::parser::ValueSource;

use super::arguments::{GENERATING, RECORDED, RUNNING};
use super::wishes::build_at;
use crate::report::GivenOptions;
use crate::text::quoted;

/// `matches` are those of `command`, which may have subcommands.
pub fn given_options(command: &clap::Command, matches: &ArgMatches) -> GivenOptions {
    if let Some((name, matches)) = matches.subcommand() {
        return command.find_subcommand(name).map(|it| given_options(it, matches)).unwrap_or_default();
    }
    let (mut generation, mut tools) = (BTreeMap::new(), BTreeMap::new());
    for argument in command.get_arguments().filter(|it| !it.is_hide_set()) {
        let (id, Some(name)) = (argument.get_id().as_str(), argument.get_long()) else { continue };
        if matches.value_source(id) != Some(ValueSource::CommandLine) {
            continue;
        }
        let (mut positions, uses) = (matches.indices_of(id).into_iter().flatten(), matches.get_raw_occurrences(id));
        for values in uses.into_iter().flatten().map(Vec::from_iter) {
            let position = positions.by_ref().take(values.len()).last();
            let has_values = argument.get_num_args().is_some_and(|it| it.takes_values());
            let words = spelled(name, if has_values { &values } else { &[] });
            match (name, argument.get_help_heading()) {
                ("jobs" | "no-warm-start", _) => None,
                ("llvm-release", _) | (_, Some(GENERATING | RECORDED)) => generation.insert(position, words),
                (_, Some(RUNNING)) => tools.insert(position, words),
                ("failed", _) if !matches.contains_id("build_dir") => build_at(values[0].as_ref())
                    .and_then(|build| tools.insert(position, spelled("build-dir", &[build.as_os_str()]))),
                _ => None,
            };
        }
    }
    let [generation, tools] = [generation, tools].map(|it| it.into_values().flatten().collect());
    GivenOptions { generation, tools }
}

/// With `=`, a value may start with a dash, and what follows is not taken for another.
fn spelled(name: &str, values: &[&OsStr]) -> Vec<String> {
    match values {
        [value] => vec![quoted(&OsString::from_iter([format!("--{name}=").as_ref(), *value]))],
        _ => [format!("--{name}")].into_iter().chain(values.iter().map(|it| quoted(it))).collect(),
    }
}
