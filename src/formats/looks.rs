//! Tells apart the things that opt and llc print.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Looks {
    Analysis,
    ValueTracking,
    /// `llc -debug-only=isel`.
    Selection,
    Mir,
    Ir,
}

pub const ANALYSIS: &str = "Printing analysis ";
pub const LOOP: &str = ": Checking a loop in ";
pub const VPLAN: &str = "VPlan for loop in ";

impl Looks {
    /// Each of these may quote those after it.
    pub fn of(output: &str) -> Option<Self> {
        let has = |signs: &[&str]| signs.iter().any(|sign| output.contains(sign));
        let is_ir =
            |line: &str| ["; ModuleID = ", "source_filename = ", "define "].iter().any(|it| line.starts_with(it));
        Some(match () {
            _ if has(&[ANALYSIS, LOOP, VPLAN]) => Self::Analysis,
            _ if has(&["name: @"]) && has(&[" KnownBits:", " FPClasses:"]) => Self::ValueTracking,
            _ if has(&["Selected selection DAG: %bb.0"]) => Self::Selection,
            _ if has(&["---\nname:"]) => Self::Mir,
            _ if output.lines().any(is_ir) => Self::Ir,
            _ => return None,
        })
    }
}
