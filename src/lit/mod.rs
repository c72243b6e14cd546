//! RUN lines as lit reads them: substitutions, conditions and the shell's grammar. No I/O.

mod access;
mod branches;
mod built_in_names;
mod builtin;
mod command;
mod condition;
mod expectation;
mod input;
mod invocation;
mod lexer;
mod line;
mod paths;
mod plan;
mod settings;
mod shell;
mod substitute;
mod substitution;

pub use command::{Command, Expect, Redirect, Shell, When, Word, tool_name};
pub use expectation::Expectation;
pub use input::Input;
pub use invocation::{FileCheck, named_prefixes};
pub use line::RunLine;
pub use paths::{PathForm, PathSubstitution, READ_FILE, path_substitution_at};
pub use plan::{Plan, Run};
pub use settings::{Settings, Suite, Targets};
pub use substitute::{PERCENT, readings};
pub use substitution::Substitution;
