//! A comment that may be a FileCheck directive.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suffix {
    None,
    Next,
    Same,
    Not,
    Dag,
    Label,
    Empty,
    Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Directive<'a> {
    pub prefix: &'a str,
    pub suffix: Suffix,
    pub pattern: &'a str,
    /// Upstream recognises it. FileCheck also takes `-COUNT-n`, `{LITERAL}` and other comment markers.
    pub is_conventional: bool,
}

const SUFFIXES: [(&str, Suffix); 6] = [
    ("-NEXT", Suffix::Next),
    ("-LABEL", Suffix::Label),
    ("-SAME", Suffix::Same),
    ("-EMPTY", Suffix::Empty),
    ("-NOT", Suffix::Not),
    ("-DAG", Suffix::Dag),
];

impl<'a> Directive<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let code = line.trim_start();
        let usual = code.strip_prefix("//").or_else(|| code.strip_prefix([';', '#']));
        let comment = usual.or_else(|| code.strip_prefix("@ "))?;
        let (written, pattern) = comment.trim_start().split_once(':')?;
        let head = written.trim_start_matches([';', '#', '/', ' ']);
        let head = head.strip_suffix("{LITERAL}").unwrap_or(head);
        let (prefix, suffix) = Self::split_suffix(head);
        let is_conventional = usual.is_some() && head.len() == written.len() && suffix != Suffix::Count;
        Some(Self { prefix, suffix, pattern: pattern.trim(), is_conventional })
    }

    pub(super) fn split_suffix(head: &str) -> (&str, Suffix) {
        let counted = || Some((crate::text::without_trailing_digits(head).strip_suffix("-COUNT-")?, Suffix::Count));
        let named = SUFFIXES.iter().find_map(|&(spelling, suffix)| Some((head.strip_suffix(spelling)?, suffix)));
        named.or_else(counted).unwrap_or((head, Suffix::None))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_read() {
        let read = |line| Directive::parse(line).map(|d| (d.prefix, d.suffix, d.pattern, d.is_conventional));
        assert_eq!(read("  ; A-B-NEXT:  x: y"), Some(("A-B", Suffix::Next, "x: y", true)));
        assert_eq!(read("//A-COUNT-12: x"), Some(("A", Suffix::Count, "x", false)));
        assert_eq!(read(";; A-DAG{LITERAL}: [[x]]"), Some(("A", Suffix::Dag, "[[x]]", false)));
        assert_eq!(read("label: ; A: x"), None);
    }
}
