//! Changes the prefixes that RUN lines give FileCheck.

use rustc_hash::FxHashMap;

use super::file::TestFile;
use super::script::ScriptLine;
use crate::error::{Error, Result};
use crate::text::regex;

fn prefix_option() -> &'static regex::Regex {
    regex!(r#"[ \t]+(--?)check-prefix(?:es)?([= ])["']?[-A-Za-z0-9_,]+["']?"#)
}

pub fn without_prefix_options(line: &str) -> std::borrow::Cow<'_, str> {
    prefix_option().replace_all(line, "")
}

/// The test with each of these RUN lines naming exactly the given prefixes. The rest of each line stays as it is.
pub fn with_prefixes(file: &TestFile, edits: &[(&ScriptLine, Vec<String>)]) -> Result<Vec<u8>> {
    let mut edited: FxHashMap<usize, String> = FxHashMap::default();
    for (run, prefixes) in edits {
        if run.text.matches("FileCheck").count() != 1 {
            let message = "utc cannot tell where this RUN line names its prefixes; change them by hand".into();
            return Err(Error::Malformed { line: run.number(), message });
        }
        let spelled = |dashes: &str, equals: &str| match prefixes.as_slice() {
            [only] if only == "CHECK" => String::new(),
            [only] => format!(" {dashes}check-prefix{equals}{only}"),
            _ => format!(" {dashes}check-prefixes{equals}{}", prefixes.join(",")),
        };
        let mut is_written = false;
        for &index in &run.lines {
            let replace = |found: &regex::Captures| {
                if std::mem::replace(&mut is_written, true) { String::new() } else { spelled(&found[1], &found[2]) }
            };
            edited.insert(index, prefix_option().replace_all(file.lines[index].text, replace).into_owned());
        }
        let holder = run.lines.iter().find(|&&index| file.lines[index].text.contains("FileCheck"));
        if let Some(text) = holder.filter(|_| !is_written).and_then(|index| edited.get_mut(index)) {
            let end = regex!("FileCheck(?: +%s)?").find(text).map_or(text.len(), |found| found.end());
            text.insert_str(end, &spelled("--", "="));
        }
    }
    Ok(file
        .edited(|index, line| Some(edited.remove(&index).map_or(line.bytes.into(), |text| text.into_bytes().into()))))
}

#[cfg(test)]
mod tests {
    use super::with_prefixes;
    use crate::syntax::{Language, Source};

    fn edited(text: &str, prefixes: &[&str]) -> String {
        let source = Source::new(text.as_bytes());
        let file = source.parse(Language::Ir);
        let edit = (&file.script().unwrap()[0], prefixes.iter().map(ToString::to_string).collect());
        String::from_utf8(with_prefixes(&file, &[edit]).unwrap()).unwrap()
    }

    #[test]
    fn prefixes_are_added_replaced_and_removed() {
        assert_eq!(
            edited("; RUN: a | FileCheck %s -v\r\n", &["CHECK", "B"]),
            "; RUN: a | FileCheck %s --check-prefixes=CHECK,B -v\r\n"
        );
        assert_eq!(
            edited("; RUN: a | FileCheck -check-prefix A -check-prefix B %s", &["B"]),
            "; RUN: a | FileCheck -check-prefix B %s"
        );
        assert_eq!(edited("; RUN: a | FileCheck %s --check-prefixes=CHECK,B", &["CHECK"]), "; RUN: a | FileCheck %s");
    }
}
