//! What differs from one run, machine or release to the next, and is known by its form.

use std::borrow::Cow;

use crate::text::{is_word, regex};

const ANYTHING: &str = "{{.*}}";

/// The line with wildcards for addresses, timings, versions and absolute paths. What `is_own` stays.
pub fn without_volatile(line: &str, is_own: impl Fn(&str) -> bool) -> Cow<'_, str> {
    // A regex is compiled only for a line that may need it.
    let has_decimals = line.as_bytes().windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1] == b'.');
    let mut line = Cow::Borrowed(line);
    let mut replace = |sign: &str, regex: fn() -> &'static regex::Regex, with: &dyn Fn(&regex::Captures) -> String| {
        if line.contains(sign)
            && let Cow::Owned(replaced) = regex().replace_all(&line, with)
        {
            line = replaced.into();
        }
    };
    // The heap and the stack of a 64-bit process. The short form is that of macOS, and elsewhere a mere number.
    replace("0x", || regex!(r"(?-u)\b0x(?:0000)?([5-7a-f][0-9a-f]{11}|1[0-9a-f]{8})\b"), &|found| {
        let digits = &found[1];
        let decimal = || u64::from_str_radix(digits, 16).map(|number| number.to_string());
        let is_number = (digits.len() == 9 && !cfg!(target_os = "macos"))
            || found[0].contains("00000")
            || digits.contains("fffff0")
            || digits.ends_with("ffff")
            || is_own(digits)
            || is_own(&digits.to_uppercase())
            || decimal().is_ok_and(|it| is_own(&it));
        if is_number { found[0].into() } else { "{{0x[0-9a-f]+}}".into() }
    });
    replace(
        " version ",
        || regex!(r#"(?-u:\b)(?:[A-Z][a-z]+ )?(clang|flang|LLVM|MLIR) version [0-9][^"']*"#),
        &|found| ["{{.*}}", &found[1], " version {{.*}}"].concat(),
    );
    // A timer's report leaves out a column that is all zeros, and has dashes for a time that is too short.
    let columns = || regex!(r"^(?: +[0-9]+\.[0-9]{3,} \( *[0-9]+\.[0-9]%\)| {6,}-----(?: {5}|$))+");
    replace(if has_decimals { "  " } else { "      -----" }, columns, &|_| "  {{[-0-9.()% ]+}}".into());
    if has_decimals {
        replace(".", || regex!(r"(?-u)\b[0-9]+\.[0-9]+( ?(?:seconds|secs?|ms|s|wall clock))\b"), &|found| {
            ["{{[0-9.]+}}", &found[1]].concat()
        });
    }
    replace("/", || regex!(r#"(^|[ \t"'<(=:,\[]|-I|-L)((?:/[-0-9A-Za-z_.+@~]+)+)/"#), &|found| {
        if is_own(&found[0][found[1].len()..]) { found[0].into() } else { [&found[1], "{{.*}}/"].concat() }
    });
    line
}

/// The text with a wildcard for this folder, be it a whole path or the start of one.
pub fn without_folder(text: &str, folder: &str) -> String {
    let mut parts = text.split(folder);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, rest| {
        let is_longer_name = rest.trim_start_matches(['.', '-']).bytes().next().is_some_and(is_word);
        done + if is_longer_name { folder } else { ANYTHING } + rest
    })
}

/// A program signs its messages with the name that it was started by, which one suite makes a path and another does
/// not. `line` has wildcards for its paths already.
pub fn in_any_folder(line: String, program: &str) -> String {
    if !line.contains(program) {
        return line;
    }
    let mut parts = line.split(program);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |mut done, rest| {
        if rest.starts_with(':') || rest.starts_with(" --help") {
            if done.strip_suffix('/').is_some_and(|it| it.ends_with(ANYTHING)) {
                done.pop();
            } else if done.is_empty() || done.ends_with([' ', '\'']) {
                done += ANYTHING;
            }
        }
        done + program + rest
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_is_not_the_tests_own_becomes_a_wildcard() {
        let hidden = |line| super::without_volatile(line, |path| path == "/own/").into_owned();
        assert_eq!(
            hidden("Decl 0x55d0c0a81234 0x401000 0x7fffffffffff"),
            "Decl {{0x[0-9a-f]+}} 0x401000 0x7fffffffffff"
        );
        assert_eq!(hidden("</usr/include/a.h:1> /own/b.h a/b/c"), "<{{.*}}/a.h:1> /own/b.h a/b/c");
        assert_eq!(hidden("\"Debian clang version 22.1.8 (1)\" 1.5"), "\"{{.*}}clang version {{.*}}\" 1.5");
        assert_eq!(hidden("Total: 0.0012 seconds"), "Total: {{[0-9.]+}} seconds");
    }

    #[test]
    fn a_folder_is_hidden_only_where_its_name_ends() {
        assert_eq!(super::without_folder("'/a/b' /a/b/c /a/b.d /a/b.", "/a/b"), "'{{.*}}' {{.*}}/c /a/b.d {{.*}}.");
    }

    #[test]
    fn a_program_is_checked_alike_with_and_without_its_folder() {
        for line in ["llc: in llc: a.llc: llc", "{{.*}}/llc: in {{.*}}/llc: a.llc: llc"] {
            assert_eq!(super::in_any_folder(line.into(), "llc"), "{{.*}}llc: in {{.*}}llc: a.llc: llc");
        }
    }
}
