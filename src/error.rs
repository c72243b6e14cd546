//! Why a test was refused. These are data: `report` adds the file, colour and snippets.

use std::path::PathBuf;
use std::sync::Arc;

use crate::mending::Refusal;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Options with which FileCheck asks for more than generated checks say.
const STRICT_OPTIONS: [&str; 3] = ["-match-full-lines", "-strict-whitespace", "-implicit-check-not"];

/// Lines are numbered from 1.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: Arc<std::io::Error> },
    #[error("{what} is over the limit of {limit}")]
    Limit { what: String, limit: &'static str },
    #[error("{}: {message}", path.display())]
    Config { path: PathBuf, message: String },
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Toolchain(String),
    #[error("FileCheck is not in the toolchain, on PATH or in a versioned LLVM install")]
    NoFileCheck,
    #[error("{message}")]
    Malformed { line: usize, message: String },
    #[error("the regex `{pattern}` {problem}")]
    Regex { pattern: String, problem: String },
    #[error("the header names `{script}`, which utc does not replace")]
    UnknownScript { line: usize, script: String },
    #[error("the test has no RUN line")]
    NoRunLine,
    #[error("no RUN line has FileCheck read the checks in this test")]
    NothingToGenerate,
    #[error("unknown substitution `{name}`")]
    UnknownSubstitution { line: usize, name: String },
    #[error("what the RUN line runs hangs on `%if {condition}`, which utc cannot know")]
    UnknownCondition { line: usize, condition: String },
    #[error("cannot find `{tool}` {searched}")]
    MissingTool { line: usize, tool: String, searched: String },
    #[error("the RUN line {}", failure.ending)]
    Tool { line: usize, failure: ToolFailure, assumed: Vec<String> },
    #[error("the RUN line gives FileCheck no output, so there is nothing to check")]
    NoOutput { line: usize },
    #[error("the RUN line gives FileCheck bitcode, not text")]
    Bitcode { line: usize },
    #[error("utc finds nothing to check in the RUN line's output, so its checks would be replaced by nothing")]
    UnexpectedOutput { line: usize },
    #[error("llvm-mc reads some lines of the test as one block, so utc cannot tell what it prints for each")]
    Unattributable { line: usize },
    #[error("this RUN line shares the prefix {prefix} with others, and the checks generated for those cannot serve it")]
    SharedWithHandWritten { line: usize, prefix: String, generated_runs: Vec<usize> },
    #[error("{}", .0.iter().take(3).map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
    Conflicts(Vec<Conflict>),
    #[error("FileCheck rejects the generated checks, and no repair helps")]
    Rejected { line: usize, failure: ToolFailure },
    #[error("the RUN line's output varies from run to run, so the new checks would pass only by chance")]
    Varies { line: usize, failure: ToolFailure },
    #[error("no function called `{0}` gets checks")]
    NoSuchFunction(String),
    #[error("the test does not pass with only that function updated")]
    NotAlone { line: usize, failure: ToolFailure },
    #[error("{0}")]
    Unmendable(Box<Refusal>),
    #[error("{}", if *has_tried { "FileCheck rejects the mended checks" } else { "FileCheck fails, and not in a way that an edit to the test's checks would mend" })]
    NotMended { line: usize, failure: ToolFailure, has_tried: bool },
    #[error(
        "this RUN line's tool succeeds, but would fail once the checks are mended: it counts lines, or reads comments"
    )]
    BrokenByEdits { line: usize, failure: ToolFailure },
    #[error("the RUN line's output varies from run to run in more than its numbers\n  once: {}\n  then: {}", lines[0], lines[1])]
    OutputVaries { line: usize, lines: [String; 2] },
    #[error("the RUN line prints {count} lines in no format that utc knows, and it checks at most {limit} of those")]
    TooMuchText { line: usize, count: usize, limit: usize },
    #[error("the merge conflict holds more than generated checks")]
    MergeConflict { line: usize },
    #[error("the checks keep changing from one update to the next")]
    Unsettled,
    #[error("the update would change this line, which is not a generated check")]
    WouldLoseText { line: usize },
    #[error("no new check stands for this hand-written one, and it cannot be kept among them")]
    WouldLoseCheck { line: usize },
    #[error("the output now has what this -NOT forbids, and the new checks would expect it")]
    WouldBypassNot { line: usize },
    #[error("{}", if *failed_before { "hand-written checks of this RUN line fail already" } else { "this RUN line passes, but would fail: checks that nothing replaces do not fit among the new ones" })]
    WouldFail { line: usize, failure: ToolFailure, failed_before: bool },
    #[error(
        "this RUN line would have no check that can fail ({prefixes}), as utc finds nothing to generate in its output"
    )]
    NoChecks { line: usize, prefixes: String },
    #[error(
        "the new checks would fail in another checkout: this RUN line's output depends on where the test is, or varies"
    )]
    DependsOnPath { line: usize, failure: ToolFailure },
    #[error("this RUN line passes, but would fail with the new checks in the test: it counts lines, or reads comments")]
    Displaces { line: usize, failure: ToolFailure },
    #[error("this RUN line expects `{tool}` to {ending}, and utc generates no checks for what it then prints")]
    ExpectsFailure { line: usize, tool: String, ending: &'static str },
    #[error("utc cannot generate checks for what `{tool}` prints here")]
    UnknownOutput { line: usize, tool: String, looks_like: Option<&'static str> },
    #[error("the file was edited while utc was working on it")]
    EditedMeanwhile,
    #[error("'gen' failed")]
    Generator { failure: ToolFailure },
    #[error("interrupted")]
    Interrupted,
    #[error("internal error: {0}")]
    Panic(String),
}

/// A command that did not succeed.
#[derive(Clone, Debug)]
pub struct ToolFailure {
    /// As it can be pasted into a shell.
    pub command: String,
    pub ending: Ending,
    pub stderr: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Ending {
    #[error("failed with exit status {0}")]
    Status(i32),
    #[error("crashed with signal {0}")]
    Signal(i32),
    #[error("was expected to fail, but did not")]
    UnexpectedSuccess,
    #[error("was stopped after {0} s")]
    TimedOut(u64),
}

/// RUN lines that share a prefix, but whose outputs differ.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "the RUN lines at lines {} and {} share the prefix {prefix} but disagree on {subject}\n  line {0}: {}\n  line {1}: {}",
    sides[0].0, sides[1].0, sides[0].1, sides[1].1
)]
pub struct Conflict {
    pub subject: String,
    pub prefix: String,
    /// Without checks for the subjects in conflict, a RUN line would have none.
    pub leaves_nothing: bool,
    /// Two of the RUN lines, each with its first line of output that differs.
    pub sides: [(usize, String); 2],
}

