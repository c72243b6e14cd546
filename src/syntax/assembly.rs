//! Tests in assembly: checks go below each line, or all at the end.

use rustc_hash::FxHashSet;

use super::file::TestFile;
use super::layout::{Entry, Layout, Slot, Spacing};
use super::line::Line;
use super::placement::Placement;
use super::templates::has_template;
use crate::filecheck::Directive;
use crate::options::Options;

fn is_instruction(file: &TestFile, line: &Line) -> bool {
    let code = line.code();
    !code.is_empty() && line.prefix().is_none() && !code.starts_with(file.language.marker())
}

/// The lines that the tool is asked about, with their indices.
pub fn instruction_lines<'a>(file: &TestFile<'a>) -> Vec<(usize, &'a str)> {
    file.lines
        .iter()
        .enumerate()
        .filter(|(_, line)| is_instruction(file, line))
        .map(|(index, line)| (index, line.text))
        .collect()
}

pub fn layout_by_line<'a>(placement: &Placement<'a>) -> Layout<'a> {
    let marker = placement.file.language.marker();
    // A template's empty comments close its tokens.
    let keeps_empty_comments = has_template(placement.file.text().as_bytes());
    placement.walk(|layout, index, line| {
        if is_instruction(placement.file, line) {
            layout.keep(index);
            layout.push(Entry::Slot(Slot::Instruction { line: index }));
        } else if placement.owns(line) {
            layout.push(Entry::Dropped(index, Spacing::Trimmed));
        } else if (keeps_empty_comments || line.code() != marker) && !line.is_separator(marker) {
            layout.keep(index);
        }
    })
}

/// `--unique` and `--sort` work on paragraphs, each known by its first instruction or RUN line. `sort_key` may give
/// an instruction another key to be sorted by.
pub fn reordered(file: &TestFile, options: &Options, sort_key: impl Fn(&str) -> Option<String>) -> Vec<u8> {
    let is_run = |line: &Line| line.prefix() == Some("RUN");
    let key_line =
        |paragraph: &&'_ [Line<'_>]| paragraph.iter().position(|line| is_run(line) || is_instruction(file, line));
    // A second empty line in a row starts the next paragraph.
    let mut paragraphs: Vec<&[Line]> = Vec::new();
    let mut rest = &file.lines[..];
    while !rest.is_empty() {
        let length = (1..rest.len() - 1).find(|&at| rest[at].text.is_empty()).unwrap_or(rest.len());
        paragraphs.push(&rest[..length]);
        rest = rest.get(length + 1..).unwrap_or_default();
    }
    // A directive such as `.code32` changes what the instructions below it mean.
    let has_directive = |paragraph: &&[Line]| paragraph.iter().any(|line| line.code().starts_with('.'));
    if options.unique {
        let mut seen = FxHashSet::default();
        paragraphs.retain(|paragraph| {
            let is_telling = |line: &&Line| line.prefix().is_some() || is_instruction(file, line);
            let texts: Vec<&str> = paragraph.iter().filter(is_telling).map(|line| line.text).collect();
            key_line(paragraph).is_none() || has_directive(paragraph) || seen.insert(texts)
        });
    }
    // The first holds the header.
    for stretch in paragraphs.get_mut(1..).unwrap_or_default().split_mut(has_directive).filter(|_| options.sort) {
        stretch.sort_by_cached_key(|paragraph| {
            let line = &paragraph[key_line(paragraph).unwrap_or(0)];
            (!is_run(line), sort_key(line.text).unwrap_or_else(|| line.text.to_owned()))
        });
    }
    let mut bytes = file.edited(|_, _| None);
    for (position, paragraph) in paragraphs.into_iter().enumerate() {
        bytes.extend(file.newline.iter().filter(|_| position > 0));
        paragraph.iter().for_each(|line| bytes.extend([line.bytes, line.ending()].concat()));
    }
    bytes
}

/// The prefix of a `-NOT` check, which is the author's own: it gets no report.
pub fn negated_prefix<'a>(line: &Line<'a>) -> Option<&'a str> {
    line.prefix().filter(|_| line.text.starts_with('#') && line.directive() == Some(Directive::Not))
}

/// All checks go at the end, after one empty line.
pub fn layout_for_report<'a>(placement: &Placement<'a>) -> Layout<'a> {
    let mut negated = Vec::new();
    let mut layout = placement.walk(|layout, index, line| {
        negated.extend(negated_prefix(line));
        if placement.owns(line) && !line.prefix().is_some_and(|prefix| negated.contains(&prefix)) {
            layout.push(Entry::Dropped(index, Spacing::Trimmed));
        } else if line.code() != ";"
            && !line.is_separator(";")
            && !(line.text.is_empty() && layout.last_line().is_none_or(str::is_empty))
        {
            layout.push(Entry::Kept(index, Spacing::Indented(2)));
        }
    });
    layout.push(Entry::Spacer(""));
    layout.push(Entry::Slot(Slot::Report));
    layout
}
