//! Cuts the LLVM IR that MLIR is translated to. A test has a module for each of its parts, each with its own metadata.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::placeholder::{Aliases, Placeholder, stem_of};
use super::read::{read_parts, signature_rows, with_last_word_whole};
use crate::error::Result;
use crate::formats::looks::Looks;
use crate::formats::text::without_volatile;
use crate::generate::{Body, Listing, Notation, Reading, Unit, scrub};
use crate::syntax::Definition;
use crate::syntax::mlir::{SEPARATOR, name_in_part};
use crate::text::{consists_of, is_ir_name, regex, split_digits, split_run};

pub static LLVM_IR: Notation = Notation { read, is_in: |output| Looks::of(output) == Some(Looks::Ir), ..Notation::OWN };

fn is_number(text: &str) -> bool {
    consists_of(text, |byte| byte.is_ascii_digit())
}

/// The line without its comment, and each `%name`, `!0`, `#0` and `@0` in it.
fn scan(line: &str) -> (&str, Vec<Range<usize>>) {
    let (mut names, mut in_string) = (Vec::new(), false);
    for (at, byte) in line.bytes().enumerate() {
        let name = match byte {
            b'"' => {
                in_string = !in_string;
                continue;
            }
            _ if in_string => continue,
            b';' => return (line[..at].trim_end(), names),
            b'%' => split_run(&line[at + 1..], is_ir_name).0,
            b'!' | b'#' | b'@' => split_digits(&line[at + 1..]).0,
            _ => continue,
        };
        names.extend((!name.is_empty()).then(|| at..at + 1 + name.len()));
    }
    (line.trim_end(), names)
}

/// The numbered metadata, attribute group or global that the line defines, with what its variable is called.
fn alias_definition(line: &str) -> Option<(&str, &str, &str)> {
    let (name, value) = line.strip_prefix("attributes ").unwrap_or(line).split_once(" = ")?;
    let stem = [('!', "META"), ('#', "ATTR"), ('@', "GLOB")].into_iter().find(|(sigil, _)| name.starts_with(*sigil))?.1;
    is_number(&name[1..]).then_some((name, stem, value))
}

fn read(output: &str, reading: Reading) -> Result<Listing> {
    // mlir-translate prints no separator unless it is asked to.
    let start = if output.contains(SEPARATOR) { SEPARATOR } else { "; ModuleID = " };
    let separates = |line: &str| line.starts_with(start) && (start == SEPARATOR || line.as_ptr() != output.as_ptr());
    read_parts(output, separates, |lines, first, part| {
        let mut aliases = Aliases::default();
        for (name, stem, value) in lines.iter().filter_map(|line| alias_definition(line)) {
            let ((value, names), mut at) = (scan(value), 0);
            let others = names.into_iter().filter(|name| !value[name.clone()].starts_with('%'));
            let bare: String =
                others.map(|other| &value[std::mem::replace(&mut at, other.end)..=other.start]).collect();
            aliases.define(name, stem, &(bare + &value[at..]));
        }
        let has_offloading = lines.iter().any(|line| line.starts_with("!omp_offload.info"));
        let types = lines.iter().filter_map(|line| Some(line.split_once(" = type ")?.0)).collect();
        let (writer, is_kept) =
            (Writer { aliases, types, part, has_offloading }, scrub::kept_lines(lines, reading.options)?);
        let (mut units, mut start) = (Vec::new(), 0);
        while start < lines.len() {
            let definition = Definition::of_ir(lines[start]);
            let end = match definition {
                Some(_) => (start..lines.len()).find(|&at| lines[at] == "}").map(|last| last + 1),
                None => (start..lines.len()).find(|&at| Definition::of_ir(lines[at]).is_some()),
            };
            let range = start..end.unwrap_or(lines.len());
            let mut locals = locals(&lines[range.clone()]);
            let mut rows = Vec::new();
            for line in range.clone().filter(|&line| is_kept[line] || (line == start && definition.is_some())) {
                let text =
                    with_last_word_whole(writer.line(lines[line], definition.is_some(), &mut locals), lines[line]);
                if line == start && definition.is_some() {
                    rows.extend(signature_rows(&text).into_iter().map(|row| (row.to_owned(), first + line)));
                } else if !text.starts_with("source_filename") && (!text.is_empty() || definition.is_some()) {
                    rows.push((text, first + line));
                }
            }
            let name = definition.map(Definition::name);
            units.push(Unit {
                name: name.map_or(String::new(), |name| name_in_part(name, part)),
                label: name.unwrap_or_default().into(),
                anchor: first + start,
                body: rows.iter().map(|(text, line)| (text.as_str(), *line)).collect::<Body>(),
                ..Unit::default()
            });
            start = range.end;
        }
        units.retain(|unit| !unit.body.is_empty());
        Ok(units)
    })
}