impl Error {
    pub fn io(action: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { action, path: path.into(), source: source.into() }
    }

    /// The test has no RUN line whose checks can be generated, so a walk passes over it.
    pub fn is_nothing_to_generate(&self) -> bool {
        matches!(self, Self::NothingToGenerate | Self::UnknownOutput { .. } | Self::ExpectsFailure { .. })
    }

    /// The line of the test that is at fault.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Malformed { line, .. }
            | Self::UnknownScript { line, .. }
            | Self::UnknownSubstitution { line, .. }
            | Self::UnknownCondition { line, .. }
            | Self::MissingTool { line, .. }
            | Self::Tool { line, .. }
            | Self::NoOutput { line }
            | Self::Bitcode { line }
            | Self::UnexpectedOutput { line }
            | Self::Unattributable { line }
            | Self::SharedWithHandWritten { line, .. }
            | Self::Rejected { line, .. }
            | Self::NotAlone { line, .. }
            | Self::Varies { line, .. }
            | Self::NotMended { line, .. }
            | Self::BrokenByEdits { line, .. }
            | Self::OutputVaries { line, .. }
            | Self::TooMuchText { line, .. }
            | Self::WouldLoseCheck { line }
            | Self::WouldBypassNot { line }
            | Self::WouldFail { line, .. }
            | Self::NoChecks { line, .. }
            | Self::DependsOnPath { line, .. }
            | Self::Displaces { line, .. }
            | Self::ExpectsFailure { line, .. }
            | Self::UnknownOutput { line, .. }
            | Self::MergeConflict { line }
            | Self::WouldLoseText { line } => Some(*line),
            Self::Unmendable(refusal) => Some(refusal.line),
            Self::Conflicts(conflicts) => conflicts.first().map(|conflict| conflict.sides[1].0),
            _ => None,
        }
    }

    pub fn failure(&self) -> Option<&ToolFailure> {
        match self {
            Self::Tool { failure, .. }
            | Self::Rejected { failure, .. }
            | Self::NotAlone { failure, .. }
            | Self::Varies { failure, .. }
            | Self::NotMended { failure, .. }
            | Self::BrokenByEdits { failure, .. }
            | Self::WouldFail { failure, .. }
            | Self::DependsOnPath { failure, .. }
            | Self::Displaces { failure, .. }
            | Self::Generator { failure } => Some(failure),
            _ => None,
        }
    }

    /// The way out.
    pub fn help(&self) -> Option<String> {
        Some(match self {
            Self::NoFileCheck => {
                "install it (Debian: `apt install llvm-22-tools`; in an LLVM build: `ninja FileCheck`), \
                 or pass --no-verify"
                    .into()
            }
            Self::NoRunLine => "add one, such as `; RUN: opt -S -passes=instcombine < %s | FileCheck %s`".into(),
            Self::NothingToGenerate => "end a RUN line in `| FileCheck %s`".into(),
            Self::UnknownOutput { tool, looks_like: Some(kind), .. } => {
                format!("pass `--kind {kind} --tool {tool}`, or list the tool under [tools] in utc.toml")
            }
            Self::UnknownOutput { .. } | Self::ExpectsFailure { .. } => {
                "keep its checks by hand, as `utc mend` repairs them when they fail; or check every line with --kind text".into()
            }
            Self::DependsOnPath { .. } => {
                "give the tool the test as `< %s`, or hide the lines that differ with --filter-out".into()
            }
            Self::Displaces { .. } => {
                "pass --include-generated-funcs, which puts all checks below the code, or leave the test as it is"
                    .into()
            }
            Self::UnknownSubstitution { name, .. } => {
                format!("define it under [substitutions] in utc.toml, as in `\"{name}\" = \"…\"`, or pass --build-dir")
            }
            Self::UnknownCondition { .. } => "set it under [features] in utc.toml, or pass --build-dir".into(),
            Self::MissingTool { .. } => "build or install it, or name another toolchain with --llvm-bin".into(),
            Self::Tool { failure: ToolFailure { ending: Ending::TimedOut(_), .. }, .. } => {
                "if it only needs longer, raise --timeout".into()
            }
            Self::Tool { assumed, .. } if !assumed.is_empty() => format!(
                "the test asks for `{}`, which utc cannot detect and took as met; [features] in utc.toml can say otherwise",
                assumed.join("`, `")
            ),
            Self::NoOutput { .. } => "look for a missing `-o -` or `2>&1`, or a stray `-disable-output`".into(),
            Self::Unattributable { .. } => "pass --kind asm to check the output as a whole".into(),
            Self::SharedWithHandWritten { prefix, .. } => {
                format!("pass --split-prefixes, which takes {prefix} off the others, or do that by hand")
            }
            Self::Bitcode { .. } => "add -S to the RUN line".into(),
            Self::Conflicts(conflicts) => format!(
                "{}pass --split-prefixes to give each side a prefix of its own{}",
                if conflicts.len() > 3 { format!("{} more differ; ", conflicts.len() - 3) } else { String::new() },
                if conflicts[0].leaves_nothing { "" } else { ", or --allow-gaps to leave it unchecked" }
            ),
            Self::Rejected { failure, .. } if STRICT_OPTIONS.iter().any(|it| failure.command.contains(it)) => {
                let used: Vec<&str> = STRICT_OPTIONS.into_iter().filter(|it| failure.command.contains(it)).collect();
                format!("generated checks may not satisfy -{}; try the RUN line without", used.join(" and -"))
            }
            Self::Rejected { .. } | Self::Varies { .. } => {
                "hide output that varies with --filter-out or --replace-value-regex, or keep these checks by hand \
                 after `UTC_ARGS: --disable`"
                    .into()
            }
            Self::NotAlone { .. } => "update without --only".into(),
            Self::Unmendable(refusal) => refusal.help().into(),
            Self::BrokenByEdits { .. } => {
                "move the checks out from between a line and what counts up to it, as `@+3` does, or edit them by hand".into()
            }
            Self::NotMended { has_tried: true, .. } => {
                "if the output varies from run to run, give that part a wildcard".into()
            }
            Self::WouldFail { failed_before: true, .. } => "run `utc mend` on the test first".into(),
            Self::WouldLoseCheck { .. } | Self::WouldFail { .. } => {
                "leave the test as it is, or pass --allow-drops to let such checks go".into()
            }
            Self::WouldBypassNot { .. } => "if that is meant, remove the -NOT or pass --allow-drops".into(),
            Self::NoChecks { .. } => "write a check for it by hand, and update again".into(),
            Self::MergeConflict { .. } => "resolve it by hand, then update again".into(),
            Self::TooMuchText { .. } => "choose the lines that matter with --filter or --filter-out".into(),
            Self::Unsettled | Self::OutputVaries { .. } => {
                "hide output that varies with --filter-out or --replace-value-regex".into()
            }
            Self::EditedMeanwhile => "nothing was written; update it again".into(),
            Self::Panic(_) | Self::WouldLoseText { .. } => {
                "this is a bug in utc; please report it with the test".into()
            }
            _ => return None,
        })
    }
}
