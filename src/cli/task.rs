//! What is to be done to each test of a batch.

use super::arguments::Generation;
use crate::commands::Tidying;
use crate::options::Setting;

pub enum Task {
    Update(Generation, Vec<Setting>),
    /// The generated checks are updated, and then the others mended.
    UpdateAndMend(Generation, Vec<Setting>),
    Mend(Generation),
    Tidy(Tidying),
    Body,
    BodyShell,
    Run,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Write,
    Check,
    Diff,
    /// Write what the user accepts.
    Ask,
}

impl Mode {
    pub fn of(check: bool, diff: bool) -> Self {
        match (check, diff) {
            (_, true) => Self::Diff,
            (true, _) => Self::Check,
            _ => Self::Write,
        }
    }
}

impl Task {
    pub fn generation(&self) -> Option<&Generation> {
        match self {
            Self::Update(generation, _) | Self::UpdateAndMend(generation, _) | Self::Mend(generation) => {
                Some(generation)
            }
            _ => None,
        }
    }

    /// The options for the header that the command line gives.
    pub fn settings(&self) -> &[Setting] {
        match self {
            Self::Update(_, settings) | Self::UpdateAndMend(_, settings) => settings,
            _ => &[],
        }
    }

    pub fn mends(&self) -> bool {
        matches!(self, Self::UpdateAndMend(..) | Self::Mend(_))
    }

    /// What the user types for it, without paths and options.
    pub fn command(&self) -> &'static str {
        match self {
            Self::Update(..) => "utc update",
            Self::UpdateAndMend(..) => "utc update --mend",
            Self::Mend(Generation { allow_drops: true, .. }) => "utc mend --allow-drops",
            Self::Mend(_) => "utc mend",
            Self::Tidy(Tidying::Remove) => "utc tidy",
            Self::Tidy(Tidying::RemoveAndMerge) => "utc tidy --merge",
            Self::Tidy(Tidying::Prefixes) => "utc tidy --prefixes-only",
            Self::Body | Self::BodyShell => "utc body",
            Self::Run => "utc run",
        }
    }
}
