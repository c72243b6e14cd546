//! Tests in IR: where functions and strings are, and where checks go.

use super::definition::Definition;
use super::language::Language;
use super::layout::{Entry, Layout, Section, Slot, Spacing};
use super::line::Line;
use super::placement::Placement;
use crate::text::after_digits;

pub(super) fn find_contexts(lines: &mut [Line], language: Language) {
    let mut in_string = false;
    let mut function = None;
    let mut is_machine_function = false;
    let mut depth = 0_usize;
    for (index, line) in lines.iter_mut().enumerate() {
        line.context.starts_in_string = in_string;
        let code = line.code();
        if language == Language::Mir && (code == "..." || line.text.starts_with("---")) {
            (function, is_machine_function) = (None, false);
        } else if language == Language::Mir && function.is_none() && Definition::of_mir(code).is_some() {
            (function, is_machine_function) = (Some(index), true);
        } else if !is_machine_function && Definition::of_ir(code).is_some() {
            (function, depth) = (Some(index), 0);
        }
        line.context.set_function(function);
        if is_machine_function || language.is_comment_or_blank(line) {
            continue;
        }
        let mut closed_last = false;
        for &byte in line.bytes {
            match byte {
                b'"' => in_string = !in_string,
                _ if in_string || byte.is_ascii_whitespace() => continue,
                b';' => break,
                b'{' => depth += 1,
                b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            closed_last = byte == b'}';
        }
        // YAML has quoting rules of its own, and its strings do not span lines in tests.
        in_string &= language == Language::Ir;
        line.context.ends_in_string = in_string;
        if closed_last && depth == 0 {
            function = None;
        }
    }
}

/// Checks go below a function's first line and its comments. With `is_for_opt`, the test is re-indented, has checks on
/// globals, and loses stale checks between functions.
pub fn layout<'a>(placement: &Placement<'a>, is_for_opt: bool) -> Layout<'a> {
    // In these parts for `split-file`, indentation has a meaning.
    let is_indented = |name: &str| [".yaml", ".yml", ".py", ".mir"].iter().any(|it| name.ends_with(it));
    let parts = if is_for_opt { placement.file.parts() } else { Vec::new() };
    let indented_parts: Vec<_> =
        parts.into_iter().filter(|(name, _)| is_indented(name)).map(|(_, lines)| lines).collect();
    let mut awaiting_checks = None;
    // As upstream sees it: a function ends only at a line that is a lone brace.
    let mut in_function = false;
    let mut has_leading_globals = !is_for_opt;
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

        let spacing = if is_for_opt && !indented_parts.iter().any(|lines| lines.contains(&index)) {
            Spacing::Indented(indentation(placement, line))
        } else {
            Spacing::Trimmed
        };
        let is_filler = (in_function && code == ";") || ((in_function || is_for_opt) && line.is_separator(";"));
        let is_stale =
            is_own && (in_function || (is_for_opt && (dropped_previous || code.contains('@') || code.contains("[["))));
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
    if is_for_opt {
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

#[cfg(test)]
mod tests {
    use crate::syntax::{Language, Source};

    #[test]
    fn functions_and_strings_are_found() {
        let source = Source::new(b"define { i8 } @f() {\n  ; }\n} ; end\n@s = constant c\"a \n; b\"\n");
        let contexts: Vec<_> = source.parse(Language::Ir).lines.iter().map(|line| line.context).collect();
        assert_eq!(contexts.iter().map(|c| c.function()).collect::<Vec<_>>(), [Some(0), Some(0), Some(0), None, None]);
        assert!(contexts[3].ends_in_string && contexts[4].starts_in_string && !contexts[4].ends_in_string);
    }
}
