//! Just enough of IR and MIR source to know where functions and strings are.

use super::{Language, Line};
use crate::text::{consists_of, is_ir_name, plain_name, split_ir_name, unquoted};

/// A line that starts a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition<'a> {
    /// As written, with any quotes.
    pub spelling: &'a str,
}

impl<'a> Definition<'a> {
    /// Reads `define … @name(`.
    pub fn of_ir(code: &'a str) -> Option<Self> {
        let rest = code.strip_prefix("define").filter(|rest| rest.starts_with(char::is_whitespace))?;
        let (spelling, rest) = split_ir_name(rest.split_once('@')?.1);
        (!spelling.is_empty() && rest.trim_start().starts_with('(')).then_some(Self { spelling })
    }

    /// Reads the `name: …` of a machine function.
    pub fn of_mir(code: &'a str) -> Option<Self> {
        let value = code.strip_prefix("name:")?.trim();
        let quoted = ['\'', '"'].into_iter().find_map(|quote| Some(value.strip_prefix(quote)?.rsplit_once(quote)?.0));
        let spelling = quoted.or_else(|| value.split(" #").next().map(str::trim_end))?;
        (!spelling.is_empty()).then_some(Self { spelling })
    }

    pub fn of_either(code: &'a str) -> Option<Self> {
        Self::of_ir(code).or_else(|| Self::of_mir(code))
    }

    pub fn name(self) -> &'a str {
        plain_name(self.spelling)
    }

    /// Upstream does not see a function whose name needs its quotes.
    pub fn has_simple_name(self) -> bool {
        consists_of(unquoted(self.spelling), is_ir_name)
    }
}

pub(super) fn find_contexts(lines: &mut [Line], language: Language) {
    let mut in_string = false;
    let mut function = None;
    let mut is_machine_function = false;
    let mut depth = 0_usize;
    for (index, line) in lines.iter_mut().enumerate() {
        line.context.starts_in_string = in_string;
        let code = line.code();
        if language == Language::Mir && (code == "..." || line.text.starts_with("---")) {
            (function, is_machine_function) = (None, false);
        } else if language == Language::Mir && function.is_none() && Definition::of_mir(code).is_some() {
            (function, is_machine_function) = (Some(index), true);
        } else if !is_machine_function && Definition::of_ir(code).is_some() {
            (function, depth) = (Some(index), 0);
        }
        line.context.set_function(function);
        if is_machine_function || language.is_comment_or_blank(line) {
            continue;
        }
        let mut closed_last = false;
        for &byte in line.bytes {
            match byte {
                b'"' => in_string = !in_string,
                _ if in_string || byte.is_ascii_whitespace() => continue,
                b';' => break,
                b'{' => depth += 1,
                b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            closed_last = byte == b'}';
        }
        // YAML has quoting rules of its own, and its strings do not span lines in tests.
        in_string &= language == Language::Ir;
        line.context.ends_in_string = in_string;
        if closed_last && depth == 0 {
            function = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::syntax::{Language, Source};

    #[test]
    fn functions_and_strings_are_found() {
        let source = Source::new(b"define { i8 } @f() {\n  ; }\n} ; end\n@s = constant c\"a \n; b\"\n");
        let contexts: Vec<_> = source.parse(Language::Ir).lines.iter().map(|line| line.context).collect();
        assert_eq!(contexts.iter().map(|c| c.function()).collect::<Vec<_>>(), [Some(0), Some(0), Some(0), None, None]);
        assert!(contexts[3].ends_in_string && contexts[4].starts_in_string && !contexts[4].ends_in_string);
    }
}
