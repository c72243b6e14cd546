//! The guard's look at a mended test: only checks may differ, never a `-NOT`, and lit must read the same script.

use crate::error::{Error, Result};
use crate::filecheck::{Check, Directive, Piece};
use crate::syntax::TestFile;

/// All of a line that must stay. The offset of an `@LINE` may follow the line that it means.
fn fixed_part(file: &TestFile, index: usize, prefixes: &[&str]) -> Vec<u8> {
    let (line, written) = (&file.lines[index], file.check_at(index, |word| prefixes.contains(&word)));
    if let Some(written) = written.as_ref().filter(|it| it.check.directive != Directive::Not) {
        let hold = file.hold_on_code(index, &written.check.lead).unwrap_or_default();
        return [written.split(line).0, hold.as_bytes()].concat();
    }
    let unread = || Check::in_comment(line.text).filter(|_| line.text.contains("@LINE"));
    let Some(form) = written.map(|it| it.check).or_else(unread) else { return line.trimmed_bytes().to_vec() };
    let is_line = |piece: Piece| !matches!(piece, Piece::Text(_)) && piece.to_string().contains("@LINE");
    let pattern =
        form.pattern.rewritten(|piece, pattern| pattern.push(if is_line(piece) { Piece::Line("") } else { piece }));
    Check { pattern, ..form }.to_string().into()
}

pub fn check_only_checks_differ(old: &TestFile, new: &TestFile, prefixes: &[&str]) -> Result<()> {
    let parts = |file: &TestFile| -> Vec<(usize, Vec<u8>)> {
        let parts = (0..file.lines.len()).map(|index| fixed_part(file, index, prefixes));
        (1..).zip(parts).filter(|(_, part)| !part.is_empty()).collect()
    };
    let script = |file: &TestFile| -> Result<Vec<_>> {
        Ok(file.script()?.into_iter().map(|line| (line.number(), (line.keyword, line.text))).collect())
    };
    check_same(&parts(old), &parts(new))?;
    check_same(&script(old)?, &script(new)?)
}

/// Each item has the number of its line.
fn check_same<T: PartialEq>(old: &[(usize, T)], new: &[(usize, T)]) -> Result<()> {
    let same = old.iter().zip(new).take_while(|(old, new)| old.1 == new.1).count();
    old.get(same).or(new.get(same)).map_or(Ok(()), |&(line, _)| Err(Error::WouldLoseText { line }))
}

#[cfg(test)]
mod tests {
    use crate::syntax::{Language, Source};

    fn accepts(old: &str, new: &str) -> bool {
        let [old, new] = [old, new].map(|text| Source::new(text.as_bytes()));
        super::check_only_checks_differ(&old.parse(Language::C), &new.parse(Language::C), &["A"]).is_ok()
    }

    #[test]
    fn code_and_run_lines_must_be_read_as_before() {
        assert!(accepts("f(); // A: x\n", "f();\n// A: y\n"));
        assert!(!accepts("f(); // A: x\n", "f()\n"));
        assert!(!accepts("f(); // A: x\n", "f(); // A: x\n; // A: y\n"));
        assert!(!accepts("/* A: x */\n", "/* A: y\n"));
        assert!(!accepts("// A: x\nf();\n", "// A: x \\\nf();\n"));
        assert!(!accepts("// A: x\n// RUN: b\n", "// A: END.\n// RUN: b\n"));
    }
}
