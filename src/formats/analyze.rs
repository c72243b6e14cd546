//! What opt's analyses and loop passes print for each function.

use super::format::{About, Candidate, Format, IR_OPTIONS};
use super::ir::differ_only_in_names;
use super::looks::{ANALYSIS, LOOP, Looks, VPLAN};
use super::upstream::{Script, ToolPiece};
use crate::error::Result;
use crate::filecheck::{Directive, Pattern, Piece};
use crate::generate::upstream::{keeping_indentation, shorten_stress_test};
use crate::generate::values::{Occurrence, Sigil, ValueKind, kind, occurrence};
use crate::generate::{Block, GAP, Lines, Listing, Notation, Reader, Reading, Repair, Row, Unit, Variables, scrub};
use crate::options::Options;
use crate::release::Release;
use crate::syntax::{self, Layout, Placement};
use crate::text::{consists_of, is_ir_name, regex, split_digits, split_run};

pub struct Analyze;

static ANALYSES: Notation = Notation {
    read,
    is_in: |output| Looks::of(output) == Some(Looks::Analysis),
    write,
    are_alike: differ_only_in_names,
    closes_blocks: true,
    shares_variables: false,
    ..Notation::PLAIN
};

static ADDRESS: ValueKind = kind("GRP", Sigil::Address, "0x[0-9a-f]+");
static RECIPE: ValueKind = kind("VP", Sigil::Recipe, "%[0-9]+");

impl Format for Analyze {
    fn about(&self) -> &'static About {
        &About {
            name: "analyze",
            help: "Analyses printed by opt",
            tool: "opt",
            options: &["function"],
            ignored_options: |_| [IR_OPTIONS, &["include-generated-funcs"]].concat(),
            script: Script {
                name: "update_analyze_test_checks.py",
                tool_piece: |it| {
                    if it.analysis_takes_pipes() { ToolPiece::BeforeFileCheck } else { ToolPiece::FirstOfTwo }
                },
                ..Script::USUAL
            },
            ..About::USUAL
        }
    }

    fn recognizes(&self, run: &Candidate) -> bool {
        run.is_from_opt_or_llc(Looks::Analysis)
    }

    fn reader(&self, _: &Candidate, _: &Options) -> Option<Reader> {
        Some(Reader::of(&ANALYSES))
    }

    fn layout<'a>(&self, placement: &Placement<'a>) -> Layout<'a> {
        syntax::ir::layout(placement, false)
    }
}

fn read(output: &str, reading: Reading) -> Result<Listing> {
    let names_analysis = output.contains(ANALYSIS);
    let is_vplan = !names_analysis && !output.contains(LOOP);
    let pieces: Vec<&str> = if names_analysis {
        output.split(ANALYSIS).skip(1).collect()
    } else if is_vplan {
        output.split(VPLAN).skip(1).collect()
    } else {
        regex!("(?:LV|LDist|HashRecognize): Checking a loop in ").split(output).skip(1).collect()
    };
    let (mut functions, lines) = (Vec::new(), Lines::of(output));
    for piece in pieces {
        let Some((heading, body)) = piece.split_once('\n') else { continue };
        let Some((name, is_usual)) = function_in(heading, names_analysis) else { continue };
        let mut function = Unit {
            name: name.to_owned(),
            label: format!("{}'{name}'", if is_vplan { VPLAN } else { "" }),
            strict_label: heading.contains(" for function ").then(|| format!("for function '{name}'")),
            anchor: lines.index_of(heading),
            is_passed_over: !is_usual
                || !consists_of(name, is_ir_name)
                || (is_vplan && !reading.release.knows_vplans()),
            ..Unit::default()
        };
        if is_vplan {
            function.body = scrub::filtered(lines.body(body.strip_suffix('\n').unwrap_or(body)), reading.options)?;
        } else {
            let leading_blanks = &body[..body.len() - body.trim_start().len()];
            let skipped = leading_blanks.rfind('\n').map_or(0, |at| at + 1);
            let body = if reading.is_verbatim { body } else { &body[skipped..] };
            function.body = keeping_indentation(scrub::filtered(lines.body(body), reading.options)?, false);
        }
        shorten_stress_test(&mut function, reading);
        // Upstream takes a second report on a function, such as one for each loop, for a conflict.
        match functions.last_mut().filter(|last: &&mut Unit| reading.is_verbatim && last.name == function.name) {
            Some(last) => {
                let earlier = last.body.rows().take(last.body.trim_end().lines().count().max(1));
                let joined = earlier.chain([(GAP, function.anchor)]).chain(function.body.rows());
                last.body = joined.chain(function.body.ends_with('\n').then_some(("", 0))).collect();
            }
            None => functions.push(function),
        }
    }
    Ok(functions.into_iter().collect())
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

fn write(block: &mut Block, variables: &mut Variables) {
    block.label();
    let (release, lines) = (block.style.release, Vec::from_iter(block.shared.body.lines()));
    let is_escaped = block.has(Repair::Verbatim) || release.escapes_filecheck_syntax();
    let patterns = variables.generalize(&lines, |line, found| find_values(line, found, release), &[]);
    let mut follows_gap = false;
    for (row, (line, mut pattern)) in lines.iter().zip(patterns).enumerate() {
        if !is_escaped && (line.contains("{{") || line.contains("}}")) {
            let escape = |found: &regex::Captures| Piece::Regex(&regex::escape(&found[0])).to_string();
            pattern = Pattern::new(regex!(r"\{\{+|\}\}+").replace_all(pattern.spelling(), escape).into_owned());
        }
        if *line == GAP || (follows_gap && line.is_empty()) {
            follows_gap = true;
        } else if std::mem::take(&mut follows_gap) || (release.knows_vplans() && line.contains("VPlan")) {
            block.push(Row::Body(row), Directive::Plain, "  ", pattern);
        } else {
            block.next(row, pattern);
        }
    }
    if !lines.is_empty() {
        block.close();
    }
}

fn find_values(line: &str, found: &mut Vec<Occurrence>, release: Release) {
    let ends = |rest: &str| rest.is_empty() || rest.starts_with([',', ' ', '\t', '(', ')', '}', ']', ':']);
    for (at, _) in line.match_indices("0x") {
        let (digits, rest) = split_run(&line[at + 2..], |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        let is_group = if release.keeps_analysis_addresses() {
            line[..at].ends_with("group") && ends(rest)
        } else {
            rest.starts_with(':') || rest.starts_with("):")
        };
        found.extend(
            occurrence(&ADDRESS, at, 0, &line[at..line.len() - rest.len()]).filter(|_| is_group && !digits.is_empty()),
        );
    }
    for (at, marker) in line.match_indices("vp<%").filter(|_| release.knows_vplans()) {
        let (digits, rest) = split_digits(&line[at + marker.len()..]);
        let is_whole = !digits.is_empty() && rest.strip_prefix('>').is_some_and(ends);
        found.extend(occurrence(&RECIPE, at, 3, &line[at + 3..line.len() - rest.len()]).filter(|_| is_whole));
    }
}
