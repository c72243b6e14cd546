//! Reports for people. `anstream` removes the colours where they are not wanted.

use std::path::Path;

use anstyle::{AnsiColor, Style};

use super::record::{Report, State};
use super::style::Output;
use super::summary::{Status, Summary};
use crate::engine::{Change, FunctionChange, Severity};
use crate::error::{Error, ToolFailure};
use crate::run::Toolchain;
use crate::text::{counted, quoted};

const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const MARGIN: Style = AnsiColor::Blue.on_default().bold();
const DIM: Style = Style::new().dimmed();
const MAX_FUNCTIONS: usize = 8;

pub const HAND_WRITTEN_FAILURE: &str = "hand-written checks fail, which utc never edits";

/// Text from a test or a tool must not steer the terminal.
fn harmless(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\n' && c != '\t' { '\u{fffd}' } else { c }).collect()
}

fn shown(path: &Path) -> String {
    harmless(&path.to_string_lossy())
}

pub fn fatal(error: &Error) -> String {
    format!("{ERROR}error:{ERROR:#} {}\n{}", harmless(&error.to_string()), help(error))
}

fn help(error: &Error) -> String {
    error.help().map_or(String::new(), |help| format!("  {MARGIN}help:{MARGIN:#} {}\n", harmless(&help)))
}

pub fn report(report: &Report, output: &Output) -> String {
    let path = shown(&report.path);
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
        State::Refused(error) => text += &(diagnostic(report, &error.to_string(), error.failure()) + &help(error)),
        _ if output.quiet => {}
        State::UpToDate if output.verbose => text += &format!("{DIM}up to date{DIM:#} {path}\n"),
        State::UpToDate => {}
        State::Skipped(reason) => text += &format!("{DIM}skipped{DIM:#} {path}: {}\n", harmless(reason)),
        State::Updated => {
            text += &format!("{GOOD}updated{GOOD:#} {path}\n{}", changes(&report.changes, output.verbose))
        }
        State::Stale => {
            text += &format!("{WARNING}stale{WARNING:#} {path}\n{}", changes(&report.changes, output.verbose))
        }
    }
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
    let (verb, size) = match change.change {
        Change::Renamed => return format!("renamed variables in {name}"),
        Change::Changed if before != after => {
            ("changed", format!("{before} → {after} instructions, {:+}", change.growth()))
        }
        Change::Changed => ("changed", counted(after, "instruction")),
        Change::Appeared => ("appeared", counted(after, "instruction")),
        Change::Vanished => ("vanished", counted(before, "instruction")),
    };
    if before + after == 0 { format!("{verb} {name}") } else { format!("{verb} {name} ({size})") }
}

fn changes(changes: &[FunctionChange], shows_all: bool) -> String {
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

pub fn summary(summary: &Summary, toolchain: Option<&Toolchain>, status: Status, has_details: bool) -> String {
    let counts = &summary.counts;
    let mut text = String::new();
    if has_details && counts.updated + counts.stale > 1 && !summary.growths.is_empty() {
        text += "\nLargest growth in instructions:\n";
        for (path, change) in &summary.growths {
            let [before, after] = change.instructions;
            text += &format!(
                "{WARNING}{:+6}{WARNING:#}  {} in {} ({before} → {after})\n",
                change.growth(),
                harmless(&change.name),
                shown(path)
            );
        }
        text.push('\n');
    }
    if has_details && counts.stale > 0 {
        text += &format!("{MARGIN}to fix:{MARGIN:#} {}\n", harmless(&fixing_command(summary)));
    }
    if let Some(newer) = toolchain.and_then(Toolchain::likelier_install) {
        text += &format!(
            "{WARNING}warning:{WARNING:#} these tools are old; for newer ones, pass --llvm-bin {}\n",
            shown(&newer)
        );
    }
    let parts = [
        (counts.updated, "updated"),
        (counts.stale, "stale"),
        (counts.only_renamed, "of those only renamed"),
        (counts.up_to_date, "up to date"),
        (counts.skipped, "skipped"),
        (counts.refused, "refused"),
        (counts.hand_kept_failures, "with failing hand-written checks"),
    ];
    let mut parts: Vec<String> =
        parts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
    parts.extend(summary.is_empty().then(|| "no generated tests".into()));
    parts.extend(
        (counts.unverified_run_lines > 0)
            .then(|| format!("{} not verified", counted(counts.unverified_run_lines, "RUN line"))),
    );
    parts.extend((!summary.verifies).then(|| "nothing verified (--no-verify)".into()));
    parts.extend((status == Status::Interrupted).then(|| "interrupted".into()));
    let tools = toolchain.map_or(String::new(), |toolchain| format!(", {}", toolchain.description()));
    text + &format!("{} {DIM}({:.2} s{tools}){DIM:#}", parts.join(", "), summary.start.elapsed().as_secs_f64())
}

fn fixing_command(summary: &Summary) -> String {
    let is_misread = |path: &Path| path.to_string_lossy().starts_with(['-', '@']);
    let word = |path: &std::path::PathBuf| {
        quoted(if is_misread(path) { Path::new(".").join(path) } else { path.clone() }.as_os_str())
    };
    let paths = summary.stale_paths.iter().map(word).collect::<Vec<_>>().join(" ");
    match summary.command {
        command if summary.is_for_hook => format!("{command} {paths} && git add {paths}"),
        command if summary.stale_paths.len() < summary.counts.stale => {
            format!("{command}, with the same paths and options")
        }
        command => format!("{command} {paths}"),
    }
}
