//! IR from clang.

mod ast;
mod definitions;
mod kind;
mod plain;

pub use definitions::source_functions;
pub use kind::Cc;
