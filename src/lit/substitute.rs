//! The substitutions that work on a RUN line's text: `%if`, `DEFINE`, the configuration's and lit's usual ones.
//!
//! Those that stand for a path are left in place, for `workspace` to expand inside each word.

use super::condition::{Features, evaluate};
use super::paths::path_substitution_at;
use super::settings::Substitution;
use super::shell::Word;
use crate::error::{Error, Result};
use crate::syntax::{Keyword, ScriptLine};
use crate::text::{is_word, regex, split_run};

const MAX_DEPTH: usize = 100;
const MAX_LENGTH: usize = 1 << 20;

/// Stands for a literal `%` until the words have been expanded.
pub const PERCENT: char = '\u{e025}';

/// Longest first where one name starts another.
const BUILT_IN: [(&str, &str); 12] = [
    (
        "%clang_analyze_cc1",
        "clang -cc1 -internal-isystem %resource_dir -nostdsysteminc -analyze -setup-static-analyzer",
    ),
    ("%clang_cc1", "clang -cc1 -internal-isystem %resource_dir -nostdsysteminc"),
    ("%clang_cpp", "clang --driver-mode=cpp"),
    ("%clang_cl", "clang --driver-mode=cl"),
    ("%clang_dxc", "clang --driver-mode=dxc"),
    ("%clangxx", "clang --driver-mode=g++"),
    ("%clang", "clang"),
    ("%llc_dwarf", "llc"),
    ("%python", "python3"),
    ("%shlibext", std::env::consts::DLL_SUFFIX),
    ("%exeext", std::env::consts::EXE_SUFFIX),
    ("%extract-encodings", "sed -n 's/.*encoding://p'"),
];

pub struct Substituter<'a> {
    features: &'a Features<'a>,
    defined: Vec<(String, String)>,
}

impl<'a> Substituter<'a> {
    pub fn new(features: &'a Features<'a>) -> Self {
        Self { features, defined: Vec::new() }
    }

    pub fn define(&mut self, line: &ScriptLine) -> Result<()> {
        let malformed = |message| Error::Malformed { line: line.number(), message };
        let text = with_line_numbers(line);
        let (name, value) = text.split_once('=').ok_or_else(|| malformed("the definition has no `=`".into()))?;
        let (name, value) = (name.trim(), value.trim());
        if !name.starts_with("%{") || !name.ends_with('}') {
            return Err(malformed(format!("`{name}` is not of the form %{{name}}")));
        }
        match self.defined.iter_mut().find(|(defined, _)| defined == name) {
            Some(_) if line.keyword == Keyword::Define => {
                return Err(malformed(format!("`{name}` is already defined")));
            }
            Some((_, old)) => *old = value.to_owned(),
            None => self.defined.insert(0, (name.to_owned(), value.to_owned())),
        }
        Ok(())
    }

    /// The line with only the test's own `%if` and `DEFINE` resolved.
    pub fn expand_own(&self, line: &ScriptLine) -> Result<String> {
        let malformed = |message| Error::Malformed { line: line.number(), message };
        settle(with_line_numbers(line), line, |text| {
            let text = text.replace("%%", PERCENT.encode_utf8(&mut [0; 4]));
            let mut text = Branches { rest: &text, features: self.features }.text(0).map_err(malformed)?;
            for (name, value) in &self.defined {
                text = within_limit(text.replace(name, value), line)?;
            }
            Ok(text)
        })
    }

    /// The rest of the text's substitutions.
    pub fn expand_configured(&self, text: &str, line: &ScriptLine) -> Result<String> {
        let mut text = text.to_owned();
        for Substitution { pattern, value } in &self.features.settings.lit_substitutions {
            text = pattern.replace_all(&text, value)?;
        }
        let text = settle(text, line, |mut text| {
            for (name, value) in &self.features.settings.substitutions {
                text = within_limit(replace_name(&text, name, value), line)?;
            }
            Ok(text)
        })?;
        let mut text = BUILT_IN.iter().fold(text, |text, (name, value)| replace_name(&text, name, value));
        if text.contains("_triple")
            && let Some(triple) = self.features.targets.default_triple()
        {
            let architecture = triple.split('-').next().unwrap_or(triple);
            let microsoft = format!("{architecture}-pc-windows-msvc");
            for (name, value) in
                [("%itanium_abi_triple", triple), ("%target_triple", triple), ("%ms_abi_triple", &microsoft)]
            {
                text = text.replace(name, value);
            }
        }
        Ok(text)
    }
}

/// Replaces `name` where it is not the start of a longer one.
fn replace_name(text: &str, name: &str, value: &str) -> String {
    let mut pieces = text.split(name);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let is_longer = name.bytes().last().is_some_and(is_word) && piece.bytes().next().is_some_and(is_word);
        text + if is_longer { name } else { value } + piece
    })
}

