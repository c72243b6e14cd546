//! The header lines that a test's passes call for.

use super::passes::{HeaderOf, Pass};
use crate::kind::Kind;
use crate::place::HeaderEdit;
use crate::release::Release;
use crate::syntax::{NOTE, TestFile};

/// Upstream writes its header on the first line, and drops every other that starts as its own does.
pub fn header_edits(file: &TestFile, passes: &[Pass], release: Release) -> Vec<HeaderEdit> {
    let mut edits = Vec::new();
    let mut stale = file.header_like_lines(file.language.marker(passes[0].kind));
    for pass in passes {
        let marker = file.language.marker(pass.kind);
        match &pass.header {
            HeaderOf::None => {}
            HeaderOf::New => edits.push(HeaderEdit::Insert(header_line(marker, pass))),
            // Its script writes a header only along with checks.
            HeaderOf::Existing(_) if pass.kind == Kind::Mca && passes.iter().all(|it| it.members.is_empty()) => {}
            HeaderOf::Existing(header) => {
                let (old, new) = (file.lines[header.line].text, header_line(marker, pass));
                if pass.kind.is_machine_ir() && !release.mir_replaces_header() {
                    stale.retain(|&index| file.lines[index].text == new);
                }
                edits.push(match (header.line, stale.contains(&header.line)) {
                    (_, true) => HeaderEdit::Replace(header.line, new),
                    (0, false) => HeaderEdit::Insert(new),
                    // Below a banner it stays in whatever comment holds it.
                    (line, false) => {
                        let start = old.find(NOTE).unwrap_or(0);
                        HeaderEdit::Replace(line, format!("{}{}", &old[..start], &new[marker.len() + 1..]))
                    }
                });
                stale.retain(|&index| index != header.line);
            }
        }
    }
    edits.extend(stale.into_iter().map(HeaderEdit::Remove));
    edits
}

fn header_line(marker: &str, pass: &Pass) -> String {
    let words = pass.options.header_words(pass.kind);
    let arguments = if words.is_empty() { String::new() } else { format!(" UTC_ARGS: {}", words.join(" ")) };
    format!("{marker} {NOTE}utils/{}{arguments}", pass.kind.script())
}
