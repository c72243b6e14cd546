//! Finds the functions and globals in a module.

use super::tbaa::type_names;
use crate::error::Result;
use crate::generate::upstream::{keeping_indentation, shorten_stress_test};
use crate::generate::{Global, GlobalKind, Lines, Listing, Reading, Signature, Unit, scrub};
use crate::syntax::Definition;
use crate::text::{after_digits, consists_of, is_ir_name, is_word, split_run};

pub fn read(output: &str, reading: Reading) -> Result<Listing> {
    let (mut listing, output) = (Listing::default(), Lines::of(output));
    let mut lines = output.lines.iter().copied().enumerate();
    let mut attributes = "";
    while let Some((index, line)) = lines.next() {
        let code = line.trim_start();
        if let Some(definition) = Definition::of_ir(code).filter(|_| code.ends_with('{')) {
            let Some((end, _)) = lines.find(|(_, line)| *line == "}") else { break };
            let parts = [attributes, code, output.between(index + 1, end)];
            listing.units.push(function(definition, parts, &output, reading)?);
        } else if let Some(kind) = global_kind(line) {
            listing.globals.push(Global { kind, offset: output.offset_of(line), origin: index, line: line.to_owned() });
        } else if line.starts_with("; ModuleID = ") || line.starts_with("source_filename = ") {
            listing.preamble_length += line.len();
        }
        if !code.is_empty() {
            attributes = code.strip_prefix("; Function Attrs: ").unwrap_or_default();
        }
    }
    if reading.options.names_tbaa_types(reading.release) {
        listing.type_names = type_names(output.output, &listing.globals).unwrap_or_default();
    }
    Ok(listing)
}

fn function(
    definition: Definition,
    [attributes, line, body]: [&str; 3],
    output: &Lines,
    reading: Reading,
) -> Result<Unit> {
    let options = reading.options;
    let (return_type, rest) = line["define".len()..].split_once('@').unwrap_or_default();
    let mut signature = Signature { arguments: "(".into(), ..Signature::default() };
    if options.checks_signature() {
        signature.return_type = return_type.trim_start().to_owned();
        signature.arguments =
            keeping_indentation(output.body(rest[definition.spelling.len()..].trim()), false).to_string();
    }
    // Upstream passes over a list that holds anything else, such as `allockind("alloc")`.
    if options.check_attributes && consists_of(attributes, |byte| is_word(byte) || b" ():,".contains(&byte)) {
        signature.attributes = output.body(attributes);
    }
    let mut function = Unit {
        name: definition.name().to_owned(),
        label: definition.spelling.to_owned(),
        anchor: output.index_of(line),
        signature,
        body: keeping_indentation(scrub::filtered(output.body(body), options)?, options.scrub_attributes),
        is_passed_over: definition.spelling.starts_with('"'),
        ..Unit::default()
    };
    shorten_stress_test(&mut function, reading);
    Ok(function)
}

fn global_kind(line: &str) -> Option<GlobalKind> {
    if let Some(rest) = line.strip_prefix('@') {
        let (name, rest) = split_run(rest, |byte| is_ir_name(byte) || matches!(byte, b'"' | b'\\'));
        let is_numbered = name.bytes().all(|byte| byte.is_ascii_digit());
        return rest.starts_with(" = ").then_some(if is_numbered {
            GlobalKind::NumberedVariable
        } else {
            GlobalKind::NamedVariable
        });
    }
    if let Some(rest) = line.strip_prefix("attributes #") {
        let inside = after_digits(rest)?.strip_prefix(" = {")?.strip_suffix('}')?;
        return (!inside.contains('}')).then_some(GlobalKind::Attributes);
    }
    let value = after_digits(line.strip_prefix('!')?)?.strip_prefix(" = ")?;
    value.strip_prefix("distinct ").unwrap_or(value).starts_with('!').then_some(GlobalKind::Metadata)
}
