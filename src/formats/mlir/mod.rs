//! MLIR from any tool, and the LLVM IR that a test in MLIR is translated to.
//!
//! `read` and `llvm_ir` put a `Placeholder` for each value, so that outputs compare equal whatever their values are
//! called. `names` then turns those into variables.

mod aliases;
mod kind;
mod llvm_ir;
mod names;
mod placeholder;
mod read;
mod source_names;
mod values;

pub use kind::Mlir;
pub use read::is_mlir;
