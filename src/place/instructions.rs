//! llvm-mc tests: checks go below each line.

use rustc_hash::FxHashSet;

use super::{Entry, Layout, Placement, Slot, Spacing};
use crate::error::{Error, Result};
use crate::kind::Kind;
use crate::options::Options;
use crate::syntax::{Line, Standing, TestFile, has_template};

fn is_instruction(file: &TestFile, line: &Line) -> bool {
    let code = line.code();
    !code.is_empty() && line.directive().is_none() && !code.starts_with(file.language.marker(Kind::Mc))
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

pub fn layout<'a>(placement: &Placement<'a>) -> Layout<'a> {
    let marker = placement.file.language.marker(Kind::Mc);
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
    let is_run = |line: &Line| line.directive().is_some_and(|directive| directive.prefix == "RUN");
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
    if options.unique {
        let mut seen = FxHashSet::default();
        paragraphs.retain(|paragraph| key_line(paragraph).is_none_or(|at| seen.insert(paragraph[at].text)));
    }
    if options.sort && !paragraphs.is_empty() {
        // The first holds the header.
        paragraphs[1..].sort_by_cached_key(|paragraph| {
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

/// The test's leading comments, followed by the instructions that its template stands for.
pub fn with_instructions(file: &TestFile, instructions: &[String]) -> Result<Vec<u8>> {
    let leading = file.lines.iter().take_while(|line| line.text.is_empty() || line.text.starts_with("//")).count();
    let old = crate::syntax::OldChecks::new(file, Kind::Mc, |_| None);
    let is_prose = |index: &usize| {
        let line = &file.lines[*index];
        line.code().starts_with("//") && line.directive().is_none() && old.standing(*index) != Standing::Trailer
    };
    if let Some(index) = (leading..file.lines.len()).find(is_prose) {
        let message = "all below a template is regenerated; move this comment above it".into();
        return Err(Error::Malformed { line: index + 1, message });
    }
    let end = file.lines[..leading].iter().rposition(|line| !line.text.is_empty()).map_or(0, |last| last + 1);
    let mut bytes = file.edited(|index, line| (index < end).then_some(line.bytes.into()));
    bytes.extend(file.newline.iter().filter(|_| !bytes.ends_with(b"\n")).collect::<Vec<_>>());
    instructions.iter().for_each(|text| bytes.extend([file.newline, text.as_bytes(), file.newline].concat()));
    Ok(bytes)
}
