//! Functions in PTX and SPIR-V, which have no labels.

use rustc_hash::FxHashMap;

use super::shape::Found;
use crate::generate::Lines;
use crate::text::{split_run, unquoted};

/// `.visible .func (result) name(parameters) // comment`, then the body, then the closing comment.
pub fn find_ptx<'a>(output: &Lines<'a>) -> Vec<Found<'a>> {
    let mut found = Vec::new();
    let mut resume = 0;
    for (index, line) in output.lines.iter().enumerate() {
        let Some(name) = ptx_name(line).filter(|_| index >= resume) else { continue };
        let rest = &output.output[output.offset_of(name)..];
        let Some(closing) = rest.find(')').map(|at| &rest[at + 1..]) else { continue };
        let has_comment = closing.trim_start().starts_with("//");
        let before_body = if has_comment { closing.trim_start() } else { closing };
        let Some((_, rest)) = before_body.split_once('\n').filter(|(first, _)| has_comment || first.is_empty()) else {
            continue;
        };
        let Some(end) = rest.find("// -- End function") else { break };
        resume = output.index_of(&rest[end..]);
        found.push(Found {
            line: index,
            name,
            label: format!("{name}("),
            body: rest[..end].trim_end(),
            is_passed_over: false,
        });
    }
    found
}

fn ptx_name(line: &str) -> Option<&str> {
    let mut rest = line;
    while let Some(directive) = rest.strip_prefix('.') {
        let (word, after) = split_run(directive, |byte| byte.is_ascii_lowercase());
        rest = matches!(word, "func" | "visible" | "weak" | "entry" | "noreturn" | "extern")
            .then_some(after.trim_start())?;
    }
    let rest = Some(rest).filter(|rest| rest.len() < line.len())?;
    let rest = if rest.starts_with('(') { rest.split_once(')')?.1.trim_start() } else { rest };
    Some(rest.split_once('(')?.0)
}

/// Upstream finds only the first named function of a module.
pub fn find_spirv<'a>(output: &Lines<'a>) -> Vec<Found<'a>> {
    let named = output.lines.iter().enumerate().filter_map(|(index, line)| {
        let (id, name) = line.trim().strip_prefix("OpName ")?.split_once(' ')?;
        Some((id, (index, unquoted(name))))
    });
    let names: FxHashMap<&str, (usize, &str)> = named.collect();
    let mut found = Vec::new();
    for (index, line) in output.lines.iter().enumerate() {
        let Some(&(named_at, name)) = line.trim().split_once(" = OpFunction ").and_then(|(id, _)| names.get(id)) else {
            continue;
        };
        let Some(length) = output.lines[index..].iter().position(|line| line.contains("OpFunctionEnd")) else { break };
        let body = output.between(index, index + length + 1).trim_start();
        let body = &body[..body.rfind("OpFunctionEnd").unwrap_or(0) + "OpFunctionEnd".len()];
        found.push((named_at, Found { line: index, name, label: name.to_owned(), body, is_passed_over: true }));
    }
    let first = found.iter().map(|(named_at, _)| *named_at).min();
    let label_of = |function: &Found| format!("Begin function {}{{{{$}}}}", function.name);
    let mark = |(named_at, function)| match first == Some(named_at) {
        true => Found { is_passed_over: false, ..function },
        false => Found { label: label_of(&function), ..function },
    };
    found.into_iter().map(mark).collect()
}
