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
        let places = |sign| memchr::memmem::find_iter(output.as_bytes(), sign);
        let has = |signs: &[&'static str]| signs.iter().any(|&sign| places(sign).next().is_some());
        let starts_line = |sign| places(sign).any(|at| at == 0 || output[..at].ends_with('\n'));
        Some(match () {
            _ if has(&[ANALYSIS, LOOP, VPLAN]) => Self::Analysis,
            _ if has(&["name: @"]) && has(&[" KnownBits:", " FPClasses:"]) => Self::ValueTracking,
            _ if has(&["Selected selection DAG: %bb.0"]) => Self::Selection,
            _ if has(&["---\nname:"]) => Self::Mir,
            _ if ["; ModuleID = ", "source_filename = ", "define "].into_iter().any(starts_line) => Self::Ir,
            _ => return None,
        })
    }
}
