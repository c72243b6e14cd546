//! Two texts of a test into what really changed between them. No I/O.

mod align;
mod blocks;
mod comparison;
mod digest;
mod edit;
mod functions;
mod merge;
mod names;
mod opcode;
mod outside;
mod sequence;
mod shape;
mod side;
mod test;
mod units;
mod view;
mod words;

pub use digest::{ChangedFile, Digest, EditGroup, SizeGroup};
pub use edit::EditKind;
pub use functions::{Change, FunctionChange, demangled};
pub use merge::{Keeping, Merged, merged};
pub use outside::Outside;
pub use sequence::stretches;
pub use side::{GLOBALS, UNLABELLED};
pub use test::Review;
pub use words::Mark;

#[cfg(test)]
mod tests;
