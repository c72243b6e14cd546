//! RUN lines as lit reads them: substitutions, conditions and the shell's grammar. No I/O.

mod access;
mod condition;
mod input;
mod invocation;
mod paths;
mod plan;
mod settings;
mod shell;
mod substitute;

pub use input::Input;
pub use invocation::{FileCheck, feeds_filecheck, named_prefixes};
pub use paths::{PathSubstitution, path_substitution_at};
pub use plan::{Expectation, Plan, Run, RunLine};
pub use settings::{Settings, Substitution, Targets};
pub use shell::{Command, Expect, Redirect, When, Word, tool_name};
pub use substitute::PERCENT;
