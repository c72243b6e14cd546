//! `utc mend`: the edits to hand-written checks that their author would make. `command.rs` has its steps.
//!
//! `align` finds the line of output that each check is meant for, `reword` edits one pattern for one line, `doubts`
//! refuses what must not be taken on trust, and `write` makes lines of the test from the rest.

mod align;
mod bytes;
mod command;
mod doubts;
mod exclusions;
mod functions;
mod outdated;
mod repair;
mod reword;
mod runs;
mod write;

pub use command::mend;

#[cfg(test)]
mod properties;
