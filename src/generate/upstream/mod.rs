//! What exists only to match the bytes of upstream's scripts. A format that upstream lacks needs none of it.

mod habits;
mod old_bodies;
pub mod prefix_choice;
mod scrubbing;

pub use habits::Habits;
pub use old_bodies::OldBodies;
pub use scrubbing::{is_shortened, keeping_indentation, shorten_stress_test};
