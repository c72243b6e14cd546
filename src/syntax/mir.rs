//! Tests of machine IR: checks go at the top of a function's body, or inside its only block.

use rustc_hash::FxHashSet;

use super::definition::Definition;
use super::file::TestFile;
use super::language::Language;
use super::layout::{Entry, Layout, Slot, Spacing};
use super::placement::Placement;
use crate::text::{consists_of, is_word, split_run};

#[derive(Clone, Copy)]
enum State<'a> {
    Outside,
    Document,
    Properties(&'a str),
    /// In the only block, above its first instruction.
    BlockHead(&'a str),
    Body,
    /// In a test written in IR.
    IrHead(&'a str),
    IrBody,
}

pub fn layout<'a>(placement: &Placement<'a>) -> Layout<'a> {
    let has_one_block = functions_with_one_block(placement.file);
    let mut state = State::Outside;
    let mut layout = placement.walk(|layout, index, line| {
        let code = line.code();
        let slot = |name, is_inside_block| Entry::Slot(Slot::Function { name, line: index, is_inside_block });
        match state {
            State::BlockHead(name) if !belongs_to_block_head(code) => {
                layout.push(slot(name, true));
                state = State::Body;
            }
            State::IrHead(name) if !code.is_empty() && !code.starts_with(';') => {
                layout.push(slot(name, false));
                state = State::IrBody;
            }
            _ => {}
        }
        match state {
            State::Outside => layout.keep(index),
            _ if placement.owns(line) => layout.push(Entry::Dropped(index, Spacing::Trimmed)),
            _ if code == ";" => {}
            _ => layout.keep(index),
        }

        let wanted = |definition: Option<Definition<'a>>| {
            definition.map(Definition::name).filter(|name| (placement.wants)(name))
        };
        let is_plain = |it: &Definition| consists_of(it.spelling, |byte| is_word(byte) || byte == b'.');
        state = match state {
            State::Outside if line.text.trim_end_matches(['|', ' ']) == "---" => State::Document,
            State::Outside => {
                match Definition::of_ir(code).filter(|_| placement.file.language == Language::Ir) {
                    Some(definition) if is_plain(&definition) => State::IrHead(definition.name()),
                    Some(definition) => wanted(Some(definition)).map_or(state, State::IrHead),
                    // YAML needs no `---` after a `...`.
                    None => wanted(Definition::of_mir(code)).map_or(state, State::Properties),
                }
            }
            State::Document | State::Body if code == "..." => State::Outside,
            State::Document => {
                Definition::of_mir(code).map_or(state, |definition| State::Properties(definition.name()))
            }
            State::Properties(name)
                if code.strip_prefix("body:").is_some_and(|rest| rest.trim_start().starts_with('|')) =>
            {
                if has_one_block.contains(name) {
                    State::BlockHead(name)
                } else {
                    layout.push(slot(name, false));
                    State::Body
                }
            }
            // Nor does it need a `...` before a `---`.
            State::Body => wanted(Definition::of_mir(line.text)).map_or(state, State::Properties),
            State::IrBody if code == "}" => State::Outside,
            State::IrBody => wanted(Definition::of_ir(code)).map_or(state, State::IrHead),
            _ => state,
        };
    });
    if let State::IrHead(name) = state {
        placement.close_last_function(&mut layout, name);
    }
    layout
}

fn is_block_label(code: &str) -> bool {
    code.strip_prefix("bb.").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit())) && code.ends_with(':')
}

/// Comments, the label, and properties such as `liveins:`.
fn belongs_to_block_head(code: &str) -> bool {
    let (word, rest) = split_run(code, |byte| byte.is_ascii_lowercase());
    code.is_empty()
        || code.starts_with(';')
        || is_block_label(code)
        || (!word.is_empty() && (rest == ":" || rest.starts_with(": ")))
}

fn functions_with_one_block<'a>(file: &TestFile<'a>) -> FxHashSet<&'a str> {
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for line in &file.lines {
        counts.extend(Definition::of_mir(line.code()).map(|definition| (definition.name(), 0)));
        counts.last_mut().into_iter().for_each(|(_, blocks)| *blocks += usize::from(is_block_label(line.code())));
    }
    counts.into_iter().filter(|(_, blocks)| *blocks == 1).map(|(name, _)| name).collect()
}
