//! LLVM IR, as opt and clang print it.

mod block;
mod globals;
mod read;
mod tbaa;
mod values;

pub use block::{IR, differ_only_in_names};
pub use globals::write_globals;
