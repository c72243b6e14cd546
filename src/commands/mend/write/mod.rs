//! An alignment, into the lines of the test.

mod draft;
mod extent;
mod habits;
mod lines;
mod order;
mod parting;
mod style;

pub use draft::Draft;
pub use lines::Writer;
pub use order::{Row, rows};
pub use parting::code_beside;
pub use style::Surroundings;
