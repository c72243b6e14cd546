//! Which line of an output each check is meant for.

mod costs;
mod heading;
mod line_breaks;
mod lookalikes;
mod options;
mod placing;
mod reading;
mod rewriting;
mod search;
mod subject;
mod support;

pub use reading::Step;
pub use search::{Alignment, DeadEnd, align};
pub use subject::{Code, Output, Subject, is_chained};
