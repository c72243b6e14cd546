//! What tools that succeed have written to stderr.

use rustc_hash::FxHashSet;

use super::note::Note;
use super::tester::Execution;
use crate::lit::Expect;

const MAX_LINES: usize = 8;

/// A tool that is meant to fail says why on stderr, which is no news.
pub fn tool_warnings(execution: &Execution) -> Vec<Note> {
    let mut seen = FxHashSet::default();
    let lines = execution.plan.lines.iter().zip(&execution.stderr).filter(|(line, stderr)| {
        !stderr.is_empty() && line.commands().all(|command| command.expect == Expect::Success) && seen.insert(*stderr)
    });
    lines.map(|(line, stderr)| Note::ToolWarning { line: line.source.number(), text: abridged(stderr) }).collect()
}

/// The first distinct messages, each with the source that it quotes and its carets.
fn abridged(stderr: &str) -> Vec<String> {
    let lines: Vec<&str> = stderr.lines().collect();
    let is_carets = |line: &str| line.contains('^') && line.chars().all(|it| " \t^~".contains(it));
    let continues =
        |at: usize| lines[at].starts_with([' ', '\t']) || lines[at..].iter().take(2).any(|line| is_carets(line));
    let (indices, mut seen, mut shown) = (Vec::from_iter(0..lines.len()), FxHashSet::default(), Vec::new());
    let messages = indices.chunk_by(|_, &next| continues(next)).map(|it| &lines[it[0]..][..it.len()]);
    for message in messages.filter(|message| seen.insert(*message)) {
        if shown.len() + message.len() > MAX_LINES {
            shown.extend(message.iter().take(if shown.is_empty() { MAX_LINES } else { 0 }));
            shown.push("…");
            break;
        }
        shown.extend(message);
    }
    shown.into_iter().map(str::to_owned).collect()
}
