//! An updated test, with as much of the old one put back as the caller allows. Only FileCheck can say if it passes.

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::Names;
use super::sequence::stretches;
use super::side::{CheckLine, GLOBALS, Sides};
use super::units::{Unit, units};
use super::view::prefix_lists;
use crate::syntax::{BYTE_ORDER_MARK, Source};

/// What stays as it was. Variables always keep their names.
#[derive(Clone, Default)]
pub struct Keeping<'a> {
    /// Blocks that cover as much as their new selves.
    pub blocks: bool,
    /// Blank lines, lone comment markers and the indentation of code.
    pub layout: bool,
    /// Blocks that do not stay after all, by the index of their first old line.
    pub stale: FxHashSet<usize>,
    /// The blocks of every other function stay, whatever they cover.
    pub only: Option<&'a dyn Fn(&str) -> bool>,
}

#[derive(Default)]
pub struct Merged {
    pub bytes: Vec<u8>,
    /// Old blocks that differ from their new selves.
    pub kept: Vec<Kept>,
    /// The indices of the old lines that stay as they were, in order.
    old_lines: Vec<Range<usize>>,
    /// Whether `only` is true of any new block.
    pub has_function: bool,
}

pub struct Kept {
    /// The indices of its lines in the result.
    pub lines: Range<usize>,
    /// That of its first line in the old text.
    pub origin: usize,
    pub is_of_other_function: bool,
}

pub fn merged(old: &[u8], new: &[u8], keeping: &Keeping) -> Merged {
    let sources = [old, new].map(Source::new);
    let sides = Sides::read(sources.each_ref().map(Source::text));
    let lists = prefix_lists(&sides);
    let mut writer = Writer {
        lines: [old, new].map(|it| it.strip_prefix(BYTE_ORDER_MARK).unwrap_or(it).lines_with_terminator().collect()),
        names: &Names::new(&sides, &lists),
        sides: &sides,
        lists: &lists,
        definers: FxHashMap::default(),
        line_count: 0,
        merged: Merged::default(),
    };
    writer.merged.bytes.extend(BYTE_ORDER_MARK.iter().filter(|_| new.starts_with(BYTE_ORDER_MARK)));
    let [old, new] = sides.sides.each_ref().map(|side| units(side, &sides.shapes));
    let is_chosen = |function: Option<&str>| keeping.only.zip(function).map(|(is_chosen, name)| is_chosen(name));
    writer.merged.has_function = new.iter().any(|unit| is_chosen(unit.function) == Some(true));
    // Checks that are not known to be about a chosen function are not.
    let is_aside = |old: &Unit, new_scope| {
        keeping.only.is_some()
            && !old.checks.is_empty()
            && !old.is_trailer
            && is_chosen(old.owner(new_scope)) != Some(true)
    };
    let is_wanted =
        |new: &Unit| !new.is_block() || new.is_trailer || is_chosen(new.function.or(new.scope)) != Some(false);

    // A prefix may be out of the new trailer thanks to a function that is not chosen.
    let trailer: Vec<_> = old.iter().filter(|it| it.is_trailer && keeping.only.is_some()).map(|it| it.key).collect();
    let is_in_old_trailer = |unit: &Unit| unit.is_trailer && trailer.contains(&unit.key);

    // Filler goes with the blocks around it, so it is new wherever a block came or went.
    let mut follows_change = false;
    for stretch in stretches(old.iter().map(|it| it.key), new.iter().map(|it| it.key)) {
        for [old, new] in stretch.pairs().filter(|_| stretch.is_same).map(|[from, to]| [&old[from], &new[to]]) {
            let is_aside = is_aside(old, new.scope);
            let is_of_other_function = is_aside && new.function.or(new.scope).is_some_and(|name| name != GLOBALS);
            let fits = keeping.layout || old.lines.len() == new.lines.len();
            let may_stay = is_aside || (keeping.blocks && fits && old.covers(new, &sides.shapes));
            let stays = match old.is_block() {
                false => is_aside || (keeping.layout && writer.is_same_text(old, new)),
                true => is_of_other_function || (may_stay && !keeping.stale.contains(&old.lines.start)),
            };
            let has_old_filler = !std::mem::take(&mut follows_change) && keeping.layout;
            if has_old_filler {
                writer.copy(0, &old.filler)
            } else {
                writer.copy(1, &new.filler)
            }
            if stays { writer.keep(old, is_of_other_function) } else { writer.renew(new) }
        }
        let [from, to] = if stretch.is_same { Default::default() } else { stretch.ranges };
        let above = to.start.checked_sub(1).and_then(|at| new[at].scope);
        let scope = new[to.clone()].iter().find(|unit| unit.is_block()).map_or(above, |unit| unit.scope);
        // Checks may stand above a function's first line, where its new ones are below that.
        let scope = scope.or_else(|| new.get(to.end + 1).filter(|unit| unit.is_block())?.scope);
        for unit in &old[from] {
            follows_change = !(unit.is_block() && is_aside(unit, scope) || is_in_old_trailer(unit));
            if !follows_change {
                writer.copy(0, &unit.filler);
                writer.keep(unit, true);
            }
        }
        for unit in new[to].iter().filter(|unit| is_wanted(unit) && !is_in_old_trailer(unit)) {
            writer.copy(1, &unit.filler);
            writer.renew(unit);
            follows_change = true;
        }
    }
    writer.merged
}

