//! Regenerates the FileCheck lines of LLVM and Clang tests.
//!
//! Each module imports only those above it here, and `docs/architecture.md` is the map. The library exists for the
//! binary and its tests; its interface is not stable.

mod text;

mod mending;

mod error;

mod release;

mod options;

mod filecheck;

mod syntax;

mod lit;

mod review;

mod generate;

mod formats;

mod run;

mod config;

mod engine;

mod commands;

mod report;

pub mod cli;

#[cfg(test)]
mod fuzz;
