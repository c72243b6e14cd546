//! Just enough of C and its relatives to know where strings, bodies and top-level declarations are.

use super::file::TestFile;
use super::line::Line;
use crate::text::is_word;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token<'a> {
    Word(&'a [u8]),
    Punctuation(u8),
    String,
}

/// What is still open at the end of a line.
#[derive(Default)]
struct Lexer<'a> {
    in_comment: bool,
    in_string: bool,
    raw_delimiter: Option<&'a [u8]>,
    in_preprocessor_line: bool,
}

impl<'a> Lexer<'a> {
    fn is_in_string(&self) -> bool {
        self.in_string || self.raw_delimiter.is_some()
    }

    /// Passes on the tokens of one line, except those of the preprocessor's lines.
    fn scan(&mut self, line: &'a [u8], mut emit: impl FnMut(Token<'a>)) {
        let mut rest = line;
        self.in_preprocessor_line |= !self.in_comment && !self.is_in_string() && line.trim_ascii().starts_with(b"#");
        while let Some(start) = self.skip_open(rest) {
            rest = start.trim_ascii_start();
            let (token, length) = match rest {
                [] | [b'/', b'/', ..] => break,
                [b'/', b'*', ..] => {
                    self.in_comment = true;
                    (None, 2)
                }
                [b'"', ..] => {
                    self.in_string = true;
                    (Some(Token::String), 1)
                }
                [b'\'', tail @ ..] => (Some(Token::String), 1 + closing_quote(tail, b'\'').unwrap_or(0)),
                [first, ..] if is_word(*first) => self.word(rest),
                [first, ..] => (Some(Token::Punctuation(*first)), 1),
            };
            token.filter(|_| !self.in_preprocessor_line).into_iter().for_each(&mut emit);
            rest = &rest[length..];
        }
        let continues = line.trim_ascii_end().ends_with(b"\\");
        self.in_string &= continues;
        self.in_preprocessor_line &= continues;
    }

    fn word(&mut self, text: &'a [u8]) -> (Option<Token<'a>>, usize) {
        let is_number = text[0].is_ascii_digit();
        let length = text.iter().take_while(|&&byte| is_word(byte) || (is_number && byte == b'\'')).count();
        let (word, rest) = text.split_at(length);
        if matches!(word, b"R" | b"LR" | b"uR" | b"UR" | b"u8R")
            && let [b'"', rest @ ..] = rest
            && let Some(open) = memchr::memchr(b'(', rest)
        {
            self.raw_delimiter = Some(&rest[..open]);
            return (Some(Token::String), length + open + 2);
        }
        (Some(Token::Word(word)), length)
    }

    /// What follows the end of the open comment or string, or nothing if the line ends first.
    fn skip_open(&mut self, text: &'a [u8]) -> Option<&'a [u8]> {
        let end = if self.in_comment {
            memchr::memmem::find(text, b"*/")? + 2
        } else if let Some(delimiter) = self.raw_delimiter {
            memchr::memmem::find(text, &[b")", delimiter, b"\""].concat())? + delimiter.len() + 2
        } else if self.in_string {
            closing_quote(text, b'"')?
        } else {
            0
        };
        (self.in_comment, self.in_string, self.raw_delimiter) = (false, false, None);
        Some(&text[end..])
    }
}

/// The offset just past the first unescaped `quote`.
fn closing_quote(text: &[u8], quote: u8) -> Option<usize> {
    let mut escaped = false;
    let closes =
        |&byte: &u8| !std::mem::take(&mut escaped) && (byte == quote || std::mem::replace(&mut escaped, byte == b'\\'));
    text.iter().position(closes).map(|at| at + 1)
}

pub(super) fn find_contexts(lines: &mut [Line]) {
    let mut lexer = Lexer::default();
    // For each open brace, the function that it belongs to.
    let mut braces: Vec<Option<usize>> = Vec::new();
    let mut after_parenthesis = false;
    for (index, line) in lines.iter_mut().enumerate() {
        line.context.starts_in_string = lexer.is_in_string();
        line.context.set_function(braces.last().copied().flatten());
        lexer.scan(line.bytes, |token| {
            let Token::Punctuation(punctuation @ (b'{' | b'}' | b';' | b')')) = token else { return };
            match punctuation {
                b'{' => braces.push(braces.last().copied().flatten().or(after_parenthesis.then_some(index))),
                b'}' => drop(braces.pop()),
                _ => {}
            }
            after_parenthesis = punctuation == b')';
        });
        line.context.ends_in_string = lexer.is_in_string();
    }
}

/// A top-level declaration, as far as tokens can tell without preprocessing.
#[derive(Debug, Default)]
pub struct Declaration<'a> {
    /// Each word that is followed by an outermost `(`, with the index of its line. A function's name is among them.
    pub called: Vec<(&'a [u8], usize)>,
    pub first_line: usize,
    /// It ends in a function's body.
    pub has_body: bool,
    pub is_static: bool,
    /// Clang may see functions in it, or lines for them, that the words above do not show.
    pub is_intricate: bool,
}

