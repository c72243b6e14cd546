//! What is to be done to each test of a batch.

use super::arguments::Generation;
use crate::commands::Tidying;
use crate::options::Setting;

pub enum Task {
    Update(Generation, Vec<Setting>),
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
    /// What the user types for it, without paths and options.
    pub fn command(&self) -> &'static str {
        match self {
            Self::Update(Generation { minimal: true, .. }, _) => "utc update --minimal",
            Self::Update(..) => "utc update",
            Self::Tidy(Tidying::Remove) => "utc tidy",
            Self::Tidy(Tidying::RemoveAndMerge) => "utc tidy --merge",
            Self::Tidy(Tidying::Prefixes) => "utc tidy --prefixes-only",
            Self::Body | Self::BodyShell => "utc body",
            Self::Run => "utc run",
        }
    }
}
