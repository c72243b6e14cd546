//! Processes: the toolchain, the RUN lines' commands, and FileCheck's verdict.

mod execute;
mod process;
mod toolchain;
mod unix;
mod verify;
mod warm;
mod workspace;

pub use execute::{Output, Runner, ShellState};
pub use process::Start;
pub use toolchain::{Toolchain, ToolchainRequest};
pub use unix::{copy_ownership, interrupt, is_interrupted, make_executable, path_from_bytes, symlink};
pub use verify::{Rejection, Verifier};
pub use warm::WarmStarts;
pub use workspace::{Paths, Workspace};
