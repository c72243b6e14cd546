//! Cuts MLIR into symbols and what stands between them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::placeholder::{Aliases, Placeholder, stem_of};
use super::values::{Value, Values, names_in};
use crate::error::Result;
use crate::formats::text::without_volatile;
use crate::generate::{Body, Listing, Notation, Reading, Unit, scrub};
use crate::syntax::mlir::{
    Head, SEPARATOR, bare_bytes, heads, is_module, name_in_part, nesting, operation, symbol, without_comment,
};
use crate::text::{after_digits, consists_of, indentation, is_ir_name, split_run, without_trailing_digits};

pub static MLIR: Notation = Notation { read, is_in: is_mlir, ..Notation::OWN };

/// It has a module of any dialect, or a symbol with a region, at the top level.
pub fn is_mlir(output: &str) -> bool {
    output.lines().filter(|line| !line.starts_with(' ')).any(|line| {
        let is_of_dialect = || operation(line).trim_matches('.').contains('.');
        let is_top_level = || symbol(line).is_some() || operation(line).ends_with("module");
        is_module(line) || (line.ends_with('{') && is_of_dialect() && is_top_level())
    })
}

/// The units of each part, after one with no lines that stands for the part's start. `read_part` is also told the
/// index of the part's first line, and the part's number.
pub fn read_parts(
    output: &str,
    separates: impl Fn(&str) -> bool,
    mut read_part: impl FnMut(&[&str], usize, usize) -> Result<Vec<Unit>>,
) -> Result<Listing> {
    let (lines, mut units, mut first) = (Vec::from_iter(output.lines()), Vec::new(), 0);
    for (part, own) in lines.split(|line| separates(line)).enumerate() {
        units.push(Unit { name: name_in_part(SEPARATOR, part), ..Unit::default() });
        units.extend(read_part(own, first, part)?);
        first += own.len() + 1;
    }
    Ok(units.into_iter().collect())
}

fn read(output: &str, reading: Reading) -> Result<Listing> {
    read_parts(
        output,
        |line| line.trim_end() == SEPARATOR,
        |lines, first, part| {
            let nesting = nesting(lines);
            let (heads, values) = (heads(lines, &nesting), Values::of(lines, &nesting));
            let mut is_checked = scrub::kept_lines(lines, reading.options)?;
            wrappers(lines, &heads).for_each(|line| is_checked[line] = false);
            let writer = Writer { lines, values: &values, aliases: aliases(lines), part };
            let units = stretches(lines.len(), &heads, &values).into_iter().map(|(range, head)| {
                let labelled = head.filter(|head| head.has_symbol).map(|head| head.line);
                let kept = range
                    .filter(|&line| (is_checked[line] || labelled == Some(line)) && !lines[line].trim().is_empty());
                let kept = Vec::from_iter(kept);
                let margin = kept.iter().map(|&line| indentation(lines[line])).min().unwrap_or(0);
                let (mut numbers, mut rows) = (FxHashMap::default(), Vec::new());
                for line in kept {
                    let mut text = writer.line(line, margin, &mut numbers);
                    // Diagnostics and reports may stand between the modules.
                    if nesting[line].parent.is_none() && nesting[line].end.is_none() && !text.starts_with(['#', '!']) {
                        text = without_volatile(&text, |it| it.starts_with('/')).into();
                    }
                    text = with_last_word_whole(text, lines[line]);
                    match labelled == Some(line) {
                        true => {
                            rows.extend(signature_rows(&text).into_iter().map(|row| (row.to_owned(), first + line)))
                        }
                        false => rows.push((text, first + line)),
                    }
                }
                let body: Body = rows.iter().map(|(text, line)| (text.as_str(), *line)).collect();
                let label = head
                    .filter(|head| labelled.is_some() && body.lines().next().is_some_and(|it| it.contains(head.name)));
                Unit {
                    name: head.map_or(String::new(), |head| name_in_part(head.name, part)),
                    label: label.map_or("", |head| head.name).into(),
                    anchor: first + labelled.unwrap_or(0),
                    body,
                    ..Unit::default()
                }
            });
            Ok(units.filter(|unit| !unit.body.is_empty()).collect())
        },
    )
}

