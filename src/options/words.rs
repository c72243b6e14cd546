//! Python's `shlex.split`. The `shlex` crate differs: it takes `#word` for a comment and unescapes `\$`.

pub fn split_words(text: &str) -> Result<Vec<String>, String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None, ' ' | '\t' | '\r' | '\n') => words.extend(word.take()),
            (None, '"' | '\'') => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            (Some(open), _) if open == c => quote = None,
            (None | Some('"'), '\\') => {
                let escaped = chars.next().ok_or("a backslash ends the arguments")?;
                let word = word.get_or_insert_default();
                if quote.is_some() && !matches!(escaped, '"' | '\\') {
                    word.push('\\');
                }
                word.push(escaped);
            }
            _ => word.get_or_insert_default().push(c),
        }
    }
    if let Some(open) = quote {
        return Err(format!("the quote {open} is never closed"));
    }
    words.extend(word);
    Ok(words)
}

fn reads_back_as(written: &str, value: &str) -> bool {
    split_words(written).is_ok_and(|words| words == [value])
}

/// Upstream escapes nothing, so neither do we, unless the value would then be read back as another.
pub fn quoted(value: &str) -> String {
    let plain = format!("\"{value}\"");
    if reads_back_as(&plain, value) {
        plain
    } else {
        format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\""))
    }
}

pub fn bare_if_possible(value: &str) -> String {
    if reads_back_as(value, value) { value.to_owned() } else { quoted(value) }
}

#[cfg(test)]
mod tests {
    use super::split_words;

    #[test]
    fn quoting_is_pythons() {
        assert_eq!(split_words(r#"#a "b\$\\\"" 'c\'d\ e """#).unwrap(), ["#a", r#"b\$\""#, r"c\d e", ""]);
        assert!(split_words("'open").is_err());
    }
}
