//! What differs from one run, machine or release to the next, and is known by its form.

use std::borrow::Cow;

use crate::text::regex;

/// The line with wildcards for addresses, timings, versions and absolute paths. A path that `is_own` stays.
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
    // The heap and the stack of a 64-bit process, as Linux and macOS lay them out.
    replace("0x", || regex!(r"(?-u)\b0x(?:0000)?(?:[5-7a-f][0-9a-f]{11}|1[0-9a-f]{8})\b"), &|found| {
        if found[0].contains("00000") || found[0].contains("fffff0") || found[0].ends_with("ffff") {
            found[0].into()
        } else {
            "{{0x[0-9a-f]+}}".into()
        }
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
}
