//! LLVM IR, as opt and clang print it.

use super::{Function, Listing, Reading, Signature, TbaaNames, scrub};
use crate::error::Result;
use crate::syntax::Definition;
use crate::text::{after_digits, consists_of, is_ir_name, is_word, lines_with_offsets, split_run};

/// In the order in which their checks are generated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalKind {
    NumberedVariable,
    NamedVariable,
    Attributes,
    Metadata,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    pub kind: GlobalKind,
    /// Of its line in the output.
    pub offset: usize,
    pub line: String,
}

pub fn is_ir(output: &str) -> bool {
    output.lines().any(|line| ["; ModuleID = ", "source_filename = ", "define "].iter().any(|it| line.starts_with(it)))
}

pub fn read(output: &str, reading: Reading) -> Result<Listing> {
    let mut listing = Listing::default();
    let mut lines = lines_with_offsets(output);
    let mut attributes = "";
    while let Some((offset, line)) = lines.next() {
        let code = line.trim_start();
        if let Some(definition) = Definition::of_ir(code).filter(|_| code.ends_with('{')) {
            let Some((end, _)) = lines.find(|(_, line)| *line == "}") else { break };
            let body = &output[offset + line.len() + 1..end];
            listing.functions.push(function(definition, code, attributes, body, reading)?);
        } else if let Some(kind) = global_kind(line) {
            listing.globals.push(Global { kind, offset, line: line.to_owned() });
        } else if line.starts_with("; ModuleID = ") || line.starts_with("source_filename = ") {
            listing.preamble_length += line.len();
        }
        if !code.is_empty() {
            attributes = code.strip_prefix("; Function Attrs: ").unwrap_or_default();
        }
    }
    if reading.options.names_tbaa_types(reading.release) {
        listing.tbaa = TbaaNames::of(output, &listing.globals);
    }
    Ok(listing)
}

fn function(definition: Definition, line: &str, attributes: &str, body: &str, reading: Reading) -> Result<Function> {
    let options = reading.options;
    let (return_type, rest) = line["define".len()..].split_once('@').unwrap_or_default();
    let mut signature = Signature { arguments: "(".into(), ..Signature::default() };
    if options.checks_signature() {
        signature.return_type = return_type.trim_start().to_owned();
        signature.arguments = scrub::keeping_indentation(rest[definition.spelling.len()..].trim(), false);
    }
    // Upstream passes over a list that holds anything else, such as `allockind("alloc")`.
    if options.check_attributes && consists_of(attributes, |byte| is_word(byte) || b" ():,".contains(&byte)) {
        signature.attributes = attributes.to_owned();
    }
    let mut function = Function {
        name: definition.name().to_owned(),
        label: definition.spelling.to_owned(),
        signature,
        body: scrub::keeping_indentation(&scrub::filtered(body, options)?, options.scrub_attributes),
        is_passed_over: definition.spelling.starts_with('"'),
        ..Function::default()
    };
    scrub::shorten_stress_test(&mut function, reading);
    scrub::replace_values(&mut function, options)?;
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
