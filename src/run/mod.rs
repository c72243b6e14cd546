//! Processes: the toolchain, the RUN lines' commands, and FileCheck's verdict.

mod bash;
mod builtin;
mod environment;
mod execute;
mod install;
mod job;
mod locate;
mod matches;
mod process;
mod runner;
mod schedule;
mod state;
mod toolchain;
mod unix;
mod verify;
mod warm;
mod workspace;

pub use execute::{Executed, Output};
pub use job::{Job, Stage, Start};
pub use locate::{has_tools, versioned_folders};
pub use matches::Matches;
pub use runner::Runner;
pub use state::ShellState;
pub use toolchain::{Toolchain, ToolchainRequest};
pub use unix::{
    Environment, copy_ownership, identity, interrupt, is_executable, is_interrupted, link_count, make_executable,
    own_users, owner, path_from_bytes, symlink,
};
pub use verify::{Rejection, Verifier};
pub use warm::WarmStarts;
pub use workspace::{Paths, Workspace};
