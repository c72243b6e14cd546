//! One pattern and one line of output, into the pattern that the author would write for that line.

mod extent;
mod fit;
mod pieces;
mod reach;
mod resemblance;
mod rewrite;
mod strictness;
mod tokens;
mod wording;

pub use pieces::{as_offset, with_offset};
pub use reach::starts_comment;
pub use resemblance::Resemblance;
pub use rewrite::{Rewrite, Rewriter};
pub use tokens::{Atom, Class, Form, atoms, chunks, is_in_word, tokens};
pub use wording::{Source, Stretch, Wording};
