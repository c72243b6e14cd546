//! What surrounds a test: its `utc.toml`, its lit suite, its build folder and its tools.

mod builds;
mod cache;
mod file;
mod idioms;
mod inputs;
mod loader;
mod lookup;
mod place;
mod probe;
mod suite;
mod surroundings;
mod values;

pub use builds::all_sites;
pub use lookup::{Wishes, surroundings_of};
pub use place::{MAIN_NAMES, first_file};
pub use surroundings::Surroundings;
pub use values::Config;
