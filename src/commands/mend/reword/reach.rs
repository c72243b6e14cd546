//! How far along its line an edited pattern goes, when its first or last words are among those that changed.

use std::ops::Range;

use super::tokens::{chunks, is_in_word};

const COMMENT_MARKERS: [&str; 5] = ["#", ";", "//", "@", "!"];
const SEPARATORS: &[u8] = b",;:()[]<>{}=";

/// Whether the chunk starts a comment that `pattern` did not check.
pub fn starts_comment(chunk: &str, pattern: &str) -> bool {
    COMMENT_MARKERS.contains(&chunk) && !pattern.split_whitespace().any(|it| it == chunk)
}

/// As many chunks as were lost. A phrase that was reworded is taken whole, unless it has grown out of all measure.
fn count_to_take(lost: &str, available: usize, takes_phrase: bool) -> usize {
    let count = lost.split_whitespace().count();
    if takes_phrase && available <= 2 * count + 8 { available } else { count.min(available) }
}

pub fn end_of_word(line: &str, at: usize) -> usize {
    let is_within = at > 0 && is_in_word(line.as_bytes()[at - 1]);
    at + line.as_bytes()[at..].iter().take_while(|&&byte| is_within && is_in_word(byte)).count()
}

pub fn start_of_word(line: &str, at: usize) -> usize {
    let is_within = line.as_bytes().get(at).is_some_and(|&byte| is_in_word(byte));
    at - line.as_bytes()[..at].iter().rev().take_while(|&&byte| is_within && is_in_word(byte)).count()
}

/// The end of what replaces `lost`, the last of a pattern that matches up to `from`.
pub fn end(line: &str, from: usize, lost: &str, pattern: &str, takes_phrase: bool) -> usize {
    let bytes = line.as_bytes();
    let mut rest = chunks(bytes, from..line.len());
    rest.truncate(rest.iter().position(|it| starts_comment(&line[it.clone()], pattern)).unwrap_or(rest.len()));
    let count = count_to_take(lost, rest.len(), takes_phrase);
    let Some(Range { start, end }) = rest[..count].last().cloned() else { return end_of_word(line, from) };
    if takes_phrase && count == rest.len() {
        return end;
    }
    let digits = crate::text::split_digits(&line[start..end]).0.len();
    if digits > 0
        && crate::text::consists_of(lost.trim(), |byte| byte.is_ascii_digit())
        && !line[start..].starts_with("0x")
    {
        return start + digits;
    }
    // `@old` becomes `@new`, and not `@new(i32`.
    let is_foreign = |byte: &u8| SEPARATORS.contains(byte) && !lost.as_bytes().contains(byte);
    let word = bytes[start..end].iter().position(|&byte| is_in_word(byte)).map_or(end, |offset| start + offset);
    bytes[word..end].iter().position(is_foreign).map_or(end, |offset| word + offset)
}

/// The start of what replaces `lost`, the first of a pattern that matches from `until`.
pub fn start(line: &str, until: usize, lost: &str, takes_phrase: bool) -> usize {
    let bytes = line.as_bytes();
    let mut before = chunks(bytes, 0..until);
    before.reverse();
    // What is assigned to, and a place or an address, were not checked before.
    let is_heading =
        |chunk: &Range<usize>| ['=', ':'].iter().any(|&it| line[chunk.clone()].ends_with(it) && !lost.contains(it));
    before.truncate(before.iter().skip(1).position(is_heading).map_or(before.len(), |index| index + 1));
    let count = count_to_take(lost, before.len(), takes_phrase);
    let Some(Range { start, end }) = before[..count].last().cloned() else { return start_of_word(line, until) };
    let is_foreign = |byte: &u8| (SEPARATORS.contains(byte) || *byte == b'/') && !lost.as_bytes().contains(byte);
    let word = bytes[start..end].iter().rposition(|&byte| is_in_word(byte)).map_or(start, |offset| start + offset);
    bytes[start..word].iter().rposition(is_foreign).map_or(start, |offset| start + offset + 1)
}

/// The end of `extent`, or a later one by which it has closed as many brackets as the `old` text had.
pub fn balanced(line: &[u8], extent: Range<usize>, old: &str) -> usize {
    let step = |before: u8, byte: u8| match (before, byte) {
        (_, b'(' | b'[' | b'{') => 1,
        (_, b')' | b']' | b'}') => -1,
        (before, b'<') if is_in_word(before) => 1,
        (before, b'>') if !b" ->=".contains(&before) => -1,
        _ => 0,
    };
    let steps = |text: &[u8]| {
        [b' '].iter().chain(text).zip(text).map(|(&before, &byte)| step(before, byte)).collect::<Vec<i32>>()
    };
    let own = steps(&line[extent.start..]);
    let mut open = own[..extent.len()].iter().sum::<i32>() - steps(old.as_bytes()).iter().sum::<i32>();
    let mut closes_all = |step: &i32| {
        open += step;
        open <= 0
    };
    if closes_all(&0) {
        extent.end
    } else {
        own[extent.len()..].iter().position(closes_all).map_or(extent.end, |at| extent.end + at + 1)
    }
}
