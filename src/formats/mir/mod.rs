//! Machine IR from llc.

mod block;
mod kind;
mod read;
mod registers;

pub use block::{MIR, write_body};
pub use kind::{Mir, SCRIPT, check_marker};
pub use read::filtered;
