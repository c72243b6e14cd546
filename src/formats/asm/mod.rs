//! Assembly, for any target.

mod block;
mod extent;
mod generic;
mod read;
mod scrubbers;
mod shape;
mod targets;
mod virtual_isa;

pub use block::{ASSEMBLY, SELECTION, find_instruction_numbers};
pub use extent::{CLOSING_COMMENT, OPENING_COMMENT};
pub use read::is_assembly;
