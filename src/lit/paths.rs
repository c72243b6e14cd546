//! The substitutions that stand for paths. They are made inside each word, so that a path can hold anything.

use crate::text::regex;

/// Starts `%{readfile:PATH}`, which stands for what the file holds when the command starts.
pub const READ_FILE: &str = "%{readfile:";

#[derive(Clone, Copy)]
pub enum PathSubstitution {
    Source,
    SourceName,
    Folder,
    Temporary,
    Scratch,
    ClangHeaders,
    Libraries,
    Text(&'static str),
}

/// How a path is written.
#[derive(Clone, Copy)]
pub enum PathForm {
    Plain,
    /// With links followed.
    Real,
    /// Without the first `/`.
    Rootless,
    /// For the right side of sed's `s@…@…@`.
    SedReplacement,
}

/// The path substitution that `text` starts with, as it is spelled there.
pub fn path_substitution_at(text: &str) -> Option<(&str, PathSubstitution, PathForm)> {
    use PathSubstitution::*;
    const NAMED: [(&str, PathSubstitution); 10] = [
        ("%resource_dir", ClangHeaders),
        ("%llvmshlibdir", Libraries),
        ("%basename_t", SourceName),
        ("%/et", Temporary),
        ("%{s:basename}", SourceName),
        ("%{t:stem}", SourceName),
        ("%{pathsep}", Text(":")),
        ("%{fs-sep}", Text("/")),
        ("%{fs-src-root}", Text("/")),
        ("%{fs-tmp-root}", Text("/")),
    ];
    if let Some((name, substitution)) = NAMED.into_iter().find(|(name, _)| text.starts_with(name)) {
        return Some((name, substitution, PathForm::Plain));
    }
    const SPELLINGS: [(&str, &str, PathForm); 6] = [
        ("%", "", PathForm::Plain),
        ("%/", "", PathForm::Plain),
        ("%:", "", PathForm::Rootless),
        ("%{", ":real}", PathForm::Real),
        ("%{/", ":real}", PathForm::Real),
        ("%{/", ":regex_replacement}", PathForm::SedReplacement),
    ];
    SPELLINGS.into_iter().find_map(|(before, after, form)| {
        let mut chars = text.strip_prefix(before)?.chars();
        let substitution = match chars.next()? {
            's' => Source,
            'S' | 'p' => Folder,
            't' => Temporary,
            'T' => Scratch,
            _ => return None,
        };
        let rest = chars.as_str().strip_prefix(after)?;
        Some((&text[..text.len() - rest.len()], substitution, form))
    })
}

pub fn reading_files_in_bash(line: &str) -> String {
    if line.contains(READ_FILE) {
        regex!(r"%\{readfile:([^}]*)\}").replace_all(line, "$$(cat $1)").into()
    } else {
        line.into()
    }
}
