//! Reports from llvm-mca.

mod kind;
mod tables;

pub use kind::Mca;