fn settle(mut text: String, line: &ScriptLine, step: impl Fn(String) -> Result<String>) -> Result<String> {
    for _ in 0..=MAX_DEPTH {
        let next = step(text.clone())?;
        if next == text {
            return Ok(text);
        }
        text = next;
    }
    Err(Error::Limit { what: format!("the nesting of substitutions at line {}", line.number()), limit: "100 levels" })
}

fn within_limit(text: String, line: &ScriptLine) -> Result<String> {
    let what = || format!("the expansion of the substitutions at line {}", line.number());
    if text.len() > MAX_LENGTH { Err(Error::Limit { what: what(), limit: "1 MB" }) } else { Ok(text) }
}

fn with_line_numbers(line: &ScriptLine) -> String {
    if !line.text.contains("%(line") {
        return line.text.clone();
    }
    let number = |found: &regex::Captures| {
        let offset: i64 = found[1].replace(' ', "").parse().unwrap_or(0);
        (line.number() as i64).saturating_add(offset).to_string()
    };
    regex!(r"%\(line((?: *[-+] *[0-9]+)?)\)").replace_all(&line.text, number).into_owned()
}

/// Resolves `%if condition %{ … %} %else %{ … %}`. A condition that cannot be known is taken as met.
struct Branches<'a> {
    rest: &'a str,
    features: &'a Features<'a>,
}

impl Branches<'_> {
    /// Reads to the end, or when nested to the closing `%}`.
    fn text(&mut self, depth: usize) -> Result<String, String> {
        if depth > MAX_DEPTH {
            return Err("`%if` is nested over 100 levels deep".into());
        }
        let mut text = String::new();
        loop {
            let opening = self.rest.find("%if ");
            let closing = self.rest.find("%}").filter(|&at| depth > 0 && opening.is_none_or(|opening| at < opening));
            let (before, rest) = self.rest.split_at(closing.or(opening).unwrap_or(self.rest.len()));
            text += before;
            match (closing, opening) {
                (Some(_), _) => {
                    self.rest = &rest["%}".len()..];
                    return Ok(text);
                }
                (None, Some(_)) => text += &self.chosen(&rest["%if ".len()..], depth)?,
                (None, None) if depth > 0 => return Err("`%if` has no closing `%}`".into()),
                (None, None) => return Ok(text),
            }
        }
    }

    fn chosen(&mut self, construct: &str, depth: usize) -> Result<String, String> {
        let (condition, branches) = construct.split_once("%{").ok_or("`%if` has no `%{`")?;
        self.rest = &self.rest[self.rest.len() - branches.len()..];
        let then = self.text(depth + 1)?;
        let mut otherwise = String::new();
        if let Some(rest) = self.rest.trim_start().strip_prefix("%else") {
            self.rest = rest.trim_start().strip_prefix("%{").ok_or("`%else` has no `%{`")?;
            otherwise = self.text(depth + 1)?;
        }
        Ok(if evaluate(condition, &|name| self.features.has(name))? == Some(false) { otherwise } else { then })
    }
}

/// The substitution in `word` that nothing defines. Elsewhere a `%` is an IR value, a register or a format.
pub fn unknown_in(word: &Word) -> Option<&str> {
    let text = word.text.as_str();
    text.match_indices('%').find_map(|(at, _)| {
        let rest = &text[at..];
        let known = path_substitution_at(rest).map_or(0, |(name, _)| name.len());
        if rest.starts_with("%{") && known == 0 {
            return rest.find('}').map(|end| &rest[..=end]);
        }
        let name = &rest[..=split_run(&rest[1..], |byte| is_word(byte) || (byte == b'-' && known == 0)).0.len()];
        let is_temporary =
            rest.starts_with("%t") && !["%target", "%test_", "%tool"].iter().any(|it| rest.starts_with(it));
        let is_named = name.len() > known.max(1) && !is_temporary && name.as_bytes()[1].is_ascii_alphabetic();
        let is_in_path = text[..at].ends_with('/') || rest[name.len()..].starts_with('/');
        (is_named && !word.is_quoted && (at == 0 || (is_in_path && !text.starts_with("s/")))).then_some(name)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_look_like_substitutions_are_unknown() {
        let unknown = |text: &str| unknown_in(&Word::new(text)).map(str::to_owned);
        for known in ["%s", "%t-host.bc", "%tout", "%S/a.h", "-DR=%eax", "s/%a/%b/", "%0", "%{s:real}"] {
            assert_eq!(unknown(known), None, "{known}");
        }
        for (text, name) in
            [("%my-opt", "%my-opt"), ("-p=%{x}", "%{x}"), ("-load=%libs/a.so", "%libs"), ("%sed", "%sed")]
        {
            assert_eq!(unknown(text).as_deref(), Some(name));
        }
    }

    #[test]
    fn a_name_is_not_replaced_inside_a_longer_one() {
        assert_eq!(replace_name("%my %myopt %my-x", "%my", "a"), "a %myopt a-x");
    }
}
