//! Assembly from llc.

mod generic;
mod scrubbers;
mod shape;
mod targets;
mod virtual_isa;

pub use targets::Target;

use rustc_hash::FxHashSet;

use super::{Function, Reading, scrub};
use crate::error::Result;
use crate::text::regex;
use scrubbers::Scrubber;

const OPENING_COMMENT: &str = "-- Begin function ";

/// A function as it stands in the output.
struct Found<'a> {
    /// The index of its label's line.
    line: usize,
    name: &'a str,
    label: String,
    body: &'a str,
    is_passed_over: bool,
}

/// An output, by lines.
struct Lines<'a> {
    output: &'a str,
    lines: Vec<&'a str>,
}

impl<'a> Lines<'a> {
    fn offset(&self, index: usize) -> usize {
        self.lines.get(index).map_or(self.output.len(), |line| line.as_ptr() as usize - self.output.as_ptr() as usize)
    }

    fn index_at(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.as_ptr() as usize - self.output.as_ptr() as usize <= offset) - 1
    }

    fn between(&self, start: usize, end: usize) -> &'a str {
        &self.output[self.offset(start)..self.offset(end.max(start))]
    }
}

pub fn read(output: &str, target: Option<&Target>, reading: Reading) -> Result<Vec<Function>> {
    let lines = Lines { output, lines: crate::text::lines_with_offsets(output).map(|(_, line)| line).collect() };
    let mut found = target.map(|target| target.find(&lines, reading.release)).unwrap_or_default();
    let others = generic::find(&lines, &found, reading.source_functions);
    // ARM64EC's `"#f"` is the source's `f`.
    let renamed: FxHashSet<usize> = others.iter().map(|other| other.line).collect();
    found.retain(|function| !(function.is_passed_over && renamed.contains(&function.line)));
    // Upstream gives up on a target that it does not know, so there it has no result to keep to.
    found.extend(others.into_iter().map(|other| Found { is_passed_over: target.is_some(), ..other }));
    found.sort_by_key(|function| function.line);
    let scrubber = target.map_or(Scrubber::Plain, |target| target.scrubber);
    let functions = found.into_iter().map(|found| {
        let symbol =
            lines.lines[found.line].split_once(':').map(|(symbol, _)| symbol).filter(|it| it.contains(found.name));
        // RUN lines for ELF and for Mach-O may share the label.
        let strict_label = symbol.filter(|_| found.label.ends_with(':')).map(|symbol| match symbol.strip_prefix('_') {
            Some(bare) if bare == found.name => format!("{{{{^_?}}}}{bare}:"),
            _ if symbol == found.name => format!("{{{{^_?}}}}{symbol}:"),
            _ => format!("{{{{^}}}}{symbol}:"),
        });
        let function = scrubbed(found, scrubber, reading)?;
        // SPIR-V lists all names ahead of the code, so only the line that opens a function can be its label.
        let opening = function.body.lines().next().filter(|line| line.contains(OPENING_COMMENT));
        Ok(Function {
            strict_label: strict_label.or(opening.map(|line| format!("{}{{{{$}}}}", line.trim()))),
            ..function
        })
    });
    functions.collect()
}

fn scrubbed(found: Found, scrubber: Scrubber, reading: Reading) -> Result<Function> {
    let body = scrubber.apply(&scrub::filtered(found.body, reading.options)?, reading);
    let mut function = Function {
        name: found.name.to_owned(),
        label: found.label,
        shared_body: scrubber.shared(&body),
        body,
        is_passed_over: found.is_passed_over,
        ..Function::default()
    };
    scrub::shorten_stress_test(&mut function, reading);
    Ok(function)
}

/// It has a label, a directive or the comment that opens a function.
pub fn is_assembly(output: &str) -> bool {
    [":\n", "\n\t.", OPENING_COMMENT].iter().any(|sign| output.contains(sign))
}

pub fn is_selection(output: &str) -> bool {
    output.contains("Selected selection DAG: %bb.0")
}

/// The DAG of each function's first block, as `-debug-only=isel` prints it.
pub fn read_selection(output: &str, reading: Reading) -> Result<Vec<Function>> {
    let pattern =
        regex!(r"(?s)Selected selection DAG: %bb\.0 '([^:]*):[^']*'\n(.*?)\nTotal amount of phi nodes to update");
    let functions = pattern.captures_iter(output).map(|found| {
        let [name, body] = found.extract().1;
        scrubbed(
            Found { line: 0, name, label: format!("{name}:"), body, is_passed_over: false },
            Scrubber::Plain,
            reading,
        )
    });
    functions.collect()
}
