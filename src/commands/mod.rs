//! What each command does to one test. None knows another, and each result goes through the engine's guard.

mod body;
mod mend;
mod run;
mod tidy;
mod update;

pub use body::{open_body_shell, regenerate_body};
pub use mend::mend;
pub use run::run;
pub use tidy::{Tidying, tidy};
pub use update::update;
