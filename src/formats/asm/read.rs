//! Cuts assembly into functions.

use rustc_hash::FxHashSet;

use super::extent::{OPENING_COMMENT, whole_body};
use super::generic;
use super::scrubbers::Scrubber;
use super::shape::Found;
use super::targets::Target;
use crate::error::Result;
use crate::generate::upstream::shorten_stress_test;
use crate::generate::{Lines, Listing, Reading, Unit, scrub};
use crate::text::regex;

pub fn read(output: &str, reading: Reading) -> Result<Listing> {
    let lines = Lines::of(output);
    let target = reading.triple.and_then(|triple| Target::of_triple(triple, reading.release));
    let mut found = target.map(|target| target.find(&lines, reading.release)).unwrap_or_default();
    let others = generic::find(&lines, &found, reading.source_functions);
    // ARM64EC's `"#f"` is the source's `f`.
    let renamed: FxHashSet<usize> = others.iter().map(|other| other.line).collect();
    found.retain(|function| !(function.is_passed_over && renamed.contains(&function.line)));
    // Upstream gives up on a target that it does not know, so there it has no result to keep to.
    found.extend(others.into_iter().map(|other| Found { is_passed_over: target.is_some(), ..other }));
    found.sort_by_key(|function| function.line);
    let scrubber = target.map_or(Scrubber::Plain, |target| target.scrubber);
    let nexts = Vec::from_iter(found.iter().skip(1).map(|next| next.line).chain([lines.lines.len()]));
    let functions = found.into_iter().zip(nexts).map(|(mut found, next)| {
        let mut rest = whole_body(&lines, found.body, next);
        // Where upstream has no result, there is none to keep to.
        let is_free = reading.is_verbatim || target.is_none() || found.is_passed_over;
        found.body = rest.take_if(|_| is_free).unwrap_or(found.body);
        let symbol =
            lines.lines[found.line].split_once(':').map(|(symbol, _)| symbol).filter(|it| it.contains(found.name));
        // RUN lines for ELF and for Mach-O may share the label.
        let strict_label = symbol.filter(|_| found.label.ends_with(':')).map(|symbol| match symbol.strip_prefix('_') {
            Some(bare) if bare == found.name => format!("{{{{^_?}}}}{bare}:"),
            _ if symbol == found.name => format!("{{{{^_?}}}}{symbol}:"),
            _ => format!("{{{{^}}}}{symbol}:"),
        });
        let function = scrubbed(found, &lines, scrubber, reading)?;
        // SPIR-V lists all names ahead of the code, so only the line that opens a function can be its label.
        let opening = function.body.lines().next().filter(|line| line.contains(OPENING_COMMENT));
        let strict_label = strict_label.or(opening.map(|line| format!("{}{{{{$}}}}", line.trim())));
        Ok(Unit { strict_label, is_cut_short: rest.is_some(), ..function })
    });
    functions.collect()
}

fn scrubbed(found: Found, lines: &Lines, scrubber: Scrubber, reading: Reading) -> Result<Unit> {
    let body = scrubber.apply(scrub::filtered(lines.body(found.body), reading.options)?, reading);
    let mut function = Unit {
        name: found.name.to_owned(),
        label: found.label,
        anchor: found.line,
        shared_body: scrubber.shared(&body),
        body,
        is_passed_over: found.is_passed_over,
        ..Unit::default()
    };
    shorten_stress_test(&mut function, reading);
    Ok(function)
}

/// It has a label, a directive or the comment that opens a function.
pub fn is_assembly(output: &str) -> bool {
    [":\n", "\n\t.", OPENING_COMMENT].iter().any(|sign| output.contains(sign))
}

/// The DAG of each function's first block, as `-debug-only=isel` prints it.
pub fn read_selection(output: &str, reading: Reading) -> Result<Listing> {
    let pattern =
        regex!(r"(?s)Selected selection DAG: %bb\.0 '([^:]*):[^']*'\n(.*?)\nTotal amount of phi nodes to update");
    let lines = Lines::of(output);
    let functions = pattern.captures_iter(output).map(|found| {
        let [name, body] = found.extract().1;
        scrubbed(
            Found { line: lines.index_of(name), name, label: format!("{name}:"), body, is_passed_over: false },
            &lines,
            Scrubber::Plain,
            reading,
        )
    });
    functions.collect()
}
