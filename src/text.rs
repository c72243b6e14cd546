//! Small scanning helpers that several stages share.

/// A regex of our own, compiled on first use: compiling them all at start-up would show in a 20 ms job.
macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("a valid built-in pattern"));
        &*REGEX
    }};
}
pub(crate) use regex;

pub const BLANKS: [char; 2] = [' ', '\t'];

pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether the byte may stand in an unquoted IR name.
pub fn is_ir_name(byte: u8) -> bool {
    is_word(byte) || matches!(byte, b'$' | b'.' | b'-')
}

/// Splits `text` after its leading run of bytes in the ASCII class `belongs`.
pub fn split_run(text: &str, belongs: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !byte.is_ascii() || !belongs(byte)).unwrap_or(text.len()))
}

pub fn split_digits(text: &str) -> (&str, &str) {
    split_run(text, |byte| byte.is_ascii_digit())
}

/// What follows the leading digits, if there is at least one.
pub fn after_digits(text: &str) -> Option<&str> {
    let (digits, rest) = split_digits(text);
    (!digits.is_empty()).then_some(rest)
}

pub fn without_trailing_digits(text: &str) -> &str {
    text.trim_end_matches(|c: char| c.is_ascii_digit())
}

/// Whether `text` is a non-empty run of the ASCII class `belongs`.
pub fn consists_of(text: &str, belongs: impl Fn(u8) -> bool) -> bool {
    !text.is_empty() && text.bytes().all(belongs)
}

pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

pub fn unquoted(name: &str) -> &str {
    name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(name)
}

/// Each line without its ending, with the offset of its first byte.
pub fn lines_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    let unterminated = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    memchr::memchr_iter(b'\n', text.as_bytes()).chain(unterminated).map(move |end| {
        let line = (start, &text[start..end]);
        start = end + 1;
        line
    })
}

/// The index and text of each line that holds one of `needles`, in order. The other lines cost next to nothing.
pub fn lines_holding<'a>(text: &'a str, needles: &[&str]) -> Vec<(usize, &'a str)> {
    let mut found: Vec<usize> = needles.iter().flat_map(|it| memchr::memmem::find_iter(text.as_bytes(), it)).collect();
    found.sort_unstable();
    let (mut lines, mut index, mut end) = (Vec::new(), 0, 0);
    for at in found {
        if at >= end {
            index += memchr::memchr_iter(b'\n', &text.as_bytes()[end..at]).count();
            let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
            end = text[at..].find('\n').map_or(text.len(), |length| at + length);
            lines.push((index, &text[start..end]));
        }
    }
    lines
}

/// Splits the name that follows an `@` from the rest. A quoted name keeps its quotes.
pub fn split_ir_name(text: &str) -> (&str, &str) {
    match text.strip_prefix('"').and_then(|rest| rest.find('"')) {
        Some(length) => text.split_at(length + 2),
        None => split_run(text, is_ir_name),
    }
}

/// The name by which a function is known in every stage: no quotes, and no "do not mangle" marker.
pub fn plain_name(name: &str) -> &str {
    let name = unquoted(name);
    name.strip_prefix("\\01").unwrap_or(name)
}

/// `"1 test"` or `"2 tests"`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A word as a POSIX shell would need it.
pub fn quoted(word: &std::ffi::OsStr) -> String {
    let word = word.to_string_lossy();
    let is_plain = consists_of(&word, |byte| byte.is_ascii_alphanumeric() || b"-_=+/.,:@%".contains(&byte));
    if is_plain { word.into_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