/// For each name, the stem of its variable, and its number once it has been met.
#[derive(Default)]
struct Locals<'a> {
    known: FxHashMap<&'a str, (String, Option<usize>)>,
    met: usize,
}

fn block_label(line: &str) -> Option<&str> {
    Some(split_run(line, is_ir_name)).filter(|(name, rest)| !name.is_empty() && rest.starts_with(':')).map(|it| it.0)
}

fn locals<'a>(lines: &[&'a str]) -> Locals<'a> {
    let defined = lines.iter().filter_map(|line| {
        let result = || {
            let (name, rest) = line.trim_start().strip_prefix('%')?.split_once(" = ")?;
            Some((name, rest.split(' ').find(|word| !word.ends_with("tail"))?))
        };
        let (name, what) = block_label(line).map(|name| (name, "bb")).or_else(result)?;
        let what = if what == "getelementptr" { "gep" } else { what };
        Some((name, (stem_of(if is_number(name) { what } else { name }), None)))
    });
    Locals { known: defined.collect(), met: 0 }
}

struct Writer<'a> {
    aliases: Aliases<'a>,
    types: FxHashSet<&'a str>,
    part: usize,
    has_offloading: bool,
}

impl Writer<'_> {
    fn line<'l>(&self, line: &'l str, is_in_function: bool, locals: &mut Locals<'l>) -> String {
        let (line, names) = scan(line);
        let label = block_label(line).filter(|_| is_in_function).map(|name| (0..name.len(), true));
        let names = names.into_iter().filter(|name| !self.types.contains(&line[name.clone()]));
        let names = names.map(|name| (name.start + 1..name.end, line[name].starts_with('%')));
        let (mut text, mut at) = (String::new(), 0);
        for (range, is_local) in label.into_iter().chain(names) {
            let name = &line[range.clone()];
            let placeholder = if is_local {
                let fresh = || (stem_of(&if is_number(name) { format!("arg{name}") } else { name.into() }), None);
                let (stem, number) = locals.known.entry(name).or_insert_with(fresh);
                let number = *number.get_or_insert(locals.met);
                locals.met = locals.met.max(number + 1);
                Some(Placeholder::Local { stem, number }).filter(|_| is_in_function)
            } else {
                self.aliases.get(&line[range.start - 1..range.end], self.part)
            };
            if let Some(placeholder) = placeholder {
                text += &line[at..range.start];
                placeholder.push_to(&mut text);
                at = range.end;
            }
        }
        text += &line[at..];
        // OpenMP's names hold the test's device and inode. So do its metadata, and the length of a string with one.
        if line.contains("__omp_offloading_") {
            let hidden = regex!("__omp_offloading_[0-9a-f]+_[0-9a-f]+_")
                .replace_all(&text, "__omp_offloading_{{[0-9a-f]+_[0-9a-f]+}}_");
            text = regex!(r#"\[[0-9]+( x i8\] c")"#).replace(&hidden, "[{{[0-9]+}}$1").into();
        }
        if self.has_offloading && line.starts_with('!') {
            text = regex!(r#"(= !\{i32 0), i32 -?[0-9]+, i32 -?[0-9]+, !""#)
                .replace(&text, r#"$1, i32 {{-?[0-9]+}}, i32 {{-?[0-9]+}}, !""#)
                .into();
        }
        if line.contains(" version ") { without_volatile(&text, |it| it.starts_with('/')).into() } else { text }
    }
}
