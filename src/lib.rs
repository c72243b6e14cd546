//! Regenerates the FileCheck lines of LLVM and Clang tests.
//!
//! `bytes → testfile → run → output → checks → place → verify → write | diff | report`
//!
//! A stage knows nothing of those after it, and only `update` calls them. `docs/architecture.md` is the map.
//! The library exists for the binary and its tests; its interface is not stable.

mod checks;
pub mod cli;
mod config;
mod error;
mod filecheck;
mod kind;
mod lit;
mod options;
mod output;
mod place;
mod release;
mod report;
mod run;
mod syntax;
mod text;
mod update;

#[cfg(test)]
mod fuzz;
