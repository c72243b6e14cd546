//! The checks of one function in IR.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::values::{Dialect, is_global_variable};
use crate::filecheck::{Directive, Pattern, Piece};
use crate::formats::looks::Looks;
use crate::generate::upstream::Habits;
use crate::generate::values::{Occurrence, Sigil};
use crate::generate::{Block, Notation, Repair, Row, Style, Unit, Variables};
use crate::options::Globals;
use crate::text::regex;

pub static IR: Notation = Notation {
    read: super::read::read,
    is_in: |output| Looks::of(output) == Some(Looks::Ir),
    write,
    are_alike: differ_only_in_names,
    closes_blocks: true,
    shares_variables: true,
    is_reserved: is_global_variable,
    upstream: Habits { replaces_values: true, ..Habits::USUAL },
    is_own: false,
};

/// A line of IR as it is matched: without its comment, and with `%.` spelled as older releases do.
pub(super) fn prepared<'a>(line: &'a str, style: Style) -> Cow<'a, str> {
    let mut in_string = false;
    let starts_comment = |byte: u8| {
        in_string ^= byte == b'"';
        byte == b';' && !in_string
    };
    let is_verbatim = style.repairs.has(Repair::Verbatim);
    let comment =
        line.find(';').and_then(|first| if is_verbatim { line.bytes().position(starts_comment) } else { Some(first) });
    with_dots_spelled(comment.map_or(line, |at| line[..at].trim_end()), style)
}

fn with_dots_spelled<'a>(line: &'a str, style: Style) -> Cow<'a, str> {
    let is_respelled =
        !style.release.keeps_leading_dots() && !style.repairs.has(Repair::Verbatim) && line.contains("%.");
    if is_respelled { line.replace("%.", "%dot").into() } else { line.into() }
}

pub(super) fn dialect(style: Style) -> Dialect {
    Dialect {
        names_blocks: style.initial.names_blocks(),
        bracket_ends_value: style.release.bracket_ends_value(),
        is_careful: style.repairs.has(Repair::Verbatim),
    }
}

fn write(block: &mut Block, variables: &mut Variables) {
    let (style, shared, dialect) = (block.style, block.shared, dialect(block.style));
    let keeps_names =
        block.has(Repair::LiteralNames) || (block.options.preserve_names && !style.initial.include_generated_funcs);
    let mut generalize = |lines: &[Cow<str>], old| match keeps_names {
        true => lines.iter().map(|line| Pattern::new(line.to_string())).collect(),
        false => variables.generalize(lines, |line, found| dialect.find_values(line, found), old),
    };
    let mut arguments = prepared(shared.arguments, style);
    if style.initial.globals() == Globals::None && arguments.contains('!') {
        arguments = without_attachments(&arguments).into();
    }
    write_label(block, generalize(&[arguments], &[])[0].spelling());
    if shared.body.is_empty() {
        return;
    }

    let lines = shared.body.lines().map(|line| match block.options.check_inst_comments {
        true => with_dots_spelled(line.split_once("; preds = ").map_or(line, |(code, _)| code.trim_end()), style),
        false => prepared(line, style),
    });
    let patterns = generalize(&lines.collect::<Vec<_>>(), block.old);
    let mut follows_gap = false;
    for (row, (raw, mut pattern)) in shared.body.lines().zip(patterns).enumerate() {
        if raw.is_empty() && style.initial.follows_ir_layout(style.release) {
            block.push(Row::Body(row), Directive::Empty, "", Pattern::default());
        } else if pattern.spelling().is_empty() {
            follows_gap = true;
        } else {
            if block.has(Repair::WholeLines) && raw.contains(';') {
                pattern.push(Piece::Regex(".*"));
            }
            if std::mem::take(&mut follows_gap) { block.later(row, pattern) } else { block.next(row, pattern) }
        }
    }
    block.close();
}

fn write_label(block: &mut Block, arguments: &str) {
    let (function, initial, is_strict) = (block.shared.unit, block.style.initial, block.has(Repair::StrictLabels));
    if !function.signature.attributes.is_empty() {
        let attributes = format!("Function Attrs: {}", &*function.signature.attributes);
        block.push(Row::Attributes(0), Directive::Plain, " ", Pattern::new(attributes));
    }
    let start = match () {
        _ if initial.checks_return_type() => &format!("define {}", function.signature.return_type),
        _ if is_strict => "define {{[^@]*}}",
        _ if block.options.checks_signature() => "define {{[^@]+}}",
        _ => "",
    };
    // A label cannot hold variables.
    let (in_label, rest) = arguments.split_at(match arguments.contains("[[") {
        true => usize::from(initial.label_has_parenthesis() || is_strict),
        false => arguments.len(),
    });
    block.push(Row::Label, Directive::Label, " ", Pattern::new(format!("{start}@{}{in_label}", function.label)));
    if !rest.is_empty() {
        block.push(Row::Label, Directive::Same, " ", Pattern::new(rest.to_owned()));
    }
}

/// A signature's metadata, debug information aside, is matched by a wildcard where no globals are checked.
fn without_attachments(arguments: &str) -> String {
    let mut previous_end = None;
    let replace = |found: &regex::Captures| {
        let whole = found.get(0).expect("a match has a group 0");
        match &found[1] {
            "dbg" => whole.as_str().to_owned(),
            _ if previous_end.replace(whole.end()) == Some(whole.start()) => String::new(),
            _ => "{{.*}}".to_owned(),
        }
    };
    regex!("!([a-zA-Z_][a-zA-Z_0-9]*)(?: +![0-9]+)? *").replace_all(arguments, replace).into_owned()
}

/// Whether two functions differ in no more than their loose forms hide, their comments and their arguments' names.
pub fn differ_only_in_names(first: &Unit, first_arguments: &str, second: &Unit) -> bool {
    let signatures = [first_arguments, &second.signature.arguments];
    let names: FxHashSet<&str> =
        signatures.iter().flat_map(|line| locals(line).map(|local| &line[local.name])).collect();
    let [left, right] = signatures.map(|line| without_locals(line, &names));
    let bare_lines = |unit| {
        let lines = Unit::loose_body(unit).lines().filter(|line| !line.trim_start().starts_with(';'));
        lines.map(|line| without_locals(line.split(';').next().unwrap_or(line).trim_end(), &names))
    };
    left == right && bare_lines(first).eq(bare_lines(second))
}

fn locals(line: &str) -> impl Iterator<Item = Occurrence> {
    let mut found = Vec::new();
    Dialect::default().find_values(line, &mut found);
    found.into_iter().filter(|value| value.kind.sigil == Sigil::Local)
}

fn without_locals(line: &str, names: &FxHashSet<&str>) -> String {
    let (mut result, mut at) = (String::new(), 0);
    for value in locals(line).filter(|local| names.contains(&line[local.name.clone()])) {
        result.push_str(&line[at..value.whole.start]);
        at = value.whole.end;
    }
    result + &line[at..]
}
