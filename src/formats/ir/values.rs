//! Finds the values in a line of IR.

use crate::generate::values::{Occurrence, Sigil, ValueKind, kind, occurrence};
use crate::text::{is_ir_name, split_digits, split_run};

const fn metadata(stem: &'static str) -> ValueKind {
    kind(stem, Sigil::Metadata, "![0-9]+")
}

static TEMPORARY: ValueKind = kind("TMP", Sigil::Local, ".*");
static BLOCK: ValueKind = kind("BB", Sigil::Local, ".*");
static ATTRIBUTES: ValueKind = kind("ATTR", Sigil::Attribute, "[0-9]+");
static NUMBERED_GLOBAL: ValueKind = kind("GLOB", Sigil::Global, "[0-9]+");
static NAMED_GLOBAL: ValueKind =
    kind("GLOBNAMED", Sigil::Global, r#"[a-zA-Z0-9_$\"\\.-]*[a-zA-Z_$\"\\.-][a-zA-Z0-9_$\"\\.-]*"#);
static METADATA: ValueKind = metadata("META");
static ATTACHMENTS: [(&str, ValueKind); 8] = [
    ("dbg", metadata("DBG")),
    ("DIAssignID", metadata("DIASSIGNID")),
    ("prof", metadata("PROF")),
    ("tbaa", metadata("TBAA")),
    ("tbaa.struct", metadata("TBAA_STRUCT")),
    ("range", metadata("RNG")),
    ("llvm.loop", metadata("LOOP")),
    ("llvm.access.group", metadata("ACC_GRP")),
];
/// Whether a global value could get this variable.
pub fn is_global_variable(variable: &str) -> bool {
    let stem = crate::text::without_trailing_digits(variable);
    let mut kinds = ATTACHMENTS.iter().map(|(_, kind)| kind).chain([&ATTRIBUTES, &NUMBERED_GLOBAL, &METADATA]);
    stem.len() < variable.len() && kinds.any(|kind| kind.stem == stem)
}

#[derive(Clone, Copy, Default)]
pub struct Dialect {
    pub names_blocks: bool,
    pub bracket_ends_value: bool,
    /// Strings hold no values, and a named global is never one.
    pub is_careful: bool,
}

/// `!7`, after `marker` bytes.
fn metadata_at(kind: &'static ValueKind, line: &str, start: usize, marker: usize) -> Option<Occurrence> {
    let rest = line.get(start + marker..)?;
    let digits = split_digits(rest.strip_prefix('!')?).0;
    occurrence(kind, start, marker, &rest[..=digits.len()]).filter(|_| !digits.is_empty())
}

impl Dialect {
    pub fn find_values(self, line: &str, found: &mut Vec<Occurrence>) {
        self.scan(line, found, Self::value_at);
    }

    /// In the lines that define globals, only numbered ones get variables.
    pub fn find_globals(self, line: &str, found: &mut Vec<Occurrence>) {
        self.scan(line, found, Self::global_at);
    }

    /// Upstream searches what is left of the line after each value and the character that ends it, so what may only
    /// start a line may also stand just there. `value_at` is told whether it does.
    fn scan(
        self,
        line: &str,
        found: &mut Vec<Occurrence>,
        value_at: impl Fn(Self, &str, usize, bool) -> Option<Occurrence>,
    ) {
        let bytes = line.as_bytes();
        let (mut at, mut fresh_start) = (0, 0);
        while at < bytes.len() {
            let may_start = at == fresh_start
                || match bytes[at] {
                    b'%' | b'#' | b'@' | b'!' => true,
                    b' ' | b',' | b'(' => bytes.get(at + 1) == Some(&b'!'),
                    b'l' => bytes[at..].starts_with(b"label %"),
                    _ => false,
                };
            if self.is_careful && bytes[at] == b'"' {
                at += memchr::memchr(b'"', &bytes[at + 1..]).map_or(1, |length| length + 2);
            } else if let Some(value) = may_start.then(|| value_at(self, line, at, at == fresh_start)).flatten() {
                at = value.whole.end + 1;
                fresh_start = at;
                found.push(value);
            } else {
                at += 1;
            }
        }
    }

    fn ended(self, line: &str, value: Option<Occurrence>) -> Option<Occurrence> {
        value.filter(|value| match line.as_bytes().get(value.whole.end) {
            None | Some(b',' | b' ' | b'\t' | b'\n' | b'(' | b')' | b'}') => true,
            Some(&other) => other == b']' && self.bracket_ends_value,
        })
    }

    fn value_at(self, line: &str, at: usize, is_fresh: bool) -> Option<Occurrence> {
        let rest = line.get(at..)?;
        let named = |kind, marker: usize| occurrence(kind, at, marker, split_run(&rest[marker..], is_ir_name).0);
        let numbered = |kind| self.ended(line, occurrence(kind, at, 1, split_digits(&rest[1..]).0));
        let value = match rest.as_bytes()[0] {
            b'%' => named(&TEMPORARY, 1),
            b'#' => numbered(&ATTRIBUTES),
            b'@' => numbered(&NUMBERED_GLOBAL).or_else(|| {
                let name = split_run(&rest[1..], |byte| is_ir_name(byte) || matches!(byte, b'"' | b'\\')).0;
                occurrence(&NAMED_GLOBAL, at, 1, name).filter(|_| is_fresh && !self.is_careful)
            }),
            b'!' => metadata_at(&METADATA, line, at, 0).filter(|_| is_fresh).or_else(|| {
                let word = split_run(&rest[1..], |byte| byte.is_ascii_alphabetic() || byte == b'.').0;
                let known = ATTACHMENTS.iter().find(|(attachment, _)| *attachment == word).map(|(_, kind)| kind);
                let is_plain = !word.is_empty() && !word.contains(|c: char| c.is_ascii_uppercase());
                let kind =
                    known.or(is_plain.then_some(&METADATA)).filter(|_| rest[1 + word.len()..].starts_with(' '))?;
                metadata_at(kind, line, at, word.len() + 2)
            }),
            b' ' | b',' | b'(' => metadata_at(&METADATA, line, at, 1),
            _ if !self.names_blocks => None,
            _ if rest.starts_with("label %") => named(&BLOCK, "label %".len()),
            _ => named(&BLOCK, 0)
                .filter(|it| line[it.name.end..].starts_with(':'))
                .map(|it| Occurrence { whole: at..it.name.end + 1, ..it }),
        };
        self.ended(line, value)
    }

    fn global_at(self, line: &str, at: usize, _is_fresh: bool) -> Option<Occurrence> {
        let rest = line.get(at..)?;
        let value = match rest.as_bytes()[0] {
            b'@' => occurrence(&NUMBERED_GLOBAL, at, 1, split_digits(&rest[1..]).0),
            b'!' => metadata_at(&METADATA, line, at, 0),
            _ => occurrence(&ATTRIBUTES, at, "attributes #".len(), split_digits(rest.strip_prefix("attributes #")?).0),
        };
        self.ended(line, value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(dialect: Dialect, line: &str) -> Vec<String> {
        let mut found = Vec::new();
        dialect.find_values(line, &mut found);
        found.iter().map(|value| format!("{} {}", value.kind.stem, &line[value.name.clone()])).collect()
    }

    #[test]
    fn each_kind_of_value_is_found() {
        let dialect = Dialect { names_blocks: true, ..Dialect::default() };
        assert_eq!(values(dialect, "loop: ; x"), ["BB loop"]);
        assert_eq!(
            values(dialect, "  br i1 %c, label %a, label %1, !prof !2, !x !3"),
            ["TMP c", "BB a", "BB 1", "PROF !2", "META !3"]
        );
        assert_eq!(values(dialect, "  call void @f(ptr @0, metadata !4) #5"), ["GLOB 0", "META !4", "ATTR 5"]);
    }

    #[test]
    fn care_spares_strings_and_named_globals() {
        let line = r#"  call %T @f(c"%d x")"#;
        assert_eq!(values(Dialect::default(), line), ["TMP T", "GLOBNAMED f", "TMP d"]);
        assert_eq!(values(Dialect { is_careful: true, ..Dialect::default() }, line), ["TMP T"]);
    }
}
