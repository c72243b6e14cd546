//! A hand-written check that passes is replaced only by checks that pin the lines of output that it was about.
//!
//! `rule` says what one check needs. `keep` applies it while drafting, by the new checks' own pins. `losses` applies
//! it to the result, by where the real FileCheck matches each check.

mod bypassed;
mod keep;
mod locate;
mod losses;
mod rule;
mod unreached;
mod vacuous;

pub use bypassed::bypassed_not;
pub use keep::{Fates, Keeper};
pub use losses::lost_check;
pub use vacuous::vacuous_run;
