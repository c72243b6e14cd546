//! Which RUN lines upstream's scripts take up. They cut a line at each `|` and look at how the pieces start.

use crate::kind::Kind;
use crate::lit::Plan;
use crate::options::Options;
use crate::release::Release;

pub fn takes_up(plan: &Plan, run: usize, kind: Kind, options: &Options, release: Release) -> bool {
    let line = &plan.lines[plan.runs[run].line];
    let is_last_of_line = plan.runs.get(run + 1).is_none_or(|next| next.line != plan.runs[run].line);
    let written = line.source.text.as_str();
    let text = if release.expands_defines() && release.unwraps_if_everywhere() {
        line.resolved.trim()
    } else if kind == Kind::Opt && written.contains("%if") {
        written.split_once("%{").and_then(|(_, rest)| rest.split_once("%}")).map_or(written, |(branch, _)| branch)
    } else {
        written
    };
    let pieces: Vec<&str> = text.split('|').map(str::trim).collect();
    let [first, .., last] = pieces[..] else { return false };
    // Most of the scripts take only a space for the end of the tool's name.
    let ends_name = |c: char| c == ' ' || (c == '\t' && matches!(kind, Kind::Cc | Kind::Mc));
    let first_word = |piece: &str| piece.split(ends_name).next().unwrap_or_default().to_owned();
    let is_tool = |word: String| {
        Some(word.as_str()) == options.tool.as_deref()
            || (word == kind.tool() && (kind != Kind::Opt || options.tool.is_none()))
    };
    let is_its_tool = match kind {
        Kind::Cc => matches!(first_word(first).as_str(), "%clang" | "%clang_cc1" | "%clangxx"),
        Kind::Opt | Kind::Llc => is_tool(first_word(pieces[pieces.len() - 2])),
        Kind::Analyze if release.analysis_takes_pipes() => is_tool(first_word(pieces[pieces.len() - 2])),
        Kind::Analyze | Kind::Mir | Kind::Givaluetracking | Kind::Mca => {
            pieces.len() == 2 && is_tool(first_word(first))
        }
        Kind::Mc => is_tool(first_word(first.strip_prefix("not ").unwrap_or(first))),
        Kind::Llubi => run == 0 && is_tool(first_word(first.strip_prefix("not ").unwrap_or(first))),
    };
    line.source.starts_comment && is_last_of_line && is_its_tool && last.starts_with("FileCheck ")
}
