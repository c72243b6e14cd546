//! What surrounds a test: its `utc.toml`, its `lit.local.cfg` files, and a build folder's lit configuration.

mod file;
mod lit;
mod lookup;
mod values;

pub use lit::Suite;
pub use lookup::Configs;
pub use values::Config;