impl Merged {
    pub fn has_old_line(&self, index: usize) -> bool {
        self.old_lines.get(self.old_lines.partition_point(|it| it.end <= index)).is_some_and(|it| it.contains(&index))
    }
}

struct Writer<'a> {
    /// With their endings.
    lines: [Vec<&'a [u8]>; 2],
    sides: &'a Sides<'a>,
    names: &'a Names<'a>,
    lists: &'a [[Vec<&'a str>; 2]],
    /// The names that have been defined so far, each with the prefixes under which.
    definers: FxHashMap<&'a str, Vec<&'a str>>,
    line_count: usize,
    merged: Merged,
}

impl<'a> Writer<'a> {
    fn push(&mut self, line: &[u8]) {
        if self.line_count > 0 && !self.merged.bytes.ends_with(b"\n") {
            self.merged.bytes.extend(if line.ends_with(b"\r\n") { &b"\r\n"[..] } else { b"\n" });
        }
        self.merged.bytes.extend(line);
        self.line_count += 1;
    }

    fn copy(&mut self, age: usize, lines: &Range<usize>) {
        lines.clone().for_each(|index| self.push(self.lines[age][index]));
    }

    fn is_same_text(&self, old: &Unit, new: &Unit) -> bool {
        let text =
            |age: usize, unit: &Unit| self.sides.sides[age].lines[unit.lines.clone()].first().map(|it| it.trim());
        text(0, old) == text(1, new)
    }

    fn keep(&mut self, unit: &Unit<'a>, is_of_other_function: bool) {
        let start = self.line_count;
        self.copy(0, &unit.lines);
        self.merged.old_lines.push(unit.lines.clone());
        for check in unit.checks {
            let definitions =
                self.sides.sides[0].mentions[check.mentions.clone()].iter().filter(|it| it.regex.is_some());
            definitions.for_each(|mention| self.define(mention.name, check.prefix));
        }
        let kept = Kept { lines: start..self.line_count, origin: unit.lines.start, is_of_other_function };
        self.merged.kept.extend((unit.is_block() || is_of_other_function).then_some(kept));
    }

    fn renew(&mut self, unit: &Unit<'a>) {
        let mut checks = unit.checks.iter().peekable();
        for index in unit.lines.clone() {
            match checks.next_if(|check| check.index == index) {
                Some(check) => self.push_renamed(check),
                None => self.push(self.lines[1][index]),
            }
        }
    }

    fn push_renamed(&mut self, check: &CheckLine<'a>) {
        let (line, mentions) = (self.lines[1][check.index], &self.sides.sides[1].mentions);
        // Offsets are those of the text, which are those of the bytes only in UTF-8.
        if !line.is_utf8() {
            return self.push(line);
        }
        let (mut renamed, mut done) = (Vec::with_capacity(line.len()), 0);
        for at in check.mentions.clone() {
            let ((name, regex), start) = (self.names.of(at), check.pattern_start + mentions[at].offset);
            renamed.extend([&line[done..start], name.as_bytes()].concat());
            done = start + mentions[at].name.len();
            // The new text may define the variable in a block that has stayed as it was.
            let missing = regex.filter(|_| mentions[at].regex.is_none() && !self.is_defined(name, check.prefix));
            renamed.extend(missing.iter().flat_map(|regex| [":", regex]).flat_map(str::bytes));
            if missing.or(mentions[at].regex).is_some() {
                self.define(name, check.prefix);
            }
        }
        renamed.extend(&line[done..]);
        self.push(&renamed);
    }

    fn define(&mut self, name: &'a str, prefix: &'a str) {
        let prefixes = self.definers.entry(name).or_default();
        prefixes.extend((!prefixes.contains(&prefix)).then_some(prefix));
    }

    fn is_defined(&self, name: &str, prefix: &str) -> bool {
        let definers = self.definers.get(name).map_or(&[][..], Vec::as_slice);
        let mut readers = self.lists.iter().map(|[_, new]| new).filter(|list| list.contains(&prefix));
        definers.contains(&prefix) || readers.all(|list| list.iter().any(|prefix| definers.contains(prefix)))
    }
}
