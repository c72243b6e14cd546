//! Patches that `git apply` accepts.

use std::ops::Range;
use std::path::Path;

use anstyle::{AnsiColor, Style};
use imara_diff::{Algorithm, Diff, Hunk, InternedInput};

use super::location::from_top;

const CONTEXT: u32 = 3;

/// Its `diff --git` line makes git read its paths from the top of the repository, wherever it is applied.
pub fn patch(path: &Path, old: &[u8], new: &[u8]) -> Vec<u8> {
    let name = from_top(path);
    let [a, b] =
        ["a/", "b/"].map(|side| quoted_for_git(&[side.as_bytes(), name.as_os_str().as_encoded_bytes()].concat()));
    // Without it, `patch` ends a name at its first space.
    let end = if a.contains(' ') && !a.starts_with('"') { "\t" } else { "" };
    let mut text = format!("diff --git {a} {b}\n--- {a}{end}\n+++ {b}{end}\n").into_bytes();

    let input = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let changes: Vec<Hunk> = diff.hunks().collect();
    for group in changes.chunk_by(|earlier, later| later.before.start - earlier.before.end <= 2 * CONTEXT) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let above = first.before.start.min(CONTEXT);
        let below = (input.before.len() as u32 - last.before.end).min(CONTEXT);
        let span = |start: u32, end: u32| match end + below - (start - above) {
            0 => "0,0".into(),
            length => format!("{},{length}", start - above + 1),
        };
        let (before, after) = (span(first.before.start, last.before.end), span(first.after.start, last.after.end));
        text.extend(format!("@@ -{before} +{after} @@\n").bytes());
        let mut add = |sign: u8, side: &[imara_diff::Token], lines: Range<u32>| {
            for line in side[lines.start as usize..lines.end as usize].iter().map(|&token| input.interner[token]) {
                let ending: &[u8] = if line.ends_with(b"\n") { b"" } else { b"\n\\ No newline at end of file\n" };
                text.extend([&[sign], line, ending].into_iter().flatten());
            }
        };
        let mut shown = first.before.start - above;
        for change in group {
            add(b' ', &input.before, shown..change.before.start);
            add(b'-', &input.before, change.before.clone());
            add(b'+', &input.after, change.after.clone());
            shown = change.before.end;
        }
        add(b' ', &input.before, shown..shown + below);
    }
    text
}

fn quoted_for_git(name: &[u8]) -> String {
    let is_special = |byte: u8| byte.is_ascii_control() || byte == b'"' || byte == b'\\';
    match str::from_utf8(name) {
        Ok(name) if !name.bytes().any(is_special) && !name.contains(char::is_control) => name.into(),
        _ => {
            let escaped = |&byte: &u8| {
                if is_special(byte) || !byte.is_ascii() { format!("\\{byte:03o}") } else { char::from(byte).into() }
            };
            format!("\"{}\"", name.iter().map(escaped).collect::<String>())
        }
    }
}

/// The number of the first line of `old` that is not in `new`, or that lines are added before.
pub fn first_change(old: &[u8], new: &[u8]) -> usize {
    let same = old.iter().zip(new).take_while(|(a, b)| a == b).count().min(old.len().saturating_sub(1));
    memchr::memchr_iter(b'\n', &old[..same]).count() + 1
}

/// Coloured for a terminal, and otherwise exactly as it is: a test may hold escape characters of its own.
pub fn for_stdout(patch: &[u8]) -> Vec<u8> {
    if anstream::AutoStream::choice(&std::io::stdout()) == anstream::ColorChoice::Never {
        return patch.to_vec();
    }
    let coloured = patch.split_inclusive(|&byte| byte == b'\n').enumerate().flat_map(|(index, line)| {
        let style = match line[0] {
            _ if index < 3 => Style::new().bold(),
            b'+' => AnsiColor::Green.on_default(),
            b'-' => AnsiColor::Red.on_default(),
            b'@' => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        [style.to_string().as_bytes(), line.strip_suffix(b"\n").unwrap_or(line), format!("{style:#}\n").as_bytes()]
            .concat()
    });
    coloured.collect()
}
