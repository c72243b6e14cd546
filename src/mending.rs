//! What `utc mend` did to a test, or why it would not.

use std::fmt;

use rustc_hash::FxHashSet;

/// Runs of tokens that have certainly changed somewhere, before and after.
pub type Evidence = FxHashSet<(String, String)>;

/// Whether the change may hold for other tests too, as that of a number does not.
pub fn is_general(change: &(String, String)) -> bool {
    [&change.0, &change.1].iter().any(|side| side.split(|c: char| !c.is_alphabetic()).any(|word| word.len() > 2))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EditKind {
    Removed,
    Changed,
    Added,
    Moved,
    /// Only an `@LINE` offset, so that it points at the same line as before.
    Renumbered,
}

/// Of one line.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Edit {
    pub kind: EditKind,
    /// In the new text; for a removed line, in the old.
    pub line: usize,
    pub before: String,
    pub after: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    #[error("this -NOT matches, which may be the regression that it guards against")]
    Excluded,
    #[error("the edit to this check would hide text from --implicit-check-not")]
    ExcludedEverywhere,
    #[error("the line that this check matched is gone")]
    Gone,
    #[error("the line that this check matched is gone, or has changed too much to be sure of")]
    ChangedOrGone,
    #[error("this check now matches only out of order, in a place that it cannot move to")]
    Elsewhere,
    #[error("none of the RUN line's checks has a line in the output")]
    NothingLeft,
    #[error("`{0}` is checked, but has vanished from the output")]
    Vanished(String),
    #[error("the output no longer has the start of what this check names")]
    LabelGone,
    #[error("the output has this label before an earlier one")]
    LabelOutOfOrder,
    #[error("two readings of the output fit this check equally well")]
    TwoReadings,
    #[error("this check fails, and it is generated")]
    Generated,
    #[error("this check is shared with the RUN line at line {other_run}, and the two now disagree")]
    Disagreement { other_run: usize, other_line: Option<String> },
    #[error("this check is shared with the RUN line at line {other_run}, which cannot be run here")]
    SharedWithUnverified { other_run: usize },
    #[error("the line that fits this check is in another function")]
    OtherFunction,
    #[error("the output has a value that this check's regex was written to rule out")]
    RuledOut,
    #[error("this check would have to go or move, and cannot be parted from the text around it")]
    Inseparable,
    #[error("no edit was found that lets this check pass")]
    NoEdit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub reason: Reason,
    /// The numbers of the RUN line and of the check's line.
    pub run: usize,
    pub line: usize,
    /// The nearest lines of that run's output, with their numbers.
    pub output: Vec<(usize, String)>,
}

impl Refusal {
    /// Whether what other tests show may settle it.
    pub fn wants_evidence(&self) -> bool {
        matches!(self.reason, Reason::Gone | Reason::ChangedOrGone | Reason::NothingLeft | Reason::TwoReadings)
    }

    pub fn help(&self) -> &'static str {
        match self.reason {
            Reason::Excluded | Reason::ExcludedEverywhere | Reason::OtherFunction | Reason::RuledOut => {
                "fix the compiler, or if it is right, edit the test by hand"
            }
            Reason::Gone => "if it is meant to be gone, --allow-drops removes the check",
            Reason::Vanished(_) | Reason::LabelGone => "if that is meant, remove or rewrite its checks by hand",
            Reason::LabelOutOfOrder | Reason::Elsewhere => "if the order does not matter, move the checks by hand",
            Reason::Inseparable => "give the check a comment line of its own, then mend again",
            Reason::TwoReadings => "edit the check to say which is meant, then mend again",
            Reason::Generated => "run `utc update` on the test, or `utc update --mend` for both kinds of check",
            Reason::Disagreement { .. } => "if both are right, give each RUN line a prefix of its own for this check",
            Reason::SharedWithUnverified { .. } => "mend the test where that line can run",
            Reason::ChangedOrGone | Reason::NothingLeft | Reason::NoEdit => "edit the check by hand, then mend again",
        }
    }

    /// The output that is shown beside the check: which it is, and its text.
    pub fn excerpts(&self) -> Vec<(String, &str)> {
        let own =
            self.output.iter().map(|(number, text)| (format!("RUN line {}, output line {number}", self.run), &**text));
        let other = match &self.reason {
            Reason::Disagreement { other_run, other_line: Some(text) } => {
                Some((format!("RUN line {other_run}"), &**text))
            }
            _ => None,
        };
        own.chain(other).collect()
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.reason.fmt(out)
    }
}
