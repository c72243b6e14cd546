//! Cuts machine IR into functions.

use super::registers;
use crate::error::Result;
use crate::generate::{Body, GAP, Lines, Listing, Reading, Signature, Unit, scrub, with_addresses_as};
use crate::syntax::Definition;
use crate::text::{consists_of, is_word};

pub fn read(output: &str, reading: Reading) -> Result<Listing> {
    let (mut listing, output) = (Listing::default(), Lines::of(output));
    let mut lines = output.lines.iter().copied().enumerate();
    while lines.any(|(_, line)| line == "---") {
        let Some((anchor, line)) = lines.next() else { break };
        let Some(definition) = Definition::of_mir(line.trim_start()) else { continue };
        let starts_body = |line: &str| line.strip_prefix("body:").is_some_and(|rest| rest.trim() == "|");
        let Some((heading, _)) = lines.find(|(_, line)| starts_body(line)) else { break };
        let Some((end, _)) = lines.find(|(_, line)| *line == "...") else { break };
        let body = output.between(heading + 1, end);
        let body = output.body(body.strip_suffix('\n').unwrap_or(body));
        let written = line.trim_start()["name:".len()..].trim();
        let body = match (reading.release.filters_mir(), reading.is_verbatim) {
            (false, _) => registers::named(body, reading),
            (true, false) => filtered(registers::named(body, reading), reading)?,
            // A register whose definition is filtered out can have no variable.
            (true, true) => registers::named(filtered(body, reading)?, reading),
        };
        listing.units.push(Unit {
            name: definition.name().to_owned(),
            label: format!("name: {written}"),
            strict_label: Some(format!("{{{{^}}}}name: {written}{{{{$}}}}")),
            anchor,
            signature: Signature { attributes: fixed_stack(&output, anchor..heading), ..Signature::default() },
            shared_body: with_addresses_as(&body, "<0x000000>").map(|text| body.rewritten(text)),
            body,
            is_passed_over: !consists_of(written, |byte| is_word(byte) || b".-".contains(&byte)),
            is_cut_short: false,
        });
    }
    Ok(listing)
}

/// The heading and its entries.
fn fixed_stack(output: &Lines, properties: std::ops::Range<usize>) -> Body {
    let find = |heading| properties.clone().find(|&index| output.lines[index].starts_with(heading));
    let (start, end) = (find("fixedStack:"), find("stack:"));
    let entries = start.zip(end).into_iter().flat_map(|(start, end)| start + 1..end).map(|at| (output.lines[at], at));
    [("fixedStack:", start.unwrap_or(properties.start))].into_iter().chain(entries).collect()
}

pub fn filtered(body: Body, reading: Reading) -> Result<Body> {
    if reading.options.filters.is_empty() || !(reading.release.mir_filters_leave_gaps() || reading.is_verbatim) {
        return scrub::filtered(body, reading.options);
    }
    let rows = body.rows().zip(scrub::kept_by_filters(&body, reading.options)?).map(|((line, origin), is_kept)| {
        let is_block_label = line.trim_start().starts_with("bb.") && line.ends_with(':');
        (if is_kept || is_block_label { line } else { GAP }, origin)
    });
    let mut rows: Vec<_> = rows.collect();
    rows.dedup_by(|next, last| next.0 == GAP && last.0 == GAP);
    rows.pop_if(|last| last.0 == GAP);
    Ok(rows.into_iter().collect())
}
