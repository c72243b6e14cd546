//! llvm-mc tests whose instructions are spelled out from a template.

use super::file::TestFile;
use super::language::Language;
use super::old_checks::{Arrangement, OldChecks, Place};
use super::source::Source;
use crate::error::{Error, Result};

const OPENING: &str = "//  INSTS=";

/// Needs no parsing, as it is asked of every test in assembly.
pub(super) fn has_template(text: &[u8]) -> bool {
    memchr::memmem::find(text, OPENING.as_bytes()).is_some()
}

/// The test with the instructions that its template stands for, if it has one.
pub fn with_template_expanded(text: &[u8], language: Language) -> Result<Option<Vec<u8>>> {
    if language != Language::Assembly || !has_template(text) {
        return Ok(None);
    }
    let source = Source::new(text);
    let file = source.parse(language);
    expand_templates(&file)?.map(|instructions| with_instructions(&file, &instructions)).transpose()
}

/// The instructions that a test's `//  INSTS=` section stands for, if it has one.
fn expand_templates(file: &TestFile) -> Result<Option<Vec<String>>> {
    const MAX_STEPS: usize = 1 << 20;
    let lines = file.lines.iter().map(|line| line.text.split('#').next().unwrap_or_default().trim_end()).enumerate();
    let section = lines.skip_while(|(_, text)| *text != OPENING).take_while(|(_, text)| text.starts_with("//"));
    let mut tokens: Vec<(&str, Vec<&str>)> = Vec::new();
    let (mut is_open, mut first_line) = (false, None);
    for (index, text) in section {
        first_line.get_or_insert(index + 1);
        let malformed = |message: String| Err(Error::Malformed { line: index + 1, message });
        let indented = |width: usize| {
            text.get(2 + width..).filter(|rest| crate::text::indentation(&text[2..]) == width && !rest.is_empty())
        };
        match (tokens.last_mut().filter(|_| is_open), indented(2).and_then(|it| it.strip_suffix('=')), indented(6)) {
            _ if text == "//" => is_open = false,
            (Some((_, values)), _, Some(value)) => values.push(value),
            (Some(_), ..) => return malformed("a token's value must be indented by six spaces".into()),
            (None, Some(name), _) if !name.is_empty() => {
                if tokens.iter().any(|(defined, _)| *defined == name) {
                    return malformed(format!("the token `{name}` is defined twice"));
                }
                tokens.push((name, Vec::new()));
                is_open = true;
            }
            (None, ..) => return malformed("expected a token's definition, as `//  <name>=`".into()),
        }
    }
    let Some(first_line) = first_line else { return Ok(None) };
    let (mut pending, mut instructions) = (vec!["INSTS".to_owned()], Vec::new());
    for _ in 0..MAX_STEPS {
        let Some(text) = pending.pop() else { return Ok(Some(instructions)) };
        match tokens.iter().find(|(name, _)| text.contains(name)) {
            Some(_) if text.len() > 1 << 10 => break,
            Some((name, values)) => pending.extend(values.iter().rev().map(|value| text.replacen(name, value, 1))),
            None => instructions.push(text),
        }
    }
    Err(Error::Limit { what: format!("the template at line {first_line}"), limit: "a million expansions of 1 KB" })
}

/// The test's leading comments, followed by the instructions that its template stands for.
fn with_instructions(file: &TestFile, instructions: &[String]) -> Result<Vec<u8>> {
    let leading = file.lines.iter().take_while(|line| line.text.is_empty() || line.text.starts_with("//")).count();
    let old = OldChecks::new(file, Arrangement::BelowEachLine, |_| None);
    let is_prose = |index: &usize| {
        let line = &file.lines[*index];
        line.code().starts_with("//") && line.prefix().is_none() && old.place(*index) != Place::Trailer
    };
    if let Some(index) = (leading..file.lines.len()).find(is_prose) {
        let message = "all below a template is regenerated; move this comment above it".into();
        return Err(Error::Malformed { line: index + 1, message });
    }
    let end = file.lines[..leading].iter().rposition(|line| !line.text.is_empty()).map_or(0, |last| last + 1);
    let mut bytes = file.edited(|index, line| (index < end).then_some(line.bytes.into()));
    bytes.extend(file.newline.iter().filter(|_| !bytes.ends_with(b"\n")).collect::<Vec<_>>());
    instructions.iter().for_each(|text| bytes.extend([file.newline, text.as_bytes(), file.newline].concat()));
    Ok(bytes)
}
