//! IR tests: checks go below a function's first line and its comments.

use super::{Entry, Layout, Placement, Slot, Spacing};
use crate::checks::Section;
use crate::kind::Kind;
use crate::syntax::{Definition, Line};
use crate::text::after_digits;

pub fn layout<'a>(placement: &Placement<'a>) -> Layout<'a> {
    // Tests of opt are re-indented, have checks on globals, and lose stale checks between functions.
    let is_opt = placement.kind == Kind::Opt;
    // In these parts for `split-file`, indentation has a meaning.
    let is_indented = |name: &str| [".yaml", ".yml", ".py", ".mir"].iter().any(|it| name.ends_with(it));
    let parts = if is_opt { placement.file.parts() } else { Vec::new() };
    let indented_parts: Vec<_> =
        parts.into_iter().filter(|(name, _)| is_indented(name)).map(|(_, lines)| lines).collect();
    let mut awaiting_checks = None;
    // As upstream sees it: a function ends only at a line that is a lone brace.
    let mut in_function = false;
    let mut has_leading_globals = !is_opt;
    let mut dropped_previous = false;
    let mut layout = placement.walk(|layout, index, line| {
        let (code, is_own) = (line.code(), placement.owns(line));
        if let Some(name) = awaiting_checks {
            if code.is_empty() {
                return;
            } else if code.starts_with(';') && !is_own {
                return layout.keep(index);
            }
            layout.push(Entry::Slot(Slot::Function { name, line: index, is_inside_block: false }));
            awaiting_checks = None;
        }
        let definition = Definition::of_ir(code);
        let is_wanted = |it: &Definition| (it.has_simple_name() && !in_function) || (placement.wants)(it.name());
        let definition = definition.filter(is_wanted);
        if definition.is_some() && !std::mem::replace(&mut has_leading_globals, true) {
            layout.push(Entry::Slot(Slot::Globals { section: Section::Leading, line: index }));
        }

        let spacing = if is_opt && !indented_parts.iter().any(|lines| lines.contains(&index)) {
            Spacing::Indented(indentation(placement, line))
        } else {
            Spacing::Trimmed
        };
        let is_filler = (in_function && code == ";") || ((in_function || is_opt) && line.is_separator(";"));
        let is_stale =
            is_own && (in_function || (is_opt && (dropped_previous || code.contains('@') || code.contains("[["))));
        dropped_previous = is_filler || is_stale;
        if !is_filler {
            layout.push(if is_stale { Entry::Dropped(index, spacing) } else { Entry::Kept(index, spacing) });
        }
        in_function &= code != "}";
        let selected = placement.timeline.at(index).function.as_deref();
        if let Some(name) =
            definition.map(Definition::name).filter(|name| selected.is_none_or(|selected| selected == *name))
        {
            (awaiting_checks, in_function) = (Some(name), true);
        }
    });
    if let Some(name) = awaiting_checks {
        placement.close_last_function(&mut layout, name);
    }
    if is_opt {
        layout.push(Entry::Slot(Slot::Globals { section: Section::Trailing, line: usize::MAX }));
    }
    layout
}

fn indentation(placement: &Placement, line: &Line) -> usize {
    let after_value = || after_digits(after_digits(line.code().strip_prefix('i')?)?.strip_prefix(' ')?);
    let is_switch_case =
        || after_value().and_then(|rest| rest.strip_prefix(", label %")).is_some_and(|rest| !rest.is_empty());
    let is_nested = line.code().starts_with("#dbg_")
        || (placement.timeline.initial.follows_ir_layout(placement.release) && is_switch_case());
    if is_nested { 4 } else { 2 }
}
