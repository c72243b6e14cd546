//! One JSON document, written a test at a time. `docs/reports.md` gives its schema.

use serde_json::{Value, json};

use super::record::{Report, State};
use super::summary::{Status, Summary};
use super::text::HAND_WRITTEN_FAILURE;
use crate::engine::Severity;
use crate::error::{Error, ToolFailure};
use crate::run::Toolchain;

pub const OPENING: &str = r#"{"schema":1,"tests":["#;

pub fn report(report: &Report, is_first: bool) -> String {
    let (status, reason) = match &report.state {
        State::UpToDate => ("up-to-date", None),
        State::Updated => ("updated", None),
        State::Stale => ("stale", None),
        State::Skipped(reason) => ("skipped", Some(reason)),
        State::Refused(_) => ("refused", None),
    };
    let error = match (&report.state, &report.hand_written_failure) {
        (State::Refused(error), _) => problem(report, &error.to_string(), error.help(), error.failure()),
        (_, Some((_, failure))) => problem(report, HAND_WRITTEN_FAILURE, None, Some(failure)),
        _ => Value::Null,
    };
    let notes = report.notes.iter().map(|note| {
        let level = if note.severity() == Severity::Warning { "warning" } else { "info" };
        json!({"level": level, "line": note.line(), "message": note.to_string()})
    });
    let functions = report.review.by_function().into_iter().map(|function| {
        json!({"name": function.name, "change": function.change, "before": function.instructions[0], "after": function.instructions[1]})
    });
    let value = json!({
        "path": report.path.to_string_lossy(),
        "status": status,
        "reason": reason,
        "error": error,
        "notes": notes.collect::<Value>(),
        "functions": functions.collect::<Value>(),
        "edits": report.edits,
        "patch": report.patch.as_deref().map(String::from_utf8_lossy),
    });
    format!("{}\n{value}", if is_first { "" } else { "," })
}

fn problem(report: &Report, message: &str, help: Option<String>, failure: Option<&ToolFailure>) -> Value {
    let (command, output) = failure.map(|failure| (&failure.command, &failure.stderr)).unzip();
    let nearest = match &report.state {
        State::Refused(Error::Unmendable(refusal)) => refusal.excerpts(),
        _ => Vec::new(),
    };
    let nearest: Value = nearest.into_iter().map(|(source, text)| json!({"source": source, "text": text})).collect();
    json!({"line": report.line_at_fault(), "message": message, "help": help, "command": command, "output": output, "nearest": nearest})
}

pub fn closing(summary: &Summary, toolchain: Option<&Toolchain>, status: Status) -> String {
    let rest = json!({
        "summary": summary.counts,
        "verified": summary.verifies,
        "toolchain": toolchain.map(Toolchain::description),
        "exit_status": status as u8,
    });
    format!("\n],{}\n", &rest.to_string()[1..])
}
