//! Units of output, and the old checks, into new checks: prefixes, variables and stable names. No I/O.

mod back_references;
mod block;
mod body;
mod checkout;
mod cover;
mod fill;
mod functions;
mod job;
mod keywords;
mod matching;
mod notation;
mod prefixes;
mod reading;
mod repair;
pub mod scrub;
mod sharing;
mod stable;
mod unit;
pub mod upstream;
pub mod values;
mod variables;

pub use back_references::loosen_back_references;
pub use block::{Block, Row, Style};
pub use body::{Body, GAP, Lines, PinsByText};
pub use checkout::{CheckoutTraces, with_addresses_as};
pub use fill::{Slots, fill_functions};
pub use functions::FunctionChecks;
pub use job::{Filled, Job, Member, Reader};
pub use keywords::{defuse_keywords, ends_in_lit_keyword};
pub use notation::Notation;
pub use prefixes::{Choice, Gap, Prefixes};
pub use reading::{Reading, decoded, is_bitcode};
pub use repair::{Repair, Repairs};
pub use unit::{Global, GlobalKind, Listing, Signature, Unit};
pub use variables::{Naming, Numbering, Variables};
