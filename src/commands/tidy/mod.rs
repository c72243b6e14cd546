//! Removes what checks nothing, and lets RUN lines with identical checks share them.

mod checked;
mod command;
mod merge;
mod remove;
mod tidier;

pub use command::{Tidying, tidy};
