//! A reading of checks that is independent of utc's own, for stripping them and for noticing losses.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::bytes::Regex;

static CHECK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)^\s*(?://|[;#])\s*([-\w]+?)(?:-(NEXT|NOT|DAG|LABEL|SAME|EMPTY))?:(.*)").unwrap()
});
static PREFIXES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)check-prefix(?:es)?[= ]([-\w,]+)").unwrap());
static FUNCTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)(?:name: *@?|@"?|^ *'?)([-\w.$]+)"?(?:[(:']|\s*$)"#).unwrap());

type Bytes<'a> = &'a [u8];

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

fn holds(line: &[u8], text: &str) -> bool {
    line.windows(text.len()).any(|window| window == text.as_bytes())
}

/// The prefixes of each RUN line that uses FileCheck.
fn prefix_lists(text: &[u8]) -> Vec<Vec<Bytes<'_>>> {
    let run_lines: Vec<Bytes> = lines(text).filter(|line| holds(line, "RUN:")).collect();
    let commands = run_lines.split_inclusive(|line| !line.trim_ascii_end().ends_with(b"\\"));
    let lists = commands.filter(|command| command.iter().any(|line| holds(line, "FileCheck"))).map(|command| {
        let options = command.iter().flat_map(|line| PREFIXES.captures_iter(line)).filter_map(|found| found.get(1));
        let named: Vec<Bytes> = options.flat_map(|list| list.as_bytes().split(|&byte| byte == b',')).collect();
        if named.is_empty() { vec![&b"CHECK"[..]] } else { named }
    });
    lists.collect()
}

/// The prefix, the suffix and the pattern.
fn check<'a>(line: Bytes<'a>, lists: &[Vec<Bytes>]) -> Option<[Bytes<'a>; 3]> {
    let found = CHECK.captures(line)?;
    let parts = [1, 2, 3].map(|group| found.get(group).map_or(&b""[..], |part| part.as_bytes().trim_ascii()));
    lists.iter().any(|list| list.contains(&parts[0])).then_some(parts)
}

pub fn stripped(text: &[u8]) -> Vec<u8> {
    let lists = prefix_lists(text);
    lines(text).filter(|line| check(line, &lists).is_none()).flatten().copied().collect()
}

/// What a result lacks that the input had: a line that is no check, a check that no script writes, or the checks of a
/// function that the test still defines.
pub fn loss(input: &[u8], result: &[u8]) -> Option<String> {
    let lists = prefix_lists(input);
    let show = |line: &[u8]| String::from_utf8_lossy(line.trim_ascii()).into_owned();
    let kept: BTreeSet<Bytes> = lines(result).map(<[u8]>::trim_ascii).collect();
    let (mut in_block, mut in_function) = (false, false);
    for line in lines(input).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty() && !holds(line, "NOTE: ")) {
        let is_by_hand = match check(line, &lists) {
            Some([_, suffix, pattern]) => {
                in_block |= suffix == b"LABEL" || pattern.starts_with(b"Function Attrs");
                !in_block && !in_function && pattern != b"{{.*}}"
            }
            None if matches!(line, b";" | b"//" | b"#") => false,
            None => {
                let is_comment = line.starts_with(b";") || line.starts_with(b"//") || line.starts_with(b"# ");
                in_block = matches!(line, b";." | b"//.") || (in_block && is_comment);
                in_function = (in_function || (!is_comment && (line.ends_with(b"{") || line.starts_with(b"name:"))))
                    && !matches!(line, b"}" | b"...");
                !matches!(line, b";." | b"//.") && !line.ends_with(b"{{.*}}")
            }
        };
        let has_functions = || holds(input, "-LABEL:") || check(line, &lists).is_none();
        if is_by_hand && !kept.contains(line) && has_functions() {
            return Some(format!("the line `{}`", show(line)));
        }
    }

    let coverage = |text| {
        let mut runs_of: BTreeMap<Bytes, BTreeSet<usize>> = BTreeMap::new();
        for [prefix, _, pattern] in
            lines(text).filter_map(|line| check(line, &lists)).filter(|[_, suffix, _]| *suffix == b"LABEL")
        {
            let runs = lists.iter().enumerate().filter(|(_, list)| list.contains(&prefix)).map(|(run, _)| run);
            runs_of
                .entry(
                    FUNCTION.captures(pattern).and_then(|found| found.get(1)).map_or(pattern, |name| name.as_bytes()),
                )
                .or_default()
                .extend(runs);
        }
        runs_of
    };
    let after = coverage(result);
    let lost =
        coverage(input).into_iter().find(|(name, runs)| !after.get(name).is_some_and(|now| now.is_superset(runs)));
    lost.map(|(name, _)| format!("checks for `{}`", show(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEST: &str = "; RUN: opt | FileCheck %s --check-prefix=A\n; A: declare @g\ndefine void @f() {\n; A-LABEL: @f(\n; A-NEXT: ret\n}\n";

    #[test]
    fn stripping_leaves_all_but_checks() {
        assert_eq!(stripped(TEST.as_bytes()), b"; RUN: opt | FileCheck %s --check-prefix=A\ndefine void @f() {\n}\n");
    }

    #[test]
    fn only_real_losses_count() {
        let without = |text: &str| loss(TEST.as_bytes(), TEST.replace(text, "").as_bytes());
        assert_eq!(without("; A-NEXT: ret\n"), None);
        assert_eq!(without("; A: declare @g\n").as_deref(), Some("the line `; A: declare @g`"));
        assert_eq!(without("; A-LABEL: @f(\n").as_deref(), Some("checks for `f`"));
    }
}
