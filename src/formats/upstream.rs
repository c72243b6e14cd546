//! The habits of each of upstream's scripts. They matter only because the two tools must not cause each other a diff.

use crate::lit::Plan;
use crate::options::Options;
use crate::release::Release;

/// The scripts cut a RUN line at each `|`, and look at how one of the pieces starts.
#[derive(Clone, Copy)]
pub enum ToolPiece {
    /// It must be one of these words.
    FirstAmong(&'static [&'static str]),
    /// It may have a `not` before it.
    First,
    FirstOfTwo,
    BeforeFileCheck,
}

pub struct Script {
    /// Its file name. Empty for a kind of test that no script writes.
    pub name: &'static str,
    pub tool_piece: fn(Release) -> ToolPiece,
    /// Most take only a space for the end of the tool's name.
    pub splits_at_tabs: bool,
    /// It looks into `%if` in every release.
    pub unwraps_if: bool,
    /// `--tool` takes the usual tool's place, where in the other scripts it adds one.
    pub has_default_tool: bool,
    pub takes_only_first_run: bool,
    pub takes_common_options: bool,
    /// It lists unused prefixes at the end of the test.
    pub has_trailer: bool,
    /// It drops every old header, and not only one that equals the new one.
    pub replaces_headers: fn(Release) -> bool,
    /// It writes a header only along with checks.
    pub header_needs_checks: bool,
}

impl Script {
    pub const USUAL: Self = Self {
        name: "",
        tool_piece: |_| ToolPiece::FirstOfTwo,
        splits_at_tabs: false,
        unwraps_if: false,
        has_default_tool: false,
        takes_only_first_run: false,
        takes_common_options: true,
        has_trailer: true,
        replaces_headers: |_| true,
        header_needs_checks: false,
    };

    /// Whether the script, whose usual tool is `tool`, would generate checks for the run.
    pub fn takes_up(&self, plan: &Plan, run: usize, tool: &str, options: &Options, release: Release) -> bool {
        let line = &plan.lines[plan.runs[run].line];
        let is_last_of_line = plan.runs.get(run + 1).is_none_or(|next| next.line != plan.runs[run].line);
        let written = line.source.text.as_str();
        let text = if release.expands_defines() && release.unwraps_if_everywhere() {
            line.resolved.trim()
        } else if self.unwraps_if && written.contains("%if") {
            written.split_once("%{").and_then(|(_, rest)| rest.split_once("%}")).map_or(written, |(branch, _)| branch)
        } else {
            written
        };
        let pieces: Vec<&str> = text.split('|').map(str::trim).collect();
        let [first, .., last] = pieces[..] else { return false };
        let ends_name = |c: char| c == ' ' || (c == '\t' && self.splits_at_tabs);
        let starts_with = |piece: &str, word: &str| piece.split(ends_name).next() == Some(word);
        let usual = Some(tool).filter(|_| !(self.has_default_tool && options.tool.is_some()));
        let has_tool = |piece| options.tool.as_deref().into_iter().chain(usual).any(|tool| starts_with(piece, tool));
        let is_its_tool = match (self.tool_piece)(release) {
            ToolPiece::FirstAmong(words) => words.iter().any(|word| starts_with(first, word)),
            ToolPiece::First => has_tool(first.strip_prefix("not ").unwrap_or(first)),
            ToolPiece::FirstOfTwo => pieces.len() == 2 && has_tool(first),
            ToolPiece::BeforeFileCheck => has_tool(pieces[pieces.len() - 2]),
        };
        let is_seen = line.source.starts_comment && is_last_of_line && (run == 0 || !self.takes_only_first_run);
        is_seen && is_its_tool && last.starts_with("FileCheck ")
    }
}