/// The first and last lines of a module that says nothing and starts with a symbol. People leave those out too.
fn wrappers<'h>(lines: &'h [&str], heads: &'h [Head]) -> impl Iterator<Item = usize> + 'h {
    let is_bare = |head: &Head| matches!(lines[head.line], "module {" | "builtin.module {" | "\"builtin.module\"() ({");
    let bare = heads
        .windows(2)
        .filter(move |pair| is_bare(&pair[0]) && pair[1].line == pair[0].line + 1 && pair[1].name != "}");
    bare.flat_map(|pair| {
        let ends_head = |line: usize| heads.iter().any(|it| it.end + 1 == line);
        let closer = pair[0].closer.filter(|&it| matches!(lines[it], "}" | "}) : () -> ()") && ends_head(it));
        [pair[0].line].into_iter().chain(closer)
    })
}

/// No label may come between a value and its use, since `--enable-var-scope` forgets variables there.
fn stretches<'h, 'a>(
    count: usize,
    heads: &'h [Head<'a>],
    values: &Values,
) -> Vec<(Range<usize>, Option<&'h Head<'a>>)> {
    let mut last_use = vec![0; values.values.len()];
    for (line, mentions) in values.mentions.iter().enumerate() {
        mentions.iter().for_each(|&(_, value)| last_use[value] = line);
    }
    let mut starts: Vec<(usize, Option<&Head>)> =
        heads.iter().flat_map(|it| [(it.line, Some(it)), (it.end + 1, None)]).collect();
    starts.insert(0, (0, None));
    let (mut line, mut live_until) = (0, None);
    starts.retain(|&(start, _)| {
        let mentions = values.mentions[line..start].iter().flatten();
        (line, live_until) = (start, mentions.map(|&(_, value)| last_use[value]).max().max(live_until));
        live_until < Some(start)
    });
    let ends = starts.iter().skip(1).map(|(start, _)| *start).chain([count]);
    starts.iter().zip(ends).map(|(&(start, head), end)| (start..end, head)).collect()
}

/// The name and the value in `#name = value` or `!name = value`.
pub fn alias_definition(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = split_run(line.strip_prefix(['#', '!'])?, is_ir_name);
    Some((&line[..=name.len()], rest.trim_start().strip_prefix('=')?.trim())).filter(|_| !name.is_empty())
}

fn aliases<'a>(lines: &[&'a str]) -> Aliases<'a> {
    let definitions: Vec<(&str, &str)> = lines.iter().filter_map(|line| alias_definition(line)).collect();
    let names: rustc_hash::FxHashSet<&str> = definitions.iter().map(|(name, _)| *name).collect();
    let mut aliases = Aliases::default();
    for (name, value) in definitions {
        let (mut bare, mut at) = (String::new(), 0);
        for other in names_in(value, b"#!").filter(|other| names.contains(&value[other.clone()])) {
            bare += &value[at..=other.start];
            at = other.end;
        }
        aliases.define(name, without_trailing_digits(&name[1..]), &(bare + &value[at..]));
    }
    aliases
}

struct Writer<'a> {
    lines: &'a [&'a str],
    values: &'a Values<'a>,
    aliases: Aliases<'a>,
    part: usize,
}

