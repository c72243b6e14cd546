//! Outcomes into text, JSON and annotations.

mod closing;
mod github;
mod json;
mod location;
mod patch;
mod record;
mod reporter;
pub mod review;
mod style;
mod summary;
mod text;

pub use patch::{first_change, patch};
pub use record::{Report, State};
pub use reporter::{Reporter, fatal, say};
pub use style::{Medium, Output};
pub use summary::{Status, Summary};
