//! The lines that text and Markdown are both made of.

use anstyle::{AnsiColor, Style};

use crate::review::{Change, ChangedFile, Digest, EditGroup, EditKind, Mark, Outside, SizeGroup, demangled};
use crate::text::counted;

const REMOVED: Style = AnsiColor::Red.on_default();
const ADDED: Style = AnsiColor::Green.on_default();
const PLACE: Style = AnsiColor::Cyan.on_default();
const DIM: Style = Style::new().dimmed();

pub struct Rows<'a> {
    pub digest: &'a Digest,
    /// Without it, changed words are marked as git marks them.
    pub has_colour: bool,
}

/// Text from a test must neither steer the terminal nor start a line.
fn inert(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}")
}

/// Leaves out the middle of a text that is longer than `start` and `end` together.
fn shortened(text: &str, start: usize, end: usize) -> String {
    let boundaries: Vec<usize> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
    match boundaries.len().checked_sub(end + 1).filter(|&from| from > start + 8) {
        Some(from) => format!("{}…{}", &text[..boundaries[start]], &text[boundaries[from]..]),
        None => text.to_owned(),
    }
}

impl Rows<'_> {
    pub fn styled(&self, style: Style, text: &str) -> String {
        if self.has_colour { format!("{style}{}{style:#}", inert(text)) } else { inert(text) }
    }

    fn path(&self, file: usize) -> String {
        self.digest.files[file].path.to_string_lossy().into_owned()
    }

    pub fn headline(&self) -> String {
        let (digest, groups) = (self.digest, self.digest.edits());
        let edits: usize = groups.iter().map(|group| group.count).sum();
        let tests = counted(digest.files.iter().filter(|file| file.has_edits).count(), "test");
        let mut text = match edits {
            0 if digest.files.iter().any(|file| file.checks[0] != file.checks[1]) => "No other edits.".into(),
            0 => "No check changed.".into(),
            _ => format!("{} in {tests}, {} distinct.", counted(edits, "edit"), groups.len()),
        };
        let whole = |age: usize| digest.files.iter().filter(|it| it.checks[age] > 0 && it.checks[1 - age] == 0).count();
        for (count, what) in [(whole(1), "gained first checks"), (whole(0), "lost all checks")] {
            text.insert_str(0, &if count > 0 { format!("{} {what}. ", counted(count, "test")) } else { String::new() });
        }
        if digest.renamed_checks > 0 {
            text += &format!(" Renames are hidden in {}.", counted(digest.renamed_checks, "check"));
        }
        match digest
            .files
            .iter()
            .filter(|file| file.checks != [0, 0] && !file.checks.contains(&0) && !file.outside.is_empty())
            .count()
        {
            0 => text,
            count => text + &format!(" {} also changed outside checks.", counted(count, "test")),
        }
    }

    /// Two lines for each function.
    pub fn size(&self, group: &SizeGroup) -> Vec<String> {
        const FEW_OPCODES: usize = 6;
        let is_full = self.digest.keeps_every_place;
        let all = &group.functions[0].1.opcodes;
        let shown = if is_full { all.len() } else { all.len().min(FEW_OPCODES) };
        let opcodes = all[..shown]
            .iter()
            .map(|(name, by)| self.styled(if *by < 0 { REMOVED } else { ADDED }, &format!("{by:+} {name}")));
        let opcodes = opcodes.chain((shown < all.len()).then(|| "…".into())).collect::<Vec<_>>().join(", ");
        let mut rows = Vec::new();
        for (file, function) in &group.functions {
            let [before, after] = function.instructions;
            let name = if is_full { demangled(&function.name) } else { shortened(&demangled(&function.name), 40, 20) };
            let place = self.styled(PLACE, &format!("{}:{}", self.path(*file), function.line));
            let fate = if function.change == Change::Vanished { ", no longer checked" } else { "" };
            rows.push(format!("{before:>6} → {after:<5} {} ({}{fate})  {place}", inert(&name), function.prefix));
        }
        let others = group.count - group.functions.len();
        rows.push(format!(
            "{:15}{opcodes}{}",
            "",
            if others > 0 { format!("; likewise {others} more") } else { String::new() }
        ));
        rows
    }

    /// Each edit on one line, below its places. Edits in the same place share that heading.
    pub fn edits(&self, groups: &[&EditGroup]) -> Vec<String> {
        let (mut rows, mut last_heading) = (Vec::new(), String::new());
        for group in groups {
            let heading = self.heading(group);
            if heading != last_heading {
                rows.push(self.styled(PLACE, &heading));
                last_heading = heading;
            }
            rows.push(self.edit(group));
            let others = group.places.iter().filter(|_| self.digest.keeps_every_place && group.count > 1);
            rows.extend(others.map(|(file, place)| {
                self.styled(DIM, &format!("{:9}{}:{} in {}", "", self.path(*file), place.line, place.function))
            }));
        }
        rows
    }

    fn heading(&self, group: &EditGroup) -> String {
        let (file, first) = &group.places[0];
        if group.count == 1 {
            return format!("in {}: {}", self.path(*file), shortened(&demangled(&first.function), 60, 20));
        } else if group.test_count == 1 {
            return format!("in {}", self.path(*file));
        } else if self.digest.keeps_every_place {
            return format!("in {}", counted(group.test_count, "test"));
        }
        let places = group.places.iter().map(|(file, place)| format!("{}:{}", self.path(*file), place.line));
        let more = Some(group.test_count - group.places.len()).filter(|&more| more > 0);
        let more = more.map_or(String::new(), |more| format!(" and {}", counted(more, "more test")));
        format!("in {}{more}", places.collect::<Vec<_>>().join(", "))
    }

    fn edit(&self, EditGroup { edit, count, places, .. }: &EditGroup) -> String {
        let (sign, style) = match edit.kind {
            EditKind::Removed => ("-", REMOVED),
            EditKind::Added => ("+", ADDED),
            EditKind::Changed => ("~", Style::new()),
            EditKind::Moved => (">", Style::new()),
        };
        let mut row = format!("{}{} ", self.styled(style, sign), self.styled(DIM, &format!("{:>6}", places[0].1.line)));
        row.extend((*count > 1).then(|| self.styled(Style::new().bold(), &format!("{count}× "))));
        for (at, (mark, text)) in edit.example.iter().enumerate() {
            let is_last = at + 1 == edit.example.len();
            row += &match mark {
                _ if edit.kind != EditKind::Changed => self.styled(style, text),
                Mark::Same if self.digest.keeps_every_place => inert(text),
                Mark::Same => inert(&shortened(text, if at < 2 { 50 } else { 30 }, if is_last { 0 } else { 30 })),
                Mark::Removed if self.has_colour => self.styled(REMOVED.strikethrough(), text),
                Mark::Added if self.has_colour => self.styled(ADDED.bold(), text),
                Mark::Removed => format!("[-{}-]", inert(text)),
                Mark::Added => format!("{{+{}+}}", inert(text)),
            };
        }
        let remarks = (edit.kind == EditKind::Moved).then_some("moved").into_iter().chain(edit.remark.as_deref());
        let remark = remarks.collect::<Vec<_>>().join(" ");
        if remark.is_empty() { row } else { row + &self.styled(DIM, &format!("  ({remark})")) }
    }

    /// Nothing for a test in which only checks changed.
    pub fn outside(&self, file: &ChangedFile) -> Option<String> {
        let parts = file.outside.iter().map(|(part, line)| format!("{} (line {line})", part_name(*part)));
        let what = match file.checks {
            [0, 0] => "not a test with checks".into(),
            [0, count] => format!("gained its first {}", counted(count, "check")),
            [count, 0] => format!("lost its {}", counted(count, "check")),
            _ => Some(parts.collect::<Vec<_>>().join(", ")).filter(|parts| !parts.is_empty())?,
        };
        Some(format!("  {}: {what}", self.styled(PLACE, &file.path.to_string_lossy())))
    }
}

fn part_name(part: Outside) -> &'static str {
    match part {
        Outside::Header => "header",
        Outside::RunLines => "RUN lines",
        Outside::Code => "code",
        Outside::Comments => "comments",
    }
}
