//! FileCheck's language as types, with its one parser and its one printer. No I/O.

mod check;
mod pattern;

pub use check::{Check, Directive};
pub use pattern::{Numeric, Pattern, Piece, without_line_ends};
