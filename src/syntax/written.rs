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
    pub code: Option<&'a str>,
    /// The same, if the check can also stand anywhere else.
    pub remainder: Option<&'a str>,
}

impl<'a> TestFile<'a> {
    pub fn check_at(&self, index: usize, is_prefix: impl Fn(&str) -> bool) -> Option<WrittenCheck<'a>> {
        let line = &self.lines[index];
        let check = Check::find(line.text, is_prefix, &["COM", "RUN"])?;
        let (lead, is_in_c) = (&line.text[..check.lead.len()], self.language == Language::C);
        let is_in_string = line.context.starts_in_string || line.context.ends_in_string;
        let is_bound = is_in_string || (is_in_c && lead.contains("/*")) || self.hold_on_code(index, lead).is_some();
        let code = code_before(lead, self.language).filter(|_| !is_bound);
        let remainder = code.filter(|_| !is_in_c || !(line.text.ends_with('\\') || line.text.contains("*/")));
        Some(WrittenCheck { index, code, remainder, check })
    }

    /// What in the check after `lead` decides how a C compiler reads the code that follows.
    pub fn hold_on_code(&self, index: usize, lead: &str) -> Option<&'static str> {
        let pattern = &self.lines[index].text[lead.len()..];
        let is_above_code = || self.lines.get(index + 1).is_some_and(|next| !self.language.is_comment_or_blank(next));
        match self.language {
            Language::C if pattern.contains("*/") && !lead.contains("//") => Some("*/"),
            Language::C if pattern.ends_with('\\') && is_above_code() => Some("\\"),
            _ => None,
        }
    }

    pub fn checks(&self, is_prefix: impl Fn(&str) -> bool) -> Vec<WrittenCheck<'a>> {
        (0..self.lines.len()).filter_map(|index| self.check_at(index, &is_prefix)).collect()
    }
}

impl WrittenCheck<'_> {
    /// The line's bytes before the check, less a comment marker that can go with it, and from its prefix on.
    pub fn split<'l>(&self, line: &Line<'l>) -> (&'l [u8], &'l [u8]) {
        let Check { lead, prefix, directive, modifiers, .. } = &self.check;
        let bytes = line.trimmed_bytes();
        let start = bytes.find(format!("{prefix}{directive}{modifiers}:")).unwrap_or(0);
        let marker = self.code.map_or(0, |code| lead.len() - code.len());
        (&bytes[..start.saturating_sub(marker)], &bytes[start..])
    }
}

fn code_before(lead: &str, language: Language) -> Option<&str> {
    let is_empty_statement = language == Language::C && lead.trim_start().starts_with(';') && lead.contains("//");
    if (lead.bytes().all(|byte| b"/;#@*!%| \t".contains(&byte)) && !is_empty_statement) || lead.trim() == "--" {
        return Some("");
    }
    let (lead, own) = (lead.trim_end(), language.marker());
    let others: &[&str] = match language {
        Language::Mir => &[";"],
        Language::Assembly | Language::Encodings | Language::Other => &["//", "#", ";", "@"],
        _ => &[],
    };
    let marker = others.iter().chain([&own]).find(|marker| lead.ends_with(**marker))?;
    let code = lead.trim_end_matches(|c| marker.contains(c)).trim_end();
    Some(code).filter(|code| code.matches('"').count() % 2 == 0 && !code.ends_with('\\'))
}

#[cfg(test)]
mod tests {
    use crate::syntax::{Language, Source};

    #[test]
    fn a_check_is_parted_from_code_but_not_from_prose_or_strings() {
        let text =
            "/// A: x\nint a; // A: x\n * A: x\n// See A: x\nf(\"// A: x\");\n/* A: x */\n// COM: A: x\n  ; // A: x";
        let source = Source::new(text.as_bytes());
        let found = Vec::from_iter(source.parse(Language::C).checks(|it| it == "A").iter().map(|it| it.remainder));
        assert_eq!(found, [Some(""), Some("int a;"), Some(""), None, None, None, Some("  ;")]);
    }
}
