//! Where the functions of an output start and end, so that a check for one is not given a line of another.

use rustc_hash::FxHashSet;

use super::align::{Step, Subject};
use crate::filecheck::Directive;
use crate::syntax::name_in_label;

/// A function's name may be announced, as by `.globl`, this many lines before its start.
const ANNOUNCED_WITHIN: usize = 8;

/// For each line of output, the first line of the function that it is in.
fn owners(subject: &Subject) -> Vec<Option<usize>> {
    let (input, functions) = (&subject.matcher.input, &subject.code.functions);
    let is_own = |name: &str| functions.contains(name) || functions.contains(name.trim_start_matches('_'));
    // IR and MLIR have braces. In assembly and MIR, the depth stays 0.
    let (mut owner, mut depth, mut announced) = (None, 0, FxHashSet::default());
    let of_line = |line: usize| {
        let text = input.line(line).trim();
        let word = text.split([' ', '\t']).next().unwrap_or_default();
        announced.extend(text.split_once("-- Begin function ").map(|(_, name)| name));
        let is_named =
            |name: &str| is_own(name) || announced.contains(name) || announced.contains(name.trim_start_matches('_'));
        let opens = text.ends_with('{');
        if opens && depth == 0 && (word == "define" || word.ends_with("func")) && text.contains('@') {
            (owner, depth) = (Some(line), 1);
        } else if depth > 0 {
            depth += i32::from(opens) - i32::from(text.starts_with('}'));
            return if depth == 0 { owner.take() } else { owner };
        } else if word.strip_suffix(':').is_some_and(is_named)
            || text.strip_suffix(">:").and_then(|it| it.split_once(" <")).is_some_and(|(_, name)| is_own(name))
            || input.line(line).strip_prefix("name:").is_some_and(|name| is_own(name.trim()))
        {
            owner = Some(line);
        } else if text == "..." || text.contains("-- End function") || [".size", ".cfi_endproc"].contains(&word) {
            return owner.take();
        }
        owner
    };
    (0..input.line_count()).map(of_line).collect()
}

fn name_at(start: &str) -> &str {
    let start = start.trim();
    match start.strip_prefix("name:") {
        Some(name) => name.trim(),
        None if start.ends_with('{') || start.ends_with(">:") => name_in_label(start),
        None => start.split(':').next().unwrap_or(start),
    }
}

/// The first check, and its line, that an edit takes into another function than the one whose start was checked last.
/// A check that is written within a function is meant for that one.
pub fn first_stray(subject: &Subject, steps: &[Step]) -> Option<(usize, usize)> {
    let (input, owners) = (&subject.matcher.input, owners(subject));
    let owner = |line: usize| owners.get(line).copied().flatten();
    let is_start = |line: &usize| owner(*line) == Some(*line);
    let placed = || steps.iter().filter_map(|step| Some((step, input.line_at(step.found.as_ref()?.range.start))));
    let starts: FxHashSet<usize> = placed().map(|(_, line)| line).filter(is_start).collect();
    let (mut current, mut previous) = (None, 0);
    for (step, line) in placed() {
        let check = &subject.checks[step.check];
        let gains_lines = check.directive == Directive::Next && line > previous + 1;
        previous = line;
        if is_start(&line) {
            current = Some(line);
        } else if let Some(heading) = subject.heading(step.check) {
            let announced = (line..line + ANNOUNCED_WITHIN).find(is_start);
            current = announced.filter(|&start| input.line(start).contains(&heading.name)).or(owner(line));
        } else if let Some(other) = owner(line).filter(|&other| current.is_some_and(|own| own != other))
            && (step.rewrite.is_some() || step.is_moved || gains_lines)
            && !(check.directive == Directive::Dag && starts.contains(&other))
        {
            let [own, name] = [current?, other].map(|start| name_at(input.line(start)));
            // The compiler may have moved the body into a helper, such as `f.omp_outlined`.
            let is_helper =
                own.len() > 2 && name.contains(own) && !subject.code.functions.contains(name.trim_start_matches('_'));
            if !is_helper && !subject.code.is_within(check.line, name) {
                return Some((step.check, line));
            }
        }
    }
    None
}
