//! The header lines that a test's groups call for.

use super::groups::{Group, HeaderOf};
use crate::release::Release;
use crate::syntax::{FORMAT_VERSION, HeaderEdit, NOTE, OWN_COMMAND, TestFile};

/// Upstream writes its header on the first line, and drops every other that starts as its own does.
pub fn header_edits(file: &TestFile, groups: &[Group], release: Release) -> Vec<HeaderEdit> {
    let mut edits = Vec::new();
    let mut stale = file.header_like_lines(groups[0].kind.header_marker(file.language));
    // Upstream reads only the first header, so ours take the topmost places.
    let is_written = |group: &&Group| group.has_own_header() || !matches!(group.header, HeaderOf::None);
    let (mut places, mut written): (Vec<&HeaderOf>, Vec<&Group>) =
        groups.iter().filter(is_written).map(|group| (&group.header, group)).unzip();
    if written.iter().any(|group| group.has_own_header()) {
        written.sort_by_key(|group| !group.has_own_header());
        places.sort_by_key(|place| if let HeaderOf::Existing(header) = place { Some(header.line) } else { None });
    }
    for (place, group) in places.into_iter().zip(written) {
        let (marker, script) = (group.kind.header_marker(file.language), &group.kind.about().script);
        match place {
            HeaderOf::New | HeaderOf::None => edits.push(HeaderEdit::Insert(header_line(marker, group))),
            HeaderOf::Existing(_) if script.header_needs_checks && groups.iter().all(|it| it.members.is_empty()) => {}
            HeaderOf::Existing(header) => {
                let (old, new) = (file.lines[header.line].text, header_line(marker, group));
                if !(script.replaces_headers)(release) && !group.has_own_header() {
                    stale.retain(|&index| file.lines[index].text == new);
                }
                edits.push(match (header.line, stale.contains(&header.line)) {
                    (_, true) => HeaderEdit::Replace(header.line, new),
                    (0, false) if !group.has_own_header() => HeaderEdit::Insert(new),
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

fn header_line(marker: &str, group: &Group) -> String {
    let words = group.kind.header_words(&group.options);
    if group.has_own_header() {
        let words: String = words.iter().flat_map(|word| [" ", word]).collect();
        let kind = group.kind.about().name;
        return format!(
            "{marker} {NOTE}{OWN_COMMAND} UTC_ARGS: --kind {kind}{words} --format-version {FORMAT_VERSION}"
        );
    }
    let arguments = if words.is_empty() { String::new() } else { format!(" UTC_ARGS: {}", words.join(" ")) };
    format!("{marker} {NOTE}utils/{}{arguments}", group.kind.about().script.name)
}
