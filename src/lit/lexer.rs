//! A RUN line into words and operators, as lit's own shell or bash would cut it.

use super::command::{Shell, Word};
use crate::text::{consists_of, is_word, split_digits};

const LONGEST_FIRST: [&str; 12] = ["||", "&&", "&>", ">&", ">>", "<<", "<&", "|", "&", ">", "<", ";"];

pub enum Token {
    Word(Word),
    /// With the file descriptor written before it, if any.
    Operator(&'static str, Option<usize>),
}

#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    pub rest: &'a str,
    pub shell: Shell,
}

impl Lexer<'_> {
    pub fn token(&mut self) -> Result<Option<Token>, String> {
        self.rest = self.rest.trim_start();
        if self.rest.is_empty() {
            return Ok(None);
        }
        let (digits, after) = split_digits(self.rest);
        let descriptor = digits.parse().ok().filter(|_| after.starts_with(['<', '>']));
        let start = if descriptor.is_some() { after } else { self.rest };
        let brackets: &[&'static str] = if self.shell == Shell::Bash { &["(", ")"] } else { &[] };
        match LONGEST_FIRST.iter().chain(brackets).find(|operator| start.starts_with(**operator)) {
            Some(operator) if !self.is_at_process_substitution() => {
                self.rest = &start[operator.len()..];
                Ok(Some(Token::Operator(operator, descriptor)))
            }
            _ => self.word().map(|word| Some(Token::Word(word))),
        }
    }

    fn is_at_process_substitution(&self) -> bool {
        self.shell == Shell::Bash && (self.rest.starts_with("<(") || self.rest.starts_with(">("))
    }

    fn next_if(&mut self, is_wanted: impl Fn(char) -> bool) -> Option<char> {
        let next = self.rest.chars().next().filter(|&c| is_wanted(c))?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn word(&mut self) -> Result<Word, String> {
        let (start, is_bash) = (self.rest, self.shell == Shell::Bash);
        if is_bash && start.starts_with('#') {
            return Err("a comment".into());
        }
        let mut word = Word { needs_bash: is_bash && start.starts_with('~'), ..Word::default() };
        if self.is_at_process_substitution() {
            self.rest = &start[2..];
            self.skip_to(')', &mut word)?;
        }
        let ends_word = |c: char| c.is_whitespace() || "|&;<>".contains(c) || (is_bash && "()".contains(c));
        while let Some(c) = self.next_if(|c| !ends_word(c)) {
            match c {
                '"' | '\'' => self.quoted(c, &mut word)?,
                // lit takes a word's first character as it is.
                '\\' if is_bash || self.rest.len() + 1 < start.len() => word.text.extend(self.next_if(|_| true)),
                '$' | '`' if is_bash => self.expansion(c, &mut word)?,
                _ => {
                    word.is_glob |= matches!(c, '*' | '?');
                    word.needs_bash |= is_bash && (word.is_glob || c == '[' || (c == '{' && is_list(self.rest)));
                    word.text.push(c);
                }
            }
        }
        Ok(if word.needs_bash { Word::for_bash(&start[..start.len() - self.rest.len()]) } else { word })
    }

    fn quoted(&mut self, quote: char, word: &mut Word) -> Result<(), String> {
        let (start, is_bash) = (self.rest, self.shell == Shell::Bash);
        word.is_quoted = true;
        loop {
            match self.next_if(|_| true) {
                // lit lets a stray quote pass, which does no harm unless it swallows the rest of a pipe.
                None if !is_bash && !start.contains('|') => return Ok(()),
                None => return Err(format!("the quote {quote} is never closed")),
                Some(c) if c == quote => return Ok(()),
                Some('\\') if quote == '"' => {
                    word.text.push(self.next_if(|c| "\"\\$".contains(c) || (is_bash && c == '`')).unwrap_or('\\'))
                }
                Some(c @ ('$' | '`')) if is_bash && quote == '"' => self.expansion(c, word)?,
                Some(c) => word.text.push(c),
            }
        }
    }

    /// Reads what follows a `$` or a backquote.
    fn expansion(&mut self, sign: char, word: &mut Word) -> Result<(), String> {
        let closing = match sign {
            '`' => Some('`'),
            _ => self.next_if(|c| "({".contains(c)).map(|opening| if opening == '(' { ')' } else { '}' }),
        };
        word.text.push(sign);
        word.needs_bash |= self.rest.bytes().next().is_some_and(|next| is_word(next) || b"@*#?$!-'[".contains(&next));
        closing.map_or(Ok(()), |closing| self.skip_to(closing, word))
    }

    fn skip_to(&mut self, closing: char, word: &mut Word) -> Result<(), String> {
        word.needs_bash = true;
        let (mut depth, mut quote) = (0usize, None);
        loop {
            match (self.next_if(|_| true).ok_or_else(|| format!("`{closing}` is missing"))?, quote) {
                ('\\', None | Some('"')) => _ = self.next_if(|_| true),
                (c, Some(open)) => quote = (c != open).then_some(open),
                (c, None) if c == closing && depth == 0 => return Ok(()),
                (c @ ('"' | '\''), None) => quote = Some(c),
                ('(' | '{', None) => depth += 1,
                (')' | '}', None) => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
    }
}

/// Whether bash expands the braces whose content `rest` starts with: `a,b}` or `1..3}`.
fn is_list(rest: &str) -> bool {
    let content = rest.split_once('}').map_or("", |(content, _)| content);
    !content.contains(' ') && (content.contains(',') || content.contains(".."))
}

/// Whether bash takes the word for `NAME=value`.
pub fn is_assignment(word: &Word) -> bool {
    word.text.split_once('=').is_some_and(|(name, _)| consists_of(name, is_word))
}
