//! The options of a FileCheck command that decide what matches.

use super::check::Check;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub prefixes: Vec<String>,
    pub comment_prefixes: Vec<String>,
    /// What follows each `-D`.
    pub definitions: Vec<String>,
    /// The patterns of `--implicit-check-not`.
    pub excluded: Vec<String>,
    pub keeps_blanks: bool,
    pub matches_full_lines: bool,
    pub ignores_case: bool,
    pub forgets_variables_at_labels: bool,
    pub lets_dags_overlap: bool,
}

impl Settings {
    pub fn of<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut settings, mut arguments) = (Self::default(), arguments.into_iter());
        while let Some(argument) = arguments.next() {
            let option = argument.strip_prefix('-').unwrap_or_default().trim_start_matches('-');
            let (name, attached) = match option.strip_prefix('D') {
                Some(definition) => ("D", Some(definition).filter(|it| !it.is_empty())),
                None => option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value))),
            };
            let is_on = !matches!(attached, Some("0" | "false" | "False" | "FALSE"));
            let mut value = || attached.or_else(|| arguments.next()).unwrap_or_default();
            match name {
                "check-prefix" | "check-prefixes" => settings.prefixes.extend(value().split(',').map(Into::into)),
                "comment-prefixes" => settings.comment_prefixes.extend(value().split(',').map(Into::into)),
                "D" => settings.definitions.push(value().into()),
                "implicit-check-not" => settings.excluded.push(value().into()),
                "strict-whitespace" => settings.keeps_blanks = is_on,
                "match-full-lines" => settings.matches_full_lines = is_on,
                "ignore-case" => settings.ignores_case = is_on,
                "enable-var-scope" => settings.forgets_variables_at_labels = is_on,
                "allow-deprecated-dag-overlap" => settings.lets_dags_overlap = is_on,
                _ => {}
            }
        }
        if settings.prefixes.is_empty() {
            settings.prefixes.push("CHECK".into());
        }
        if settings.comment_prefixes.is_empty() {
            settings.comment_prefixes = vec!["COM".into(), "RUN".into()];
        }
        settings
    }

    /// The check that this command reads in the line.
    pub fn check_in<'a>(&self, line: &'a str) -> Option<Check<'a>> {
        let comments: Vec<&str> = self.comment_prefixes.iter().map(String::as_str).collect();
        Check::find(line, |word| self.prefixes.iter().any(|prefix| prefix == word), &comments)
    }

    /// Whether the blanks around a pattern are part of it.
    pub fn matches_margins(&self) -> bool {
        self.keeps_blanks && self.matches_full_lines
    }

    /// The text as FileCheck compares it: a run of blanks is one space.
    pub fn canonical(&self, text: &str) -> String {
        let (bytes, mut result, mut copied) = (text.as_bytes(), String::with_capacity(text.len()), 0);
        let is_blank = |at: usize| !self.keeps_blanks && matches!(bytes.get(at), Some(b' ' | b'\t'));
        for (at, &byte) in bytes.iter().enumerate().filter(|(_, byte)| **byte <= b' ') {
            let is_surplus = (is_blank(at) && is_blank(at + 1)) || (byte == b'\r' && bytes.get(at + 1) == Some(&b'\n'));
            if is_surplus || (byte == b'\t' && is_blank(at)) {
                result.push_str(&text[copied..at]);
                result.push_str(if is_surplus { "" } else { " " });
                copied = at + 1;
            }
        }
        result + &text[copied..]
    }
}
