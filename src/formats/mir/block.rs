//! The checks of one machine function.

use crate::filecheck::{Directive, Pattern, Piece};
use crate::formats::looks::Looks;
use crate::generate::upstream::Habits;
use crate::generate::{Block, GAP, Notation, Repair, Row};
use crate::text::indentation;

pub static MIR: Notation = Notation {
    read: super::read::read,
    is_in: |output| Looks::of(output) == Some(Looks::Mir),
    write: |block, _| write_body(block, false),
    upstream: Habits {
        escapes: false,
        replaces_values: false,
        shares_late_functions: true,
        is_wary_of_missing_bodies: false,
    },
    ..Notation::PLAIN
};

/// Checks inside a function's only basic block omit its label. `follows` says whether the body's first line is the
/// next after the function's name.
pub fn write_body(block: &mut Block, mut follows: bool) {
    // A filter may have taken the label already.
    let has_label =
        block.shared.body.lines().next().is_some_and(|it| it.is_empty() || it.trim_start().starts_with("bb."));
    let rows = block.shared.body.lines().enumerate().skip(usize::from(block.is_inside_block && has_label));
    let rows: Vec<_> = rows.skip_while(|(_, line)| block.has(Repair::Verbatim) && line.is_empty()).collect();
    // Upstream checks nothing of a function with no instruction. Before instruction selection, it has not even a block.
    let is_owed = (block.style.is_new || block.has(Repair::ReplaceStrays)) && block.shared.body.contains("bb.");
    let width = match rows.iter().find(|(_, line)| *line != GAP) {
        Some((_, first)) => indentation(first),
        None if is_owed => 4,
        None => return,
    };
    if block.marker.is_empty() {
        block.marker = format!("{:width$};", "");
    }
    block.label();
    if block.style.initial.print_fixed_stack {
        for (row, line) in block.shared.unit.signature.attributes.lines().enumerate() {
            let directive = if row == 0 { Directive::Plain } else { Directive::Next };
            block.push(Row::Attributes(row), directive, " ", Pattern::new(line.to_owned()));
        }
    }
    if rows.is_empty() && !block.style.initial.filters_lines() {
        block.push(Row::Body(0), Directive::Plain, " ", Pattern::new(block.shared.body.trim().to_owned()));
        block.push(Row::BelowBody, Directive::Next, " ", Pattern::new("..."));
    }
    for (row, line) in rows {
        if line == GAP {
            follows = false;
        } else if line.trim().is_empty() {
            // The printer indents even an empty line, which `-EMPTY` would not match.
            block.push(Row::Body(row), Directive::Next, " ", Pattern::from_iter([Piece::Regex(&format!("{line}$"))]));
        } else {
            let directive = if std::mem::replace(&mut follows, true) { Directive::Next } else { Directive::Plain };
            let text = line.get(width..).unwrap_or_default().trim_end();
            block.push(Row::Body(row), directive, " ", Pattern::new(text.to_owned()));
        }
    }
}
