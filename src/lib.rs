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
mod kind;
mod options;
mod output;
mod place;
mod release;
mod run;
mod testfile;
mod text;
mod update;
mod verify;

#[cfg(test)]
mod fuzz;
