//! The substitutions that stand for paths. They are made inside each word, so that a path can hold anything.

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

/// The path substitution that `text` starts with, as it is spelled there.
pub fn path_substitution_at(text: &str) -> Option<(&str, PathSubstitution)> {
    use PathSubstitution::*;
    const NAMED: [(&str, PathSubstitution); 9] = [
        ("%resource_dir", ClangHeaders),
        ("%llvmshlibdir", Libraries),
        ("%basename_t", SourceName),
        ("%{s:basename}", SourceName),
        ("%{t:stem}", SourceName),
        ("%{pathsep}", Text(":")),
        ("%{fs-sep}", Text("/")),
        ("%{fs-src-root}", Text("/")),
        ("%{fs-tmp-root}", Text("/")),
    ];
    if let Some(named) = NAMED.into_iter().find(|(name, _)| text.starts_with(name)) {
        return Some(named);
    }
    let rest = text.strip_prefix('%')?;
    let braced = rest.strip_prefix('{');
    let rest = braced.unwrap_or(rest);
    let mut chars = rest.strip_prefix('/').unwrap_or(rest).chars();
    let substitution = match chars.next()? {
        's' => Source,
        'S' | 'p' => Folder,
        't' => Temporary,
        'T' => Scratch,
        _ => return None,
    };
    let mut rest = chars.as_str();
    if braced.is_some() {
        rest = rest.strip_prefix(":real}").or_else(|| rest.strip_prefix(":regex_replacement}"))?;
    }
    Some((&text[..text.len() - rest.len()], substitution))
}
