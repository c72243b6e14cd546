//! FileCheck's language as types, with its one parser and its one printer, and a matcher for searches. No I/O.

mod attempt;
mod check;
mod input;
mod matcher;
mod pattern;
mod posix;
mod settings;
mod trace;
mod variables;

pub use attempt::Resolved;
pub use check::{Check, Directive};
pub use input::Input;
pub use matcher::{Accepts, Compiled, Match, Matcher};
pub use pattern::{Numeric, Pattern, Piece, without_line_ends};
pub use posix::Regex;
pub use settings::Settings;
pub use trace::{Failed, Passed};
pub use variables::{Value, Variables};
