//! Which value each `%name` and `^name` means. Sibling regions use the same names for different ones.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::syntax::mlir::{Nesting, bare_bytes, symbol};
use crate::text::{is_ir_name, split_digits, split_run};

pub struct Value<'a> {
    /// With its sigil.
    pub name: &'a str,
    /// The line that defines it.
    pub line: usize,
    pub is_result: bool,
}

#[derive(Default)]
pub struct Values<'a> {
    pub values: Vec<Value<'a>>,
    /// For each line, where a name stands with its sigil, and its index among the values.
    pub mentions: Vec<Vec<(Range<usize>, usize)>>,
}

/// Where each name that starts with one of the sigils stands.
pub fn names_in<'l>(line: &'l str, sigils: &'l [u8]) -> impl Iterator<Item = Range<usize>> + 'l {
    bare_bytes(line).filter(|(_, byte)| sigils.contains(byte)).filter_map(|(at, _)| {
        let (rest, digits) = (&line[at + 1..], split_digits(&line[at + 1..]).0);
        let name = if digits.is_empty() { split_run(rest, is_ir_name).0 } else { digits };
        (!name.trim_end_matches('-').is_empty()).then(|| at..at + 1 + name.trim_end_matches('-').len())
    })
}

impl<'a> Values<'a> {
    pub fn of(lines: &[&'a str], nesting: &[Nesting]) -> Self {
        let mut values = Vec::new();
        // A region is known by the line that opens it.
        let mut visible: FxHashMap<(Option<usize>, &str), usize> = FxHashMap::default();
        let mut define = |visible: &mut FxHashMap<_, _>, region, value: Value<'a>| {
            *visible.entry((region, value.name)).or_insert_with(|| {
                values.push(value);
                values.len() - 1
            })
        };
        // Results and blocks come first, as a use may stand above them.
        let names: Vec<Vec<Range<usize>>> = lines.iter().map(|line| names_in(line, b"%^").collect()).collect();
        let defined_up_to = |line: &str| match line.trim_start().bytes().next() {
            Some(b'^') => line.len(),
            Some(b'%') => line.find('=').filter(|&at| !line[..at].contains(['(', ')'])).unwrap_or(0),
            _ => 0,
        };
        for (index, line) in lines.iter().enumerate() {
            let (end, is_result) = (defined_up_to(line), line.trim_start().starts_with('%'));
            for name in names[index].iter().take_while(|name| name.start < end) {
                define(
                    &mut visible,
                    nesting[index].parent,
                    Value { name: &line[name.clone()], line: index, is_result },
                );
            }
        }
        let mut mentions = Vec::with_capacity(lines.len());
        for (index, (line, names)) in lines.iter().zip(names).enumerate() {
            let inner = nesting[index].end.map(|_| index).or(nesting[index].parent);
            // A function sees no value from outside.
            let is_function = nesting[index].end.is_some() && symbol(line).is_some();
            let mention = |range: Range<usize>| {
                let name = &line[range.clone()];
                let mut regions =
                    std::iter::successors(Some(nesting[index].parent), |it| it.map(|it| nesting[it].parent));
                let is_argument = is_function && line[range.end..].starts_with(':');
                let known = regions.find_map(|region| visible.get(&(region, name)).copied()).filter(|_| !is_argument);
                // What else an operation names is an argument of its region.
                (
                    range,
                    known.unwrap_or_else(|| define(&mut visible, inner, Value { name, line: index, is_result: false })),
                )
            };
            mentions.push(names.into_iter().map(mention).collect());
        }
        Self { values, mentions }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_means_the_value_of_the_nearest_region() {
        let lines = ["for %i = %n {", "%0 = f %i", "} else {", "br ^b(%0)", "^b:", "%0 = g", "}", "for %i {", "}"];
        let found = Values::of(&lines, &crate::syntax::mlir::nesting(&lines));
        let defined_at = found.mentions.concat().into_iter().map(|(_, value)| found.values[value].line);
        assert_eq!(Vec::from_iter(defined_at), [0, 0, 1, 0, 4, 5, 4, 5, 7]);
    }
}
