//! How much of its line a new or edited check covers: as much as its neighbours do of theirs.

use std::ops::Range;

use super::order::Row;
use crate::commands::mend::reword::{Source, Stretch, Wording, chunks, starts_comment};
use crate::filecheck::{Directive, Input, Matcher};
use crate::text::BLANKS;

/// This many rows on either side are asked.
const NEIGHBOURS: usize = 4;
/// What draws the tree in a dump.
const BRANCHES: [char; 4] = ['|', '`', '-', ' '];

/// The line, less any start or comment that its neighbours leave out.
pub fn of_new_line(matcher: &Matcher, line: usize, neighbours: [&Row; 2]) -> Range<usize> {
    let (settings, input) = (matcher.settings, &matcher.input);
    let (text, span) = (input.text(), input.span(line));
    let mut words = chunks(text.as_bytes(), span.clone());
    let Some(all) = words.first().zip(words.last()).map(|(first, last)| first.start..last.end) else { return 0..0 };
    if settings.matches_full_lines {
        return if settings.keeps_blanks { span } else { all };
    }
    let left_out = |row: &Row| {
        let own = input.span(input.line_at(row.found.range.start));
        let part = |range: Range<usize>| text.get(range).unwrap_or_default().trim_matches(BLANKS);
        [part(own.start..row.found.range.start), part(row.found.range.end..own.end)]
    };
    let [[head, tail], [other_head, other_tail]] = neighbours.map(left_out);
    let is_left_out = |word: &str| [tail, other_tail].iter().any(|it| it.split(' ').next() == Some(word));
    let comment =
        words.iter().skip(1).position(|it| starts_comment(&text[it.clone()], "") && is_left_out(&text[it.clone()]));
    words.truncate(comment.map_or(words.len(), |index| index + 1));
    let count = other_head.split_whitespace().count();
    let start = match () {
        _ if head == other_head && text[all.clone()].starts_with(head) => all.start + head.len(),
        _ if [head, other_head].iter().all(|it| !it.is_empty() && it.trim_start_matches(BRANCHES).is_empty()) => {
            all.end - text[all.clone()].trim_start_matches(BRANCHES).len()
        }
        _ if count == head.split_whitespace().count() && count < words.len() && !head.ends_with('=') => {
            words[count].start
        }
        _ => all.start,
    };
    let end = words[words.len() - 1].end;
    chunks(text.as_bytes(), start.min(end)..end).first().map_or(all, |first| first.start..end)
}

/// The words of the line before and after the range, but no comment.
fn margins(input: &Input, range: &Range<usize>) -> [Vec<Range<usize>>; 2] {
    let (text, line) = (input.text(), input.span(input.line_at(range.start)));
    let mut after = chunks(text.as_bytes(), range.end.min(line.end)..line.end);
    after.truncate(after.iter().position(|it| starts_comment(&text[it.clone()], "")).unwrap_or(after.len()));
    [chunks(text.as_bytes(), line.start..range.start), after]
}

/// An edit at an end of a pattern leaves it open where that end now lies. Where the other checks go to the end of
/// their lines, so does this one.
pub fn widen_like_neighbours(input: &Input, rows: &[Row], index: usize, wording: &mut Wording) {
    let near = &rows[index.saturating_sub(NEIGHBOURS)..rows.len().min(index + NEIGHBOURS + 1)];
    let others = near.iter().filter(|it| it.step.check != rows[index].step.check && it.directive != Directive::Label);
    let others: Vec<_> = others.map(|it| margins(input, &it.found.range)).collect();
    let is_usual = |side: usize| {
        !others.is_empty() && 4 * others.iter().filter(|it| it[side].is_empty()).count() >= 3 * others.len()
    };
    let (Some(first), Some(last)) = (wording.0.first().cloned(), wording.0.last().cloned()) else { return };
    let [before, after] = margins(input, &(first.range.start..last.range.end));
    let stretch = |range| Stretch { range, source: Source::New { replaces: String::new() } };
    let shares_line =
        rows.get(index + 1).is_some_and(|next| input.line_at(next.found.range.start) == input.line_at(last.range.end));
    // One word in the place of one leaves no doubt.
    let is_open = matches!(&last.source, Source::New { replaces } if [replaces, &input.text()[last.range.clone()]].iter().any(|it| it.split_whitespace().count() != 1));
    if let Some(end) = after.last().filter(|_| is_open && is_usual(1) && !shares_line && after.len() <= 8) {
        wording.0.push(stretch(last.range.end..end.end));
    }
    let assigns = before.iter().any(|it| &input.text()[it.clone()] == "=");
    if let Some(start) = before.first().filter(|_| first.is_new() && is_usual(0) && before.len() <= 4 && !assigns) {
        wording.0.insert(0, stretch(start.start..first.range.start));
    }
}
