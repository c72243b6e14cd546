//! Answers read off a RUN line's own output, where the test is so plain that each printed line has one possible source.
//!
//! Most tests are a list of instructions, and this spares them a second run of the tool.

use rustc_hash::FxHashMap;

use super::batch::{Answer, View, diagnostic_in, is_answer};
use crate::formats::tools::Printed;
use crate::text::without_trailing_digits;

const ENCODING: &str = "encoding: [";

/// `lines` come with their indices in the text that the tool read. Where the RUN line joins the two streams,
/// both are in `printed.stdout`.
pub fn plain_answers(view: View, lines: &[(usize, &str)], printed: &Printed) -> Option<Vec<Answer>> {
    let is_instruction = |text: &str| text.trim_start().starts_with(char::is_alphabetic) && !text.contains("/*");
    if !view.disassembles && !lines.iter().all(|(_, text)| is_instruction(text)) {
        return None;
    }
    let mut diagnostics: FxHashMap<usize, &str> = FxHashMap::default();
    for line in if view.visible[1] { &printed.stdout } else { &printed.stderr }.lines() {
        if let Some(diagnostic) = diagnostic_in(line) {
            let place = &line[..line.len() - diagnostic.len()];
            let number: usize = place[without_trailing_digits(place).len()..].parse().ok()?;
            diagnostics.entry(number.checked_sub(1)?).or_insert(line);
        }
    }
    if view.disassembles && diagnostics.values().any(|line| !line.contains("potentially undefined")) {
        // After bytes that it cannot decode, a disassembler starts again in the middle of the line.
        return None;
    }

    let mut encoded = printed.stdout.lines().filter(|line| is_answer(line));
    let answers = lines.iter().map(|(index, text)| {
        let diagnostic = diagnostics.remove(index);
        if view.visible[1] && !view.disassembles {
            // The tool buffers stdout, so what it prints there may break off anywhere.
            return (diagnostic.is_some() || view.prints_nothing).then(|| Answer::of(diagnostic.into_iter()));
        } else if diagnostic.is_some_and(|line| line.contains(": error: ")) {
            return Some(Answer::Lines(Vec::new()));
        }
        let line = encoded.next()?;
        let bytes = |text: &str| text.split(['#', ']']).next().map(|list| list.matches("0x").count());
        let encoding = line.split_once(ENCODING)?.1;
        // If no line holds two instructions, the count shows that none runs into the next.
        (!view.disassembles || bytes(encoding) >= bytes(text)).then(|| Answer::of([line].into_iter()))
    });
    let answers: Vec<Answer> = answers.collect::<Option<_>>()?;
    let is_all_read = (view.visible[1] && !view.disassembles) || encoded.next().is_none();
    (is_all_read && diagnostics.is_empty()).then_some(answers)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(disassembles: bool, test: &str, stdout: &str, stderr: &str) -> Option<Vec<Answer>> {
        let view = View { disassembles, visible: [true, false], prints_nothing: false };
        let lines: Vec<_> = test.lines().enumerate().collect();
        plain_answers(view, &lines, &Printed { stdout: stdout.into(), stderr: stderr.into() })
    }

    const TWO: &str = "\t.text\n\ta # encoding: [0x01]\n\tb # encoding: [0x02,0x03]\n";

    #[test]
    fn a_line_in_error_prints_nothing() {
        let answers = read(false, "a\nbad\nb", TWO, "/t.s:2:1: error: no\nbad\n^\n").unwrap();
        assert_eq!(answers.iter().map(Answer::is_empty).collect::<Vec<_>>(), [false, true, false]);
        assert_eq!(answers[2], Answer::Lines(vec!["b # encoding: [0x02,0x03]".into()]));
    }

    #[test]
    fn any_doubt_gives_nothing() {
        assert_eq!(read(false, "expands", TWO, ""), None);
        assert_eq!(read(false, ".set x, 1\nexpands", TWO, ""), None);
        assert_eq!(read(false, "a\nb", TWO, "<instantiation>:7:1: error: no\n"), None);
        assert_eq!(read(true, "0x01 0x02\n0x03", TWO, ""), None);
        assert!(read(true, "0x01\n0x02 0x03", TWO, "").is_some());
        assert!(read(true, "0x01\n0x02", TWO, "").is_some());
    }
}
