//! Output of no known format, checked line by line.

mod kind;
mod stretches;
mod varying;
mod volatile;

pub use kind::Text;
pub use volatile::without_volatile;
