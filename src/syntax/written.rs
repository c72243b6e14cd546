//! The checks of a test, wherever FileCheck finds them: in a comment of their own, after code, or in a block comment.

use bstr::ByteSlice;

use super::file::TestFile;
use super::language::Language;
use super::line::Line;
use crate::filecheck::Check;

pub struct WrittenCheck<'a> {
    /// That of its line.
    pub index: usize,
    pub check: Check<'a>,
    /// What is left of the line without the check. Nothing if the two cannot be parted.
    pub remainder: Option<&'a str>,
}

impl<'a> TestFile<'a> {
    pub fn check_at(&self, index: usize, is_prefix: impl Fn(&str) -> bool) -> Option<WrittenCheck<'a>> {
        let line = &self.lines[index];
        let check = Check::find(line.text, is_prefix, &["COM", "RUN"])?;
        Some(WrittenCheck { index, remainder: remainder(line, &line.text[..check.lead.len()], self.language), check })
    }

    pub fn checks(&self, is_prefix: impl Fn(&str) -> bool) -> Vec<WrittenCheck<'a>> {
        (0..self.lines.len()).filter_map(|index| self.check_at(index, &is_prefix)).collect()
    }
}

impl WrittenCheck<'_> {
    /// The line's bytes before the check, less the comment marker, and from its prefix on.
    pub(super) fn split<'l>(&self, line: &Line<'l>) -> (&'l [u8], &'l [u8]) {
        let Check { lead, prefix, directive, modifiers, .. } = &self.check;
        let bytes = line.trimmed_bytes();
        let start = bytes.find(format!("{prefix}{directive}{modifiers}:")).unwrap_or(0);
        let marker = lead.len() - self.remainder.map_or(0, str::len);
        (&bytes[..start.saturating_sub(marker)], &bytes[start..])
    }
}

fn remainder<'a>(line: &Line, lead: &'a str, language: Language) -> Option<&'a str> {
    let is_in_string = line.context.starts_in_string || line.context.ends_in_string;
    let is_in_c = language == Language::C;
    if is_in_string || (is_in_c && (line.text.ends_with('\\') || lead.contains("/*") || line.text.contains("*/"))) {
        return None;
    } else if lead.bytes().all(|byte| b"/;#@*! \t".contains(&byte)) {
        return Some("");
    }
    let (lead, own) = (lead.trim_end(), language.marker());
    let others: &[&str] = match language {
        Language::Mir => &[";"],
        Language::Assembly | Language::Encodings | Language::Other => &["//", "#", ";", "@"],
        _ => &[],
    };
    let marker = others.iter().chain([&own]).find(|marker| lead.ends_with(**marker))?;
    Some(lead.trim_end_matches(|c| marker.contains(c)).trim_end()).filter(|code| code.matches('"').count() % 2 == 0)
}

#[cfg(test)]
mod tests {
    use crate::syntax::{Language, Source};

    #[test]
    fn a_check_is_parted_from_code_but_not_from_prose_or_strings() {
        let text = "/// A: x\nint a; // A: x\n * A: x\n// See A: x\nf(\"// A: x\");\n/* A: x */\n// COM: A: x\n";
        let source = Source::new(text.as_bytes());
        let found = Vec::from_iter(source.parse(Language::C).checks(|it| it == "A").iter().map(|it| it.remainder));
        assert_eq!(found, [Some(""), Some("int a;"), Some(""), None, None, None]);
    }
}
