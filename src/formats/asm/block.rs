//! The checks of one function in assembly.

use super::read::{read, read_selection};
use crate::filecheck::Pattern;
use crate::formats::looks::Looks;
use crate::generate::values::{Occurrence, Sigil, ValueKind, kind, occurrence};
use crate::generate::{Block, Notation, Repair, Variables};
use crate::text::split_digits;

pub static ASSEMBLY: Notation = Notation { read, write, ..Notation::PLAIN };
pub static SELECTION: Notation = Notation {
    read: read_selection,
    is_in: |output| Looks::of(output) == Some(Looks::Selection),
    write,
    ..Notation::PLAIN
};

static OPCODE: ValueKind = kind("MCINST", Sigil::Opcode, "");
static REGISTER: ValueKind = kind("MCREG", Sigil::Register, "");

fn write(block: &mut Block, variables: &mut Variables) {
    block.label();
    let strict_label = block.shared.unit.strict_label.as_ref().filter(|_| block.has(Repair::StrictLabels));
    let is_label = |line: &str| strict_label.and_then(|it| it.strip_suffix("{{$}}")) == Some(line.trim());
    let lines: Vec<&str> = block.shared.body.lines().collect();
    let mut start =
        lines.iter().take_while(|it| (block.has(Repair::Verbatim) && it.is_empty()) || is_label(it)).count();
    if let Some(first) = lines.get(start).filter(|_| !block.style.initial.filters_lines()) {
        block.later(start, Pattern::new(first.to_string()));
        start += 1;
    }
    let patterns = match block.shared.body.contains("<MC") {
        true => variables.generalize(&lines[start..], find_instruction_numbers, &[]),
        false => lines[start..].iter().map(|line| Pattern::new(line.to_string())).collect(),
    };
    (start..).zip(patterns).for_each(|(row, pattern)| block.next(row, pattern));
}

/// The numbers in the comments of `-asm-show-inst`.
pub fn find_instruction_numbers(line: &str, found: &mut Vec<Occurrence>) {
    for (at, _) in line.match_indices('<') {
        let before = line[..at].trim_end();
        let markers = [("<MCInst #", &OPCODE), ("<MCOperand Reg:", &REGISTER)];
        found.extend(markers.into_iter().find_map(|(marker, kind)| {
            let (number, rest) = split_digits(line[at..].strip_prefix(marker)?);
            let is_whole = (before.ends_with('#') || before.ends_with("//"))
                && (rest.is_empty() || rest.starts_with(['>', ' ', '\t']));
            occurrence(kind, at, marker.len(), number).filter(|_| is_whole)
        }));
    }
}
