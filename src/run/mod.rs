//! RUN lines into what each FileCheck would read. It starts processes, and knows nothing of checks.

mod access;
mod condition;
mod execute;
mod filecheck;
mod plan;
mod process;
mod shell;
mod substitute;
mod toolchain;
mod unix;
mod workspace;

pub use execute::{Output, Runner, ShellState};
pub use filecheck::named_prefixes;
pub use plan::{Expectation, Plan, Run};
pub use process::{Running, quoted};
pub use shell::{Command, Expect, Redirect, Word};
pub use toolchain::{Toolchain, ToolchainRequest, tool_name};
pub use unix::{copy_ownership, interrupt, is_interrupted, make_executable, path_from_bytes, symlink};
pub use workspace::{Paths, Workspace};
