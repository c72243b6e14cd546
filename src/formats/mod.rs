//! A module for each kind of output, behind one trait and one list. Nothing else asks which kind a test is. No I/O.

mod analyze;
mod any_asm;
mod asm;
mod cc;
mod format;
pub mod frames;
mod ir;
mod llc;
mod llubi;
mod looks;
mod mc;
mod mca;
mod mir;
mod mlir;
mod opt;
mod registry;
mod text;
mod tools;
mod upstream;
mod value_tracking;

pub use format::Candidate;
pub use mlir::is_mlir;
pub use registry::Kind;
pub use text::without_volatile;
pub use tools::{Memo, Printed, Tools};
