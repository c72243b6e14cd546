//! What is worth saying about a test that was not refused.

use std::fmt;

use crate::generate::Repair;
use crate::text::counted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// Something that the update did.
    Info,
    /// Something that is so of the test, changed or not.
    Warning,
}

/// Lines are numbered from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    Repaired(Repair),
    HidCheckoutTraces,
    RecordedRegex(String),
    DefusedKeywords,
    FollowedRenamedFunctions,
    ResolvedMergeConflict,
    AddedPrefixes(Vec<String>),
    UnsharedPrefixes(Vec<String>),
    ReplacedHandWritten(Vec<usize>),
    KeptHandWritten(Vec<usize>),
    Dropped { line: usize, check: String },
    RemovedDeadChecks { prefixes: Vec<String>, lines: usize },
    RemovedPrefixes(Vec<String>),
    MergedPrefixes,
    Gap { subjects: Vec<String>, line: usize },
    PassedOver(Vec<String>),
    OnlyLastLine(Vec<String>),
    CutShort(Vec<String>),
    ToolWarning { line: usize, text: Vec<String> },
    OnlySomeFunctions(&'static str),
    HeaderLacksFolder,
    ChecksNothing,
    OnlyVerified { line: usize },
    NotVerified { line: usize, reason: String },
    ExpectedToFail { fails: bool },
    NoEffect { option: String, reason: String },
    OtherFunctionsFail { line: usize },
    Surroundings(String),
    BrokeHardLinks(u64),
    OutdatedExclusion { line: usize, word: String },
    NotMended { line: Option<usize>, reason: String },
}

impl Note {
    pub fn severity(&self) -> Severity {
        match self {
            Self::Gap { .. }
            | Self::Dropped { .. }
            | Self::PassedOver(_)
            | Self::OnlyLastLine(_)
            | Self::CutShort(_)
            | Self::ToolWarning { .. }
            | Self::OnlySomeFunctions(_)
            | Self::HeaderLacksFolder
            | Self::ChecksNothing
            | Self::Surroundings(_)
            | Self::BrokeHardLinks(_)
            | Self::OnlyVerified { .. }
            | Self::NotVerified { .. }
            | Self::NoEffect { .. }
            | Self::OtherFunctionsFail { .. }
            | Self::OutdatedExclusion { .. }
            | Self::NotMended { .. }
            | Self::ExpectedToFail { .. } => Severity::Warning,
            _ => Severity::Info,
        }
    }

    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Gap { line, .. }
            | Self::OnlyVerified { line }
            | Self::OtherFunctionsFail { line }
            | Self::Dropped { line, .. }
            | Self::ToolWarning { line, .. }
            | Self::NotVerified { line, .. } => Some(*line),
            Self::OutdatedExclusion { line, .. } => Some(*line),
            Self::NotMended { line, .. } => *line,
            _ => None,
        }
    }
}

fn listed(items: &[String]) -> String {
    const SHOWN: usize = 5;
    match items.split_at_checked(SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => items.join(", "),
    }
}

/// As in `3 hand-written checks (lines 2-3, 7)`.
fn hand_written(lines: &[usize]) -> String {
    let ranges = lines.chunk_by(|above, below| above + 1 == *below).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let noun = if lines.len() == 1 { "line" } else { "lines" };
    format!("{} ({noun} {})", counted(lines.len(), "hand-written check"), listed(&ranges.collect::<Vec<_>>()))
}

impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Repaired(repair) => write!(out, "repaired: {}", repair.description()),
            Self::HidCheckoutTraces => {
                write!(out, "repaired: wildcards stand for paths and ids of this checkout, or for the time")
            }
            Self::RecordedRegex(regex) => {
                write!(out, "repaired: added --replace-value-regex \"{regex}\", for an id of this checkout")
            }
            Self::DefusedKeywords => {
                write!(out, "repaired: reworded checks that lit or FileCheck would take for directives")
            }
            Self::FollowedRenamedFunctions => {
                write!(out, "repaired: added --include-generated-funcs, as the tool renames functions")
            }
            Self::ResolvedMergeConflict => write!(out, "resolved a merge conflict in generated checks"),
            Self::AddedPrefixes(prefixes) => write!(out, "added to the RUN lines: {}", prefixes.join(", ")),
            Self::UnsharedPrefixes(prefixes) => {
                write!(out, "took off the RUN lines whose checks cannot serve the others: {}", prefixes.join(", "))
            }
            Self::ReplacedHandWritten(lines) => write!(out, "replaced {}", hand_written(lines)),
            Self::KeptHandWritten(lines) => write!(out, "kept {}", hand_written(lines)),
            Self::Dropped { check, .. } => write!(out, "dropped `{check}`, which no new check stands for"),
            Self::RemovedDeadChecks { prefixes, lines } => {
                write!(out, "{} of prefixes that no RUN line uses: {}", counted(*lines, "dead check"), listed(prefixes))
            }
            Self::RemovedPrefixes(prefixes) => write!(out, "prefixes with no checks: {}", listed(prefixes)),
            Self::MergedPrefixes => write!(out, "RUN lines with identical checks share a prefix"),
            Self::Gap { subjects, .. } => {
                write!(
                    out,
                    "RUN lines that share a prefix disagree on {}, left unchecked; --split-prefixes mends that",
                    listed(subjects)
                )
            }
            Self::PassedOver(names) => {
                write!(
                    out,
                    "no checks for {}, which upstream's scripts pass over; write a -LABEL check to get them",
                    listed(names)
                )
            }
            Self::ToolWarning { text, .. } => {
                write!(out, "the RUN line succeeds, and says:\n    {}", text.join("\n    "))
            }
            Self::OnlyLastLine(names) => write!(
                out,
                "as with upstream's scripts, only the last line of {} is checked; a name that does not start with `stress` gets full checks",
                listed(names)
            ),
            Self::CutShort(names) => write!(
                out,
                "as with upstream's scripts, the checks of {} stop at a directive that more code follows; --check-data used gets full checks",
                listed(names)
            ),
            Self::OnlySomeFunctions(option) => {
                write!(
                    out,
                    "other functions will not refresh until --unset={option} takes it out of the header; --only records nothing"
                )
            }
            Self::OnlyVerified { .. } => {
                write!(out, "upstream's scripts skip this RUN line, so it is regenerated only when it fails")
            }
            Self::HeaderLacksFolder => write!(
                out,
                "upstream's scripts skip a header without `utils/`, so the test is regenerated only when it fails, or with --force-update"
            ),
            Self::Surroundings(warning) => out.write_str(warning),
            Self::BrokeHardLinks(count) => write!(
                out,
                "the file is a new one, so the old text stays under its {}",
                counted(*count as usize, "other hard link")
            ),
            Self::ChecksNothing => {
                write!(out, "the generated checks match any output, as none of it has a place in the test")
            }
            Self::NotVerified { reason, .. } => write!(out, "this RUN line is not verified: {reason}"),
            Self::NoEffect { option, reason } => write!(out, "`{option}` has no effect: {reason}"),
            Self::OtherFunctionsFail { .. } => write!(out, "the checks of other functions fail; update without --only"),
            Self::OutdatedExclusion { word, .. } => {
                write!(out, "this -NOT has `{word}`, which the edits replace elsewhere, so it may guard nothing now")
            }
            Self::NotMended { reason, .. } => write!(out, "not mended: {reason}"),
            Self::ExpectedToFail { fails: true } => write!(out, "XFAIL applies, and FileCheck rejects the checks"),
            Self::ExpectedToFail { fails: false } => write!(out, "XFAIL applies, but FileCheck accepts the checks"),
        }
    }
}
