//! Checks that follow the order of the output, and stand at the places in the source that they are about.

use super::aims::{aims, clear_of};
use super::c_tokens::declarations;
use super::definition::SourceFunction;
use super::file::TestFile;
use super::language::Language;
use super::layout::{Entry, Layout, Slot, Spacing};
use super::line::Line;
use super::mlir;
use super::placement::Placement;
use crate::text::{is_ir_name, split_run};

/// The functions, symbols or labels that the source shows by itself, in its order.
pub fn places(file: &TestFile) -> Vec<SourceFunction> {
    let place = |(line, name): (usize, &str)| SourceFunction {
        line,
        spelling: name.into(),
        symbol: name.into(),
        is_passed_over: false,
    };
    match file.language {
        Language::Ir | Language::Mir => file.defined_functions().map(place).collect(),
        Language::Mlir => mlir::places(file).iter().map(|it| place((it.line, &it.spelling))).collect(),
        Language::C => {
            let defined = declarations(file).into_iter().filter(|it| it.has_body);
            let named = defined.filter_map(|it| {
                let (name, _) = it.called.into_iter().find(|(word, _)| !word.starts_with(b"__"))?;
                Some((it.first_line, str::from_utf8(name).ok()?))
            });
            named.map(place).collect()
        }
        Language::Assembly => {
            // What a macro or a repetition holds is printed elsewhere, or not at all.
            let mut depth = 0_usize;
            let labels = file.code_lines().filter_map(|(index, line)| {
                let (name, rest) = split_run(line.code(), is_ir_name);
                depth += usize::from(matches!(name, ".macro" | ".rept" | ".irp" | ".irpc"));
                depth = depth.saturating_sub(usize::from(matches!(name, ".endm" | ".endmacro" | ".endr")));
                let is_symbol = !name.starts_with(|c: char| c == '.' || c.is_ascii_digit()) && !name.is_empty();
                (depth == 0 && is_symbol && rest.starts_with(':')).then_some((index, name))
            });
            labels.map(place).collect()
        }
        Language::Encodings | Language::Other => Vec::new(),
    }
}

/// The line above which the checks of the place on this line go. In IR, they go inside the function.
fn slot_line(file: &TestFile, line: usize) -> usize {
    match file.language {
        Language::Ir => {
            let is_code = |index: &usize| !file.language.is_comment_or_blank(&file.lines[*index]);
            (line + 1..file.lines.len()).find(is_code).unwrap_or(file.lines.len())
        }
        Language::C => super::c::start_of_logical_line(file, line),
        _ => line,
    }
}

/// A slot for each of the placement's source functions, and one more at the end.
pub fn layout<'a>(placement: &Placement<'a>) -> Layout<'a> {
    let (file, marker) = (placement.file, placement.file.own_marker());
    let (aims, banner, end) = (aims(file), mlir::banner_lines(file), file.lines.len());
    let lines = placement.source_functions.iter().map(|it| clear_of(&aims, slot_line(file, it.line))).chain([end]);
    let mut slots = lines.enumerate().peekable();
    let is_own = |index: usize| match file.lines.get(index) {
        Some(line) if line.prefix().is_some() => line.prefix().is_some_and(|it| placement.prefixes.contains(it)),
        Some(_) => file.check_at(index, |it| placement.prefixes.contains(it)).is_some_and(|it| it.remainder.is_some()),
        None => false,
    };
    let is_check = |index: usize| is_own(index) && file.lines[index].prefix().is_some();
    let mut follows_dropped = false;
    let mut layout = placement.walk(|layout, index, line: &Line| {
        while let Some((place, at)) = slots.next_if(|&(_, at)| at <= index) {
            // Any other lies in a `--disable` region.
            if !placement.timeline.at(at).disable {
                layout.push(Entry::Slot(Slot::Place { place, line: at }));
            }
        }
        let is_filler = || match line.code() {
            "" => layout.last_line().is_some_and(str::is_empty),
            code => code == marker && (is_check(index + 1) || layout.last_line().is_some_and(str::is_empty)),
        };
        if is_own(index) {
            layout.push(Entry::Dropped(index, Spacing::Untouched));
            follows_dropped = line.prefix().is_some();
        } else if banner.contains(&index) {
            follows_dropped = true;
        } else if !follows_dropped || !is_filler() || aims.iter().any(|aim| aim.contains(&index)) {
            layout.push(Entry::Kept(index, Spacing::Untouched));
            follows_dropped = false;
        }
    });
    if !placement.timeline.last().disable {
        let enabled = slots.filter(|&(_, at)| !placement.timeline.at(at).disable);
        layout.entries.extend(enabled.map(|(place, line)| Entry::Slot(Slot::Place { place, line })));
    }
    layout
}

impl Layout<'_> {
    /// An empty line parts the checks at the end from the code, and none is left where such checks have gone.
    pub fn space_last_checks(&mut self) {
        let is_old = |entry: &Entry| matches!(entry, Entry::Kept(..));
        let Some(last) = self.entries.iter().rposition(is_old) else { return };
        let Entry::Kept(index, _) = self.entries[last] else { return };
        let is_new = |entry: &Entry| entry.new_line().is_some();
        match (self.entries[last..].iter().any(is_new), self.file.lines[index].text.is_empty()) {
            (true, false) => self.entries.insert(last + 1, Entry::text("")),
            (false, true) if self.entries.len() > last + 1 => _ = self.entries.remove(last),
            _ => {}
        }
    }
}
