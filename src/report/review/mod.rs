//! What changed in the checks, for `utc diff` and for the summary of an update.

mod json;
mod layouts;
mod rows;

pub use json::json;
pub use layouts::{markdown, screen, text};
