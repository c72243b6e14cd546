//! Machine IR, and GlobalISel's value tracking.

use super::scrub::{self, Verdict};
use super::{Function, GAP, Reading, Signature, registers};
use crate::error::Result;
use crate::syntax::Definition;
use crate::text::{consists_of, is_word, lines_with_offsets, regex};

pub fn is_mir(output: &str) -> bool {
    output.contains("---\nname:")
}

pub fn is_value_tracking(output: &str) -> bool {
    output.contains("name: @") && (output.contains(" KnownBits:") || output.contains(" FPClasses:"))
}

pub fn read(output: &str, reading: Reading) -> Result<Vec<Function>> {
    let mut functions = Vec::new();
    let mut lines = lines_with_offsets(output);
    while lines.any(|(_, line)| line == "---") {
        let Some((start, line)) = lines.next() else { break };
        let Some(definition) = Definition::of_mir(line.trim_start()) else { continue };
        let starts_body = |line: &str| line.strip_prefix("body:").is_some_and(|rest| rest.trim() == "|");
        let Some((body_line, heading)) = lines.find(|(_, line)| starts_body(line)) else { break };
        let Some((end, _)) = lines.find(|(_, line)| *line == "...") else { break };
        let body = &output[body_line + heading.len() + 1..end];
        let body = body.strip_suffix('\n').unwrap_or(body);
        let written = line.trim_start()["name:".len()..].trim();
        let body = match (reading.release.filters_mir(), reading.is_verbatim) {
            (false, _) => registers::named(body, reading),
            (true, false) => filtered(&registers::named(body, reading), reading)?,
            // A register whose definition is filtered out can have no variable.
            (true, true) => registers::named(&filtered(body, reading)?, reading),
        };
        functions.push(Function {
            name: definition.name().to_owned(),
            label: format!("name: {written}"),
            strict_label: Some(format!("{{{{^}}}}name: {written}{{{{$}}}}")),
            signature: Signature {
                attributes: fixed_stack(&output[start..body_line]).to_owned(),
                ..Signature::default()
            },
            shared_body: with_addresses_as(&body, "<0x000000>"),
            body,
            is_passed_over: !consists_of(written, |byte| is_word(byte) || b".-".contains(&byte)),
        });
    }
    Ok(functions)
}

/// Metadata that has no number is printed as its address, on which no two runs agree.
pub fn with_addresses_as(text: &str, replacement: &str) -> Option<String> {
    text.contains("<0x").then(|| regex!("<0x[0-9a-f]{6,}>").replace_all(text, replacement).into_owned())
}

fn fixed_stack(properties: &str) -> &str {
    let entries = properties.split_once("\nfixedStack:").and_then(|(_, rest)| rest.find('\n').map(|at| &rest[at..]));
    entries
        .and_then(|entries| entries.split_once("\nstack:"))
        .map_or("", |(entries, _)| entries.trim_start_matches('\n'))
}

fn filtered(body: &str, reading: Reading) -> Result<String> {
    if reading.options.filters.is_empty() || !(reading.release.mir_filters_leave_gaps() || reading.is_verbatim) {
        return Ok(scrub::filtered(body, reading.options)?.into_owned());
    }
    let mut lines = Vec::new();
    for (line, verdict) in scrub::verdicts(body, reading.options)? {
        let is_block_label = line.trim_start().starts_with("bb.") && line.ends_with(':');
        let line = if matches!(verdict, Verdict::Keep) || is_block_label { line } else { GAP };
        if line != GAP || lines.last() != Some(&GAP) {
            lines.push(line);
        }
    }
    lines.pop_if(|last| *last == GAP);
    Ok(lines.join("\n"))
}

/// Each body starts with an empty line, which stands where a machine function has its first block's label.
pub fn read_value_tracking(output: &str, reading: Reading) -> Result<Vec<Function>> {
    let pattern = regex!(concat!(
        r"(?m)name: *@(.+)((?:[ \t\n]*%[0-9A-Za-z_]+:[-0-9A-Za-z_]+ *",
        r"(?:KnownBits:[01?]+ SignBits:[0-9]+(?: IsKnownNeverZero:[01])?|FPClasses:\([^)]*\) SignBitKnown:[01?])$)+)"
    ));
    let functions = pattern.captures_iter(output).map(|found| {
        let (empty, values) = found[2].split_once('\n').unwrap_or(("", &found[2]));
        Ok(Function {
            name: found[1].to_owned(),
            label: format!("name: @{}", &found[1]),
            strict_label: Some(format!("name: @{}{{{{$}}}}", &found[1])),
            body: scrub::keeping_indentation(&format!("{empty}\n{}", filtered(values, reading)?), false),
            is_passed_over: !consists_of(&found[1], |byte| is_word(byte) || byte == b'-'),
            ..Function::default()
        })
    });
    functions.collect()
}
