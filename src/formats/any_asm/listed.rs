//! Listings in which every line counts: what llvm-mc prints for a whole file, and what a disassembler prints.

use crate::error::Result;
use crate::generate::{Listing, Notation, Reading, Unit, scrub};
use crate::text::{BLANKS, is_ir_name, split_run};

pub static ASSEMBLED: Notation = Notation { read: |output, reading| read(output, reading, assembled), ..Notation::OWN };
/// Where the assembly is written by hand, the addresses are often the point of the test.
pub static DISASSEMBLED: Notation =
    Notation { read: |output, reading| read(output, reading, disassembled), ..Notation::OWN };
/// Without addresses, so that a change to one function leaves the checks of the others alone.
pub static DISASSEMBLED_FUNCTIONS: Notation =
    Notation { read: |output, reading| read(output, reading, without_address), ..Notation::OWN };

/// What is checked of a line, and the symbol that it starts.
type Row<'a> = (&'a str, Option<&'a str>);

pub fn is_disassembly(output: &str) -> bool {
    output.contains("\nDisassembly of section ")
}

fn assembled(line: &str) -> Row<'_> {
    let (name, rest) = split_run(line, is_ir_name);
    let is_symbol = rest.starts_with(':') && name.starts_with(|c: char| c == '_' || c.is_ascii_alphabetic());
    (if line.trim() == ".text" { "" } else { line }, is_symbol.then_some(name))
}

fn after_address(line: &str) -> &str {
    split_run(line.trim_start(), |byte| byte.is_ascii_hexdigit()).1
}

fn disassembled(line: &str) -> Row<'_> {
    let symbol = after_address(line).trim_start().strip_prefix('<').and_then(|rest| rest.strip_suffix(">:"));
    (line.find(":\tfile format ").map_or(line, |at| &line[at + 2..]), symbol)
}

fn without_address(line: &str) -> Row<'_> {
    match disassembled(line) {
        (_, Some(symbol)) => (after_address(line).trim_start(), Some(symbol)),
        (text, _) if text.starts_with("file format ") || text == "Disassembly of section .text:" => ("", None),
        (text, _) => (after_address(text).strip_prefix(':').filter(|_| text.starts_with(BLANKS)).unwrap_or(text), None),
    }
}

fn read(output: &str, reading: Reading, row_of: fn(&str) -> Row) -> Result<Listing> {
    let lines = Vec::from_iter(output.lines());
    let (is_kept, is_mach_o) = (scrub::kept_lines(&lines, reading.options)?, output.contains("file format mach-o"));
    let mut stretches: Vec<(Unit, Vec<(String, usize)>)> = vec![Default::default()];
    for (index, (text, symbol)) in lines.into_iter().map(row_of).enumerate() {
        if let Some(symbol) = symbol {
            let is_prefixed = is_mach_o && !reading.source_functions.contains(symbol);
            let name = symbol.strip_prefix('_').filter(|_| is_prefixed).unwrap_or(symbol).to_owned();
            let strict_label = text.starts_with(symbol).then(|| format!("{{{{^}}}}{symbol}:"));
            stretches.push((
                Unit { name, label: symbol.into(), strict_label, anchor: index, ..Unit::default() },
                Vec::new(),
            ));
        }
        if symbol.is_some() || (is_kept[index] && !text.trim().is_empty()) {
            stretches
                .last_mut()
                .expect("it starts with one")
                .1
                .push((scrub::with_whole_number(scrub::with_plain_indentation(text), text), index));
        }
    }
    let with_body = |(unit, rows): (Unit, Vec<(String, usize)>)| Unit {
        body: rows.iter().map(|(text, at)| (&**text, *at)).collect(),
        ..unit
    };
    Ok(stretches.into_iter().map(with_body).collect())
}
