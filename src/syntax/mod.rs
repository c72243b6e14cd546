//! A test file: its lines, headers and parts, where its functions stand and where checks go. No I/O.
//!
//! A module for each source language reads it, and turns it into a [`Layout`]: its lines, with slots for checks.

mod aims;
mod anchors;
pub mod assembly;
pub mod c;
mod c_tokens;
mod conflict;
mod definition;
mod file;
mod header;
pub mod in_order;
pub mod ir;
mod labels;
mod language;
mod layout;
mod line;
pub mod mir;
pub mod mlir;
mod moves;
mod old_checks;
mod placement;
mod prefixes;
mod script;
mod source;
mod templates;
mod written;

pub use c_tokens::declarations;
pub use conflict::without_conflict_markers;
pub use definition::{Definition, SourceFunction};
pub use file::{BYTE_ORDER_MARK, TestFile, part_name};
pub use header::{FORMAT_VERSION, Header, NOTE, OWN_COMMAND, Preamble, has_header};
pub use labels::{labelled_function, name_in_label};
pub use language::Language;
pub use layout::{Layout, NewLine, Pin, Section, Slot};
pub use line::Line;
pub use moves::Destination;
pub use old_checks::{Arrangement, NOTHING_MORE, OldChecks, Place, TRAILER_NOTE, look_generated};
pub use placement::{Blocks, HeaderEdit, Placement};
pub use prefixes::{with_prefixes, without_prefix_options};
pub use script::{Keyword, ScriptLine, script_of};
pub use source::Source;
pub use templates::with_template_expanded;
pub use written::WrittenCheck;
