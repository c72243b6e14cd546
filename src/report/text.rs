//! Reports for people. `anstream` removes the colours where they are not wanted.

use anstyle::{AnsiColor, Style};

use super::edits;
use super::record::{Report, State};
use super::style::Output;
use super::terminal::{DIM, harmless, shown};
use crate::engine::Severity;
use crate::error::{Error, ToolFailure};
use crate::review::{Change, FunctionChange, GLOBALS, UNLABELLED};
use crate::text::counted;

pub const ERROR: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const MARGIN: Style = AnsiColor::Blue.on_default().bold();
const MAX_FUNCTIONS: usize = 8;

pub const HAND_WRITTEN_FAILURE: &str = "hand-written checks fail; `utc mend` may repair them";

pub fn fatal(error: &Error) -> String {
    format!("{ERROR}error:{ERROR:#} {}\n{}", harmless(&error.to_string()), help(error))
}

fn help(error: &Error) -> String {
    error.help().map_or(String::new(), |help| format!("  {MARGIN}help:{MARGIN:#} {}\n", harmless(&help)))
}

/// The output that a check which cannot be mended comes nearest to.
fn excerpts(error: &Error) -> String {
    let Error::Unmendable(refusal) = error else { return String::new() };
    let excerpt = |(source, text): (String, &str)| format!("  {MARGIN}{source}:{MARGIN:#} {}\n", harmless(text));
    refusal.excerpts().into_iter().map(excerpt).collect()
}

pub fn report(report: &Report, output: &Output, lists_functions: bool) -> String {
    let path = shown(&report.path);
    let functions = if lists_functions { report.review.by_function() } else { Vec::new() };
    let mut text: String =
        report.commands.iter().map(|command| format!("{DIM}{}{DIM:#}\n", harmless(command))).collect();
    match &report.state {
        // The script's own words come first, as they would in a shell.
        State::Refused(error @ Error::Generator { failure }) => {
            text += &format!(
                "{}\n{}",
                harmless(&failure.stderr),
                diagnostic(report, &format!("{error}: it {}", failure.ending), None)
            );
        }
        State::Refused(error) => {
            text += &(diagnostic(report, &error.to_string(), error.failure()) + &excerpts(error) + &help(error))
        }
        _ if output.quiet => {}
        State::UpToDate if output.verbose => text += &format!("{DIM}up to date{DIM:#} {path}\n"),
        State::UpToDate => {}
        State::Skipped(reason) => text += &format!("{DIM}skipped{DIM:#} {path}: {}\n", harmless(reason)),
        State::Updated if !report.edits.is_empty() => {
            text += &format!("{GOOD}mended{GOOD:#} {path}\n{}", changes(&functions, output.verbose))
        }
        State::Updated => text += &format!("{GOOD}updated{GOOD:#} {path}\n{}", changes(&functions, output.verbose)),
        State::Stale => text += &format!("{WARNING}stale{WARNING:#} {path}\n{}", changes(&functions, output.verbose)),
    }
    text += &edits::listed(if output.quiet { &[] } else { &report.edits }, output.verbose);
    let (infos, warnings): (Vec<_>, Vec<_>) =
        report.notes.iter().filter(|_| !output.quiet).partition(|it| it.severity() == Severity::Info);
    text.extend(infos.iter().map(|note| format!("  {}\n", harmless(&note.to_string()))));
    for note in warnings {
        let line = note.line().map_or(String::new(), |line| format!(":{line}"));
        text += &format!("{WARNING}warning:{WARNING:#} {path}{line}: {}\n", harmless(&note.to_string()));
    }
    text.extend(
        report.hand_written_failure.iter().map(|(_, failure)| diagnostic(report, HAND_WRITTEN_FAILURE, Some(failure))),
    );
    text
}

fn diagnostic(report: &Report, message: &str, failure: Option<&ToolFailure>) -> String {
    let line = report.line_at_fault();
    let place = shown(&report.path) + &line.map_or(String::new(), |line| format!(":{line}"));
    let mut text = format!("{ERROR}error:{ERROR:#} {place}: {}\n", harmless(message));
    if let (Some(number), Some(quoted)) = (line, &report.quoted_line) {
        text += &format!("{MARGIN}{number:>5} |{MARGIN:#} {}\n", harmless(quoted));
    }
    if let Some(failure) = failure {
        text += &format!("  {MARGIN}command:{MARGIN:#} {}\n", harmless(&failure.command));
        text.extend(harmless(&failure.stderr).lines().map(|line| format!("    {line}\n")));
    }
    text
}

pub fn described(change: &FunctionChange) -> String {
    let (name, [before, after]) = (harmless(&change.name), change.instructions);
    let others = match change.name.as_str() {
        GLOBALS => Some("checks on globals"),
        UNLABELLED => Some("checks under no label"),
        _ => None,
    };
    let (verb, size) = match change.change {
        Change::Renamed => return format!("renamed variables in {}", others.unwrap_or(&name)),
        Change::Changed if before != after => {
            ("changed", format!("{before} → {after} instructions, {:+}", change.growth()))
        }
        Change::Changed => ("changed", counted(after, "instruction")),
        Change::Appeared => ("appeared", counted(after, "instruction")),
        Change::Vanished => ("vanished", counted(before, "instruction")),
    };
    match (others, change.change) {
        (Some(checks), Change::Appeared) => format!("added {checks}"),
        (Some(checks), Change::Vanished) => format!("removed {checks}"),
        (Some(checks), _) => format!("changed {checks}"),
        _ if before + after == 0 => format!("{verb} {name}"),
        _ => format!("{verb} {name} ({size})"),
    }
}

fn changes(changes: &[FunctionChange], shows_all: bool) -> String {
    // In a test with no functions, that would only say again that it changed.
    if matches!(changes, [only] if only.name == UNLABELLED && only.change != Change::Renamed) {
        return String::new();
    }
    let (renamed, real): (Vec<_>, Vec<_>) =
        changes.iter().partition(|change| change.change == Change::Renamed && !shows_all);
    let limit = if shows_all { usize::MAX } else { MAX_FUNCTIONS };
    let mut lines: Vec<String> = real.iter().take(limit).map(|change| described(change)).collect();
    lines.extend((real.len() > limit).then(|| format!("and {} more; -v lists them", real.len() - limit)));
    lines.extend(
        (!renamed.is_empty()).then(|| format!("only renamed variables in {}", counted(renamed.len(), "function"))),
    );
    lines.iter().map(|line| format!("  {line}\n")).collect()
}