pub fn declarations<'a>(file: &TestFile<'a>) -> Vec<Declaration<'a>> {
    let mut reader = DeclarationReader::default();
    let mut lexer = Lexer::default();
    for (index, line) in file.lines.iter().enumerate() {
        lexer.scan(line.bytes, |token| reader.read(token, index));
    }
    reader.finished.extend(reader.current.map(|unfinished| Declaration { is_intricate: true, ..unfinished }));
    reader.finished
}

#[derive(Default)]
struct DeclarationReader<'a> {
    finished: Vec<Declaration<'a>>,
    current: Option<Declaration<'a>>,
    previous: Option<(Token<'a>, usize)>,
    braces: usize,
    parentheses: usize,
    has_initializer: bool,
    introduces_tag: bool,
}

impl<'a> DeclarationReader<'a> {
    fn read(&mut self, token: Token<'a>, line: usize) {
        let previous = self.previous.replace((token, line));
        let shares_line = previous.is_some_and(|(_, previous_line)| previous_line == line);
        let is_first = self.current.is_none();
        let current = self.current.get_or_insert_with(|| Declaration { first_line: line, ..Declaration::default() });
        // Clang's dump omits a line number that it has just printed, and upstream then passes over the function.
        current.is_intricate |= is_first && shares_line && token != Token::Punctuation(b';');
        let is_outermost = self.braces == 0 && self.parentheses == 0;
        let mut ends = false;
        match token {
            Token::Punctuation(b'{') if is_outermost && matches!(previous, Some((Token::String, _))) => ends = true,
            Token::Punctuation(b'{') => {
                let after_parenthesis = matches!(previous, Some((Token::Punctuation(b')'), _)));
                current.has_body |= is_outermost && !current.called.is_empty() && !self.has_initializer;
                current.is_intricate |=
                    !current.has_body && (after_parenthesis || (!is_outermost && !self.has_initializer));
                self.braces += 1;
            }
            Token::Punctuation(b'}') => {
                self.braces = self.braces.saturating_sub(1);
                ends = is_first || (self.braces == 0 && current.has_body);
            }
            Token::Punctuation(b'(') if self.braces == 0 => {
                if let (0, Some((Token::Word(word), word_line))) = (self.parentheses, previous) {
                    current.called.push((word, word_line));
                }
                self.parentheses += 1;
            }
            Token::Punctuation(b')') if self.braces == 0 => self.parentheses = self.parentheses.saturating_sub(1),
            Token::Punctuation(b';') => ends = is_outermost,
            Token::Punctuation(b'=') => self.has_initializer |= is_outermost,
            Token::Punctuation(b':' | b'@') => current.is_intricate |= is_outermost && !self.has_initializer,
            Token::Word(b"static") => current.is_static |= is_outermost,
            Token::Word(b"template" | b"namespace" | b"class" | b"operator") => current.is_intricate |= is_outermost,
            _ => {}
        }
        // A tag or a linkage before a function's name may be a declaration of its own, on the same line.
        if is_outermost && matches!(token, Token::Word(b"struct" | b"union" | b"enum") | Token::String) {
            self.introduces_tag |= current.called.is_empty();
        }
        if ends {
            current.is_intricate |= current.has_body && self.introduces_tag;
            self.finished.extend(self.current.take());
            (self.has_initializer, self.introduces_tag) = (false, false);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::declarations;
    use crate::syntax::{Language, Source};

    #[test]
    fn strings_and_bodies_are_found() {
        let source =
            Source::new(b"namespace n {\nint f() { // {\n  g(R\"x(a)\" \n// b\n)x\", '\"');\n}\n/* \" */\n}\n");
        let file = source.parse(Language::C);
        let marks = |mark: fn(&crate::syntax::line::Context) -> bool| -> String {
            file.lines.iter().map(|line| if mark(&line.context) { 'x' } else { '-' }).collect()
        };
        assert_eq!(marks(|context| context.starts_in_string), "---xx---");
        assert_eq!(marks(|context| context.function().is_some()), "--xxxx--");
    }

    #[test]
    fn declarations_know_their_names_and_bodies() {
        let source =
            Source::new(b"#define A(x) { x }\nint g(int);\nstatic int\nf(void) ATTR(1) { g(1); }\nint v[] = {1};\n");
        let file = source.parse(Language::C);
        let found = declarations(&file);
        assert_eq!(
            found.iter().map(|d| (d.has_body, d.is_intricate)).collect::<Vec<_>>(),
            [(false, false), (true, false), (false, false)]
        );
        assert_eq!(found[1].called, [(&b"f"[..], 3), (b"ATTR", 3)]);
    }
}
