//! lit's directives, read as lit reads them: anywhere in a line, with continuations.

use crate::error::{Error, Result};
use crate::text::lines_holding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Run,
    Define,
    Redefine,
    Requires,
    Unsupported,
    Xfail,
    AllowRetries,
    End,
}

const KEYWORDS: [(&str, Keyword); 8] = [
    ("RUN:", Keyword::Run),
    ("REDEFINE:", Keyword::Redefine),
    ("DEFINE:", Keyword::Define),
    ("REQUIRES:", Keyword::Requires),
    ("UNSUPPORTED:", Keyword::Unsupported),
    ("XFAIL:", Keyword::Xfail),
    ("ALLOW_RETRIES:", Keyword::AllowRetries),
    ("END.", Keyword::End),
];

/// One directive, with its continuation lines joined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptLine {
    pub keyword: Keyword,
    /// The indices of its lines.
    pub lines: Vec<usize>,
    pub text: String,
    /// Where in `text` each line after the first starts.
    pub continuations: Vec<usize>,
    /// Only a comment marker precedes the keyword. Upstream sees no other RUN line.
    pub starts_comment: bool,
}

impl ScriptLine {
    /// The number of its first line, from 1.
    pub fn number(&self) -> usize {
        self.lines[0] + 1
    }

    fn is_unfinished(&self) -> bool {
        self.text.ends_with('\\')
    }
}

/// Needs no parsing of the test, so that its tools start at once.
pub fn script_of(test: &str) -> Result<Vec<ScriptLine>> {
    let mut script: Vec<ScriptLine> = Vec::new();
    for (index, line) in lines_holding(test, &KEYWORDS.map(|(spelling, _)| spelling)) {
        let line = line.trim_end();
        let found = KEYWORDS.iter().filter_map(|&(spelling, keyword)| Some((line.find(spelling)?, spelling, keyword)));
        let Some((at, spelling, keyword)) = found.min_by_key(|(at, ..)| *at) else { continue };
        // Upstream calls the variable for `%run` so. lit would choke on it; the update renames it.
        if line[..at].trim_end_matches(|c: char| c.is_ascii_uppercase() || c == '_').ends_with("[[") {
            continue;
        }
        let text = &line[at + spelling.len()..];
        if text.contains('\r') {
            let message = "lit does not take a carriage return alone for a line ending; save the test with LF or CRLF";
            return Err(Error::Malformed { line: index + 1, message: message.into() });
        }
        match script.iter_mut().rfind(|earlier| earlier.keyword == keyword).filter(|it| it.is_unfinished()) {
            _ if keyword == Keyword::End && text.is_empty() => break,
            _ if keyword == Keyword::End => {}
            Some(earlier) => {
                earlier.text.pop();
                earlier.lines.push(index);
                if keyword != Keyword::Run {
                    earlier.text = format!("{} ", earlier.text.trim_end());
                }
                earlier.continuations.push(earlier.text.len());
                earlier.text += if keyword == Keyword::Run { text } else { text.trim_start() };
            }
            None => {
                let starts_comment = matches!(line[..at].trim(), ";" | "#" | "//");
                let (lines, text) = (vec![index], text.trim().into());
                script.push(ScriptLine { keyword, lines, text, continuations: Vec::new(), starts_comment });
            }
        }
    }
    match script.iter().find(|line| line.is_unfinished()) {
        Some(line) => Err(Error::Malformed {
            line: line.number(),
            message: "the line ends in `\\` but nothing continues it".into(),
        }),
        None => Ok(script),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn continuations_join_and_end_stops() {
        let script =
            script_of("; RUN: a \\  \r\n; RUN:   b\n;; REDEFINE: %{x} = \\\n; REDEFINE:  y\n; END.\n; RUN: c\n")
                .unwrap();
        assert_eq!((&script[0].lines[..], &script[1].lines[..]), (&[0, 1][..], &[2, 3][..]));
        let read: Vec<_> = script.iter().map(|line| (line.keyword, line.text.as_str(), line.starts_comment)).collect();
        assert_eq!(read, [(Keyword::Run, "a    b", true), (Keyword::Redefine, "%{x} = y", false)]);
    }

    #[test]
    fn an_unfinished_line_is_an_error() {
        assert!(script_of("; RUN: a \\\n").is_err());
    }
}
