//! IR from clang.

mod ast;
mod definitions;
mod kind;
mod plain;

pub use kind::Cc;
