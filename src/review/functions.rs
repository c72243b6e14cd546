//! What the edits mean for each function: its size, and the instructions that it gained and lost.

use std::collections::BTreeMap;

use super::blocks::BlockPair;
use super::comparison::Comparison;
use super::side::GLOBALS;
use crate::filecheck::Directive;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Changed,
    Appeared,
    Vanished,
    /// Only the names of variables differ.
    Renamed,
}

/// What became of one function's checks for one RUN line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionChange {
    pub name: String,
    pub prefix: String,
    /// Where its checks start, from 1.
    pub line: usize,
    pub change: Change,
    /// Before and after.
    pub instructions: [usize; 2],
    /// How many more it has of each, the largest difference first.
    pub opcodes: Vec<(String, isize)>,
    /// These are the globals, and more variables among them are checked.
    pub gains_globals: bool,
}

impl FunctionChange {
    pub(super) fn of(comparison: &Comparison, pair: &BlockPair, has_changed: bool) -> Self {
        let age = usize::from(pair.blocks[1].is_some());
        let block = pair.blocks[age].expect("a pair has a block");
        let (mut instructions, mut variables, mut opcodes) = ([0, 0], [0, 0], BTreeMap::new());
        for (age, sign) in [(0, -1), (1, 1)] {
            for position in pair.blocks[age].iter().flat_map(|block| block.positions.clone()) {
                let shape = comparison.shape(age, position);
                let times = match comparison.views[age].checks[position].directive {
                    Directive::Plain | Directive::Next | Directive::Dag => 1,
                    Directive::Count(count) => count as usize,
                    _ => continue,
                };
                if block.name == GLOBALS {
                    variables[age] += usize::from(shape.template.starts_with('@'));
                } else if let Some(opcode) = &shape.study().opcode {
                    instructions[age] += times;
                    *opcodes.entry(opcode).or_insert(0) += sign * times as isize;
                }
            }
        }
        let mut opcodes: Vec<_> =
            opcodes.into_iter().filter(|it| it.1 != 0).map(|(name, by)| (name.clone(), by)).collect();
        opcodes.sort_by_key(|(_, by)| std::cmp::Reverse(by.unsigned_abs()));
        let change = match pair.blocks {
            [None, _] => Change::Appeared,
            [_, None] => Change::Vanished,
            _ if has_changed => Change::Changed,
            _ => Change::Renamed,
        };
        let first = comparison.views[age].checks[block.positions.start];
        let (name, prefix, line) = (block.name.to_owned(), first.prefix.to_owned(), first.index + 1);
        Self { name, prefix, line, change, instructions, opcodes, gains_globals: variables[0] < variables[1] }
    }

    pub fn growth(&self) -> isize {
        self.instructions[1] as isize - self.instructions[0] as isize
    }

    /// The instructions gained and lost, weighted by their share of the function: a loop that is no longer vectorised
    /// must not be outranked by every huge function that changed a little.
    pub fn upheaval(&self) -> f64 {
        let differing: usize = self.opcodes.iter().map(|(_, by)| by.unsigned_abs()).sum();
        let share = differing as f64 / (self.instructions[0] + self.instructions[1]).max(1) as f64;
        share * share * differing as f64
    }
}

/// A function's name as its source has it, for Itanium's and Microsoft's manglings.
pub fn demangled(name: &str) -> String {
    let demangled = match name.as_bytes() {
        [b'_', b'Z', ..] | [b'_', b'_', b'Z', ..] => {
            cpp_demangle::Symbol::new(name).ok().and_then(|it| it.demangle().ok())
        }
        [b'?', ..] => msvc_demangler::demangle(name, msvc_demangler::DemangleFlags::llvm()).ok(),
        _ => None,
    };
    demangled.unwrap_or_else(|| name.to_owned())
}
