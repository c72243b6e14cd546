//! Units of output, and the old checks, into lines of new checks. No I/O, and no idea of where the lines go.

mod accidents;
mod back_references;
mod block;
mod cover;
mod functions;
mod globals;
mod instructions;
mod keywords;
mod matching;
mod prefixes;
mod report;
mod sharing;
mod stable;
mod values;
mod variables;

pub use accidents::Accidents;
pub use back_references::loosen_back_references;
pub use block::OldBodies;
pub use functions::{FunctionChecks, Style};
pub use globals::Section;
pub use instructions::InstructionChecks;
pub use keywords::{defuse_keywords, ends_in_lit_keyword};
pub use report::{report_checks, trace_checks};
pub use sharing::CheckedOutput;

/// Departures from upstream's way of writing checks. Each is made only where upstream's would fail or lose something.
#[derive(Clone, Copy, Debug, Default)]
pub struct Care {
    /// Strings are left alone, and nothing in a body is dropped.
    pub is_verbatim: bool,
    /// Each RUN line gets one block for a function, under a prefix that is right for all who share it.
    pub one_block_per_run: bool,
    pub distinct_variables: bool,
    /// No block relies on a variable from another.
    pub redefines_variables: bool,
    pub strict_labels: bool,
    /// A variable matches a name, and not any text.
    pub tight_patterns: bool,
    pub literal_names: bool,
    /// No check can match in the comment at the end of the line before.
    pub whole_lines: bool,
}

/// Something in the outputs that some RUN lines are left without checks for.
#[derive(Clone, Debug)]
pub struct Gap {
    /// Such as "`f`".
    pub subject: String,
    /// Indices of runs.
    pub uncovered: Vec<usize>,
    /// What each run prints for the subject; runs that can share checks have equal texts.
    pub texts: Vec<Option<String>>,
    /// The old test checked it, or a new one must.
    pub is_loss: bool,
}
