//! One test into one outcome: draft, verify, repair, and the guard that every result goes through.
//!
//! Start with `driver.rs`. Processes are started only through the `Tester`.

mod coverage;
mod draft;
mod drafting;
mod driver;
mod elsewhere;
mod groups;
mod guard;
mod header_options;
mod headers;
mod mended_text;
mod minimal;
mod note;
mod other_runs;
mod own_kinds;
mod ownership;
mod request;
mod rewrite;
mod search;
mod sensitivity;
mod split;
mod tester;
mod tool_warnings;
mod tools;
mod trailer;
mod variation;
mod verdict;
mod whole_script;

pub use driver::regenerate;
pub use guard::{Licence, Outcome, Proposal, approve};
pub use header_options::{options_without_effect, with_header_edited};
pub use minimal::{minimised, restricted};
pub use note::{Note, Severity};
pub use ownership::generated_checks;
pub use request::{Request, Test};
pub use search::best_trial;
pub use split::{Position, add_prefixes};
pub use tester::Tester;
pub use variation::check_output_repeats;
