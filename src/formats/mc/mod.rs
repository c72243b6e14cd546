//! Instructions and errors from llvm-mc, checked below the line that causes them.

mod answers;
mod batch;
mod checks;
mod kind;
mod plain;

pub use kind::Mc;
