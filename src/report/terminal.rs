//! What any text for a terminal needs.

use std::path::Path;

use anstyle::Style;

use crate::text::regex;

pub const DIM: Style = Style::new().dimmed();

/// Text from a test or a tool must not steer the terminal.
pub fn harmless(text: &str) -> String {
    // GitHub Actions takes a line that starts with `::` for a command.
    let text = text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}");
    if text.contains("::") { regex!(r"(?m)^([ \t]*)::").replace_all(&text, "$1\u{fffd}::").into_owned() } else { text }
}

pub fn shown(path: &Path) -> String {
    harmless(&path.to_string_lossy().replace('\n', "\u{fffd}"))
}
