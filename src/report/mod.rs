//! Outcomes into text, JSON and annotations.

mod advice;
mod closing;
mod edits;
mod github;
mod json;
mod location;
mod patch;
mod record;
mod reporter;
pub mod review;
mod style;
mod summary;
mod terminal;
mod text;

pub use advice::{Advice, GivenOptions};
pub use edits::{gist, question};
pub use patch::{first_change, patch};
pub use record::{Pending, Report, State};
pub use reporter::{Reporter, fatal, say};
pub use style::{Medium, Output};
pub use summary::{Status, Summary};