impl Writer<'_> {
    /// The line with placeholders. `numbers` has the values that its unit has met.
    fn line(&self, index: usize, margin: usize, numbers: &mut FxHashMap<usize, (String, usize)>) -> String {
        let line = self.lines[index];
        let line = if line.trim_start().starts_with('^') { without_comment(line) } else { line.trim_end() };
        let locals = self.values.mentions[index].iter().map(|(range, value)| (range.clone(), Some(*value)));
        let mut mentions: Vec<_> = locals.chain(names_in(line, b"#!").map(|range| (range, None))).collect();
        mentions.sort_by_key(|(range, _)| range.start);
        let (mut text, mut at) = (String::with_capacity(2 * line.len()), margin);
        for (range, value) in mentions {
            let next = numbers.len();
            let placeholder = match value {
                Some(value) => {
                    let (stem, number) =
                        numbers.entry(value).or_insert_with(|| (self.stem(&self.values.values[value]), next));
                    Some(Placeholder::Local { stem, number: *number })
                }
                None => {
                    self.aliases.get(&line[range.clone()], self.part).filter(|_| !line[range.end..].starts_with('<'))
                }
            };
            if let Some(placeholder) = placeholder {
                text += &line[at..=range.start];
                placeholder.push_to(&mut text);
                at = range.end;
            }
        }
        text + &line[at..]
    }

    /// After the printed name if that says anything, and else after the operation.
    fn stem(&self, value: &Value) -> String {
        let (name, line) = (&value.name[1..], self.lines[value.line]);
        let (operation, is_number) = (operation(line), |text: &str| consists_of(text, |byte| byte.is_ascii_digit()));
        if value.name.starts_with('^') {
            stem_of(&if is_number(name) { format!("bb{name}") } else { name.into() })
        } else if !is_number(name) && name.strip_prefix("arg").and_then(after_digits) != Some("") {
            stem_of(name.rsplit_once('_').filter(|(_, count)| is_number(count)).map_or(name, |(name, _)| name))
        } else if value.is_result {
            stem_of(operation.rsplit('.').next().unwrap_or(operation))
        } else if symbol(line).is_some() && !is_number(name) {
            stem_of(name)
        } else {
            let is_loop = [".for", ".forall", ".parallel"].iter().any(|it| operation.ends_with(it));
            let is_carried = line.split_once(value.name).is_some_and(|(before, _)| {
                before.contains(" = %") || before.contains("_args(") || before.contains("_outs(")
            });
            (if is_loop && !is_carried { "IV" } else { "ARG" }).into()
        }
    }
}

/// A number at the end of a line could grow unnoticed, and so could `i1`. Other types are left open, as people do.
pub fn with_last_word_whole(pattern: String, printed: &str) -> String {
    let last = printed.rsplit(' ').next().unwrap_or_default();
    let may_grow = last == "i1" || last.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
    if may_grow { scrub::with_whole_number(pattern, printed) } else { pattern }
}

/// A label cannot hold variables, so it ends above the first. Each argument then has a row of its own.
pub fn signature_rows(text: &str) -> Vec<&str> {
    let variable = crate::filecheck::Pattern::new(text)
        .spans()
        .find(|(_, it)| Placeholder::of(*it).is_some())
        .map(|it| it.0.start);
    let Some(variable) = variable else { return vec![text] };
    let (mut cuts, mut depth) = (Vec::new(), 0_usize);
    let name_end = bare_bytes(text).find(|(_, byte)| *byte == b'@').map_or(usize::MAX, |(at, _)| at);
    for (at, byte) in bare_bytes(text).filter(|(at, _)| *at > name_end) {
        let is_arrow = byte == b'>' && text[..at].ends_with('-');
        match byte {
            b'(' if cuts.is_empty() && at < variable => cuts.push(at + 1),
            _ if cuts.is_empty() => {}
            b'(' | b'[' | b'<' | b'{' => depth += 1,
            b')' if depth == 0 => break,
            b')' | b']' | b'>' | b'}' if !is_arrow => depth = depth.saturating_sub(1),
            b',' if depth == 0 && text[at..].starts_with(", ") => cuts.push(at + 1),
            _ => {}
        }
    }
    if cuts.is_empty() {
        cuts.extend(text[..variable].trim_end_matches(['%', '#', '!']).rfind(' ').filter(|&at| at > 0));
    }
    let starts = [0].into_iter().chain(cuts.clone());
    starts.zip(cuts.into_iter().chain([text.len()])).map(|(start, end)| &text[start..end]).collect()
}
