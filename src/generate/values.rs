//! The values in a line of output that get FileCheck variables.

use std::ops::Range;

/// Values with the same name and different sigils are different values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sigil {
    Local,
    Attribute,
    Global,
    Metadata,
    /// Numbered in the order met, as their own numbers change with unrelated work on LLVM.
    Opcode,
    Register,
    Address,
    Recipe,
}

pub const SIGILS: usize = Sigil::Recipe as usize + 1;

#[derive(Debug, PartialEq, Eq)]
pub struct ValueKind {
    /// Starts the variable's name where the value has only a number.
    pub stem: &'static str,
    pub sigil: Sigil,
    pub regex: &'static str,
}

pub const fn kind(stem: &'static str, sigil: Sigil, regex: &'static str) -> ValueKind {
    ValueKind { stem, sigil, regex }
}

#[derive(Debug)]
pub struct Occurrence {
    pub kind: &'static ValueKind,
    /// The value with what marks it as one, such as `label %` or `!dbg `.
    pub whole: Range<usize>,
    pub name: Range<usize>,
}

/// The value called `name`, which follows `marker` bytes from `start`.
pub fn occurrence(kind: &'static ValueKind, start: usize, marker: usize, name: &str) -> Option<Occurrence> {
    let name_start = start + marker;
    (!name.is_empty()).then_some(Occurrence {
        kind,
        whole: start..name_start + name.len(),
        name: name_start..name_start + name.len(),
    })
}
