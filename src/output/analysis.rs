//! What opt's analyses and loop passes print for each function.

use super::{Function, GAP, Reading, scrub};
use crate::error::Result;
use crate::text::{consists_of, is_ir_name, regex};

const ANALYSIS: &str = "Printing analysis ";
const LOOP: &str = ": Checking a loop in ";
const VPLAN: &str = "VPlan for loop in ";

pub fn is_analysis(output: &str) -> bool {
    [ANALYSIS, LOOP, VPLAN].iter().any(|marker| output.contains(marker))
}

pub fn read(output: &str, reading: Reading) -> Result<Vec<Function>> {
    let names_analysis = output.contains(ANALYSIS);
    let is_vplan = !names_analysis && !output.contains(LOOP);
    let pieces: Vec<&str> = if names_analysis {
        output.split(ANALYSIS).skip(1).collect()
    } else if is_vplan {
        output.split(VPLAN).skip(1).collect()
    } else {
        regex!("(?:LV|LDist|HashRecognize): Checking a loop in ").split(output).skip(1).collect()
    };
    let mut functions = Vec::new();
    for piece in pieces {
        let Some((heading, body)) = piece.split_once('\n') else { continue };
        let Some((name, is_usual)) = function_in(heading, names_analysis) else { continue };
        let mut function = Function {
            name: name.to_owned(),
            label: format!("{}'{name}'", if is_vplan { VPLAN } else { "" }),
            strict_label: heading.contains(" for function ").then(|| format!("for function '{name}'")),
            is_passed_over: !is_usual
                || !consists_of(name, is_ir_name)
                || (is_vplan && !reading.release.knows_vplans()),
            ..Function::default()
        };
        if is_vplan {
            function.body = scrub::filtered(body.strip_suffix('\n').unwrap_or(body), reading.options)?.into_owned();
        } else {
            let leading_blanks = &body[..body.len() - body.trim_start().len()];
            let skipped = leading_blanks.rfind('\n').map_or(0, |at| at + 1);
            let body = if reading.is_verbatim { body } else { &body[skipped..] };
            function.body = scrub::keeping_indentation(&scrub::filtered(body, reading.options)?, false);
        }
        scrub::shorten_stress_test(&mut function, reading);
        // Upstream takes a second report on a function, such as one for each loop, for a conflict.
        match functions.last_mut().filter(|last: &&mut Function| reading.is_verbatim && last.name == function.name) {
            Some(last) => last.body = format!("{}\n{GAP}\n{}", last.body.trim_end(), function.body),
            None => functions.push(function),
        }
    }
    Ok(functions)
}

/// The function that a heading names, and whether the heading is of the form that upstream knows.
fn function_in(heading: &str, names_analysis: bool) -> Option<(&str, bool)> {
    if !names_analysis {
        return Some((heading.split('\'').nth(1)?, true));
    }
    let (analysis, rest) = heading.split_once(" for function '")?;
    let (name, rest) = rest.rsplit_once('\'')?;
    let is_plain = consists_of(analysis, |byte| crate::text::is_word(byte) || b" -'".contains(&byte));
    Some((name, is_plain && analysis.starts_with('\'') && rest.trim_end() == ":"))
}
