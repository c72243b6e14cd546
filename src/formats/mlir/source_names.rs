//! What the test's own source calls the values of a function, where one can tell that they correspond.

use rustc_hash::FxHashMap;

use super::placeholder::{Placeholder, stem_of};
use super::values::Values;
use crate::filecheck::{Pattern, Piece, without_line_ends};
use crate::generate::Unit;
use crate::syntax::Line;
use crate::syntax::mlir::{bare_bytes, nesting, operation, without_comment};
use crate::text::{after_digits, consists_of};

/// What the function's arguments count as.
const SIGNATURE: &str = "(";

/// An operation or a block's label, with its values by number.
struct Statement {
    operation: String,
    /// Those that it is the first to mention, and the others.
    new: Vec<usize>,
    known: Vec<usize>,
    /// What tells it from others of its operation, if no operand does.
    text: String,
}

#[derive(Default)]
struct Statements {
    list: Vec<Statement>,
    is_met: Vec<bool>,
}

impl Statements {
    fn push(&mut self, line: &str, skeleton: String, values: impl Iterator<Item = usize>) {
        let is_label = line.trim_start().starts_with('^');
        let operation = if is_label { "^" } else { operation(line) };
        let mut statement =
            Statement { operation: operation.into(), new: Vec::new(), known: Vec::new(), text: skeleton };
        for value in values {
            self.is_met.resize(self.is_met.len().max(value + 1), false);
            if std::mem::replace(&mut self.is_met[value], true) { &mut statement.known } else { &mut statement.new }
                .push(value);
        }
        // The generic form has the arguments on the label of the first block.
        let has_arguments = match &self.list[..] {
            [] => !line.trim_start().starts_with('%'),
            [first] => {
                is_label && first.new.is_empty() && statement.new.drain(..1.min(statement.new.len())).count() > 0
            }
            _ => false,
        };
        if has_arguments {
            (statement.operation, statement.text) = (SIGNATURE.into(), String::new());
        } else if !statement.known.is_empty() {
            statement.text.clear();
        }
        self.list.push(statement);
    }
}

/// The lines of code, with each that leaves a parenthesis open joined to the next.
fn joined(source: &[Line]) -> Vec<String> {
    let (mut lines, mut depth) = (Vec::<String>::new(), 0_isize);
    for code in source.iter().map(|line| without_comment(line.code())).filter(|code| !code.is_empty()) {
        let starts_statement = depth <= 0
            && !code.starts_with(['{', ':', '-', '('])
            && !code.starts_with("ins(")
            && !code.starts_with("outs(");
        match lines.last_mut().filter(|last| !starts_statement && !last.ends_with("({")) {
            Some(last) => *last = format!("{last} {code}"),
            None => {
                lines.push(code.into());
                depth = 0;
            }
        }
        depth += bare_bytes(code).map(|(_, byte)| isize::from(byte == b'(') - isize::from(byte == b')')).sum::<isize>();
    }
    lines
}

/// For the numbers of the unit's placeholders.
pub fn source_names(unit: &Unit, source: &[Line]) -> FxHashMap<usize, String> {
    let lines = joined(source);
    let lines = Vec::from_iter(lines.iter().map(String::as_str));
    let values = Values::of(&lines, &nesting(&lines));
    let mut written = Statements::default();
    for (line, mentions) in lines.iter().zip(&values.mentions) {
        let text = mentions.last().map_or(*line, |(last, _)| &line[last.end..]);
        written.push(line, text.split_whitespace().collect(), mentions.iter().map(|(_, value)| *value));
    }
    let mut printed = Statements::default();
    for rows in Vec::from_iter(unit.body.rows()).chunk_by(|a, b| a.1 == b.1) {
        let line: String = rows.iter().map(|(row, _)| *row).collect();
        let line = Pattern::new(without_line_ends(&line));
        let number =
            |piece| if let Placeholder::Local { number, .. } = Placeholder::of(piece)? { Some(number) } else { None };
        let text = if let Some(Piece::Text(last)) = line.pieces().last() { last } else { "" };
        printed.push(line.spelling(), text.split_whitespace().collect(), line.pieces().filter_map(number));
    }

    let says_nothing = |name: &str| {
        consists_of(name, |byte| byte.is_ascii_digit()) || name.strip_prefix("bb").and_then(after_digits) == Some("")
    };
    let names =
        corresponding(&written.list, &printed.list).into_iter().map(|(own, it)| (own, &values.values[it].name[1..]));
    names.filter(|(_, name)| !says_nothing(name)).map(|(own, name)| (own, stem_of(name))).collect()
}

/// A printed statement is the written one with the same operation and operands. Failing that, where the operation is
/// as frequent on both sides, they pair off in order.
fn corresponding(written: &[Statement], printed: &[Statement]) -> FxHashMap<usize, usize> {
    let mut by_operation: FxHashMap<&str, (Vec<usize>, usize)> = FxHashMap::default();
    let mut by_operands: FxHashMap<(&str, &[usize], &str), Vec<usize>> = FxHashMap::default();
    for (index, it) in written.iter().enumerate().rev().filter(|(_, it)| !it.new.is_empty()) {
        by_operation.entry(&it.operation).or_default().0.push(index);
        by_operands.entry((&it.operation, &it.known, &it.text)).or_default().push(index);
    }
    let printed = printed.iter().filter(|it| !it.new.is_empty());
    printed.clone().for_each(|it| by_operation.entry(&it.operation).or_default().1 += 1);
    by_operation.retain(|operation, (indices, count)| indices.len() == *count && !operation.contains("constant"));

    let (mut pairs, mut is_taken) = (FxHashMap::default(), vec![false; written.len()]);
    for statement in printed {
        let in_order = by_operation.get_mut(&*statement.operation).and_then(|(indices, _)| indices.pop());
        let operands: Option<Vec<usize>> = statement.known.iter().map(|own| pairs.get(own).copied()).collect();
        let alike = operands.and_then(|operands| {
            let indices = by_operands.get(&(&*statement.operation, &operands[..], &*statement.text))?;
            indices.iter().copied().rfind(|&index| !is_taken[index])
        });
        if let Some(index) =
            alike.or(in_order).filter(|&it| !is_taken[it] && written[it].new.len() == statement.new.len())
        {
            is_taken[index] = true;
            pairs.extend(statement.new.iter().copied().zip(written[index].new.iter().copied()));
        }
    }
    pairs
}
