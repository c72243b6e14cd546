//! Annotations for GitHub Actions.

use super::record::{Report, State};
use super::text::{HAND_WRITTEN_FAILURE, described};
use crate::engine::Severity;
use crate::error::ToolFailure;

/// A line break in text from a test would otherwise start a workflow command of the test's choosing.
fn escaped(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
        .replace("##[", "## [")
        .replace(|c: char| c.is_control() && c != '\t', "\u{fffd}")
}

pub fn report(report: &Report, fixing_command: &str) -> String {
    let path = super::location::from_top(&report.path);
    let fix = format!("{fixing_command} {}", crate::text::quoted(path.as_os_str()));
    let path = path.to_string_lossy();
    let file = escaped(&path).replace(':', "%3A").replace(',', "%2C");
    let annotation = |level: &str, line: Option<usize>, paragraphs: Vec<String>| {
        format!("::{level} file={file},line={},title=utc::{}\n", line.unwrap_or(1), escaped(&paragraphs.join("\n")))
    };
    let details = |failure: &ToolFailure| [failure.command.clone(), failure.stderr.clone()];
    let with_changes = |heading: String| {
        [heading].into_iter().chain(report.review.by_function().iter().take(10).map(described)).collect()
    };
    let mut text = match &report.state {
        State::Refused(error) => {
            let paragraphs = [error.to_string()]
                .into_iter()
                .chain(error.failure().into_iter().flat_map(details))
                .chain(error.help());
            annotation("error", error.line(), paragraphs.collect())
        }
        State::Stale => {
            annotation("error", report.first_change, with_changes(format!("This test is stale. Run `{fix}`.")))
        }
        State::Updated => annotation("notice", report.first_change, with_changes("This test was updated.".into())),
        State::Skipped(reason) => annotation("notice", None, vec![format!("Skipped: {reason}")]),
        State::UpToDate => String::new(),
    };
    if let Some((line, failure)) = &report.hand_written_failure {
        text += &annotation(
            "error",
            Some(*line),
            [HAND_WRITTEN_FAILURE.to_owned()].into_iter().chain(details(failure)).collect(),
        );
    }
    let warnings = report.notes.iter().filter(|note| note.severity() == Severity::Warning);
    text.extend(warnings.map(|note| annotation("warning", note.line(), vec![note.to_string()])));
    text
}
