//! One test into one outcome: draft, verify, repair, and the guard that every result goes through.
//!
//! Start with `driver.rs`. Processes are started only through the `Tester`.

mod changes;
mod draft;
mod drafting;
mod driver;
mod groups;
mod guard;
mod headers;
mod note;
mod other_runs;
mod request;
mod rewrite;
mod search;
mod sensitivity;
mod split;
mod tester;
mod tools;
mod trailer;
mod variation;
mod verdict;

pub use changes::{Change, FunctionChange, changes, checks_by_function, prefix_lists};
pub use driver::regenerate;
pub use guard::{Licence, Outcome, Proposal, approve};
pub use note::{Note, Severity};
pub use request::{Request, Test};
pub use search::best_trial;
pub use split::{Position, add_prefixes};
pub use tester::Tester;
pub use variation::check_output_repeats;
