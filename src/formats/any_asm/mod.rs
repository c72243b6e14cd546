//! Assembly that upstream's scripts cannot check: from clang, from a disassembler, from macros, or with its data.

mod compiled;
mod data;
mod kind;
mod listed;

pub use kind::{AnyAsm, expands_lines};
