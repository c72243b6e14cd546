//! The grammar of lit's shell: words, quotes, redirections, pipes and lists. Nothing is expanded here.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Word {
    /// Without quotes, and with lit's path substitutions still to be made, so that a path can hold anything.
    pub text: String,
    pub is_quoted: bool,
    pub is_glob: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Redirect {
    Read(Word),
    Write { descriptor: usize, file: Word, append: bool },
    Duplicate { descriptor: usize, of: usize },
}

/// How a command must end, as `not` says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Expect {
    #[default]
    Success,
    Failure,
    Crash,
    Anything,
}

/// One program, with any `not` and `env` before it taken in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Command {
    /// Never empty.
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
    pub expect: Expect,
    /// `NAME=value` sets a variable, and a bare `NAME` removes it.
    pub environment: Vec<Word>,
}

/// When a pipeline runs, given how the one before it ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum When {
    Always,
    AfterSuccess,
    AfterFailure,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pipeline {
    pub when: When,
    pub commands: Vec<Command>,
}

impl Word {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl Command {
    pub fn new(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { words: words.into_iter().map(Word::new).collect(), ..Self::default() }
    }

    /// The program without its folder or version: `opt` for `/usr/bin/opt-22`.
    pub fn tool(&self) -> &str {
        tool_name(&self.words[0].text)
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> + Clone {
        self.words[1..].iter().map(|word| word.text.as_str())
    }

    /// The value of the first `-name=value` or `-name value`, with one dash or two.
    pub fn option(&self, name: &str) -> Option<&str> {
        let mut arguments = self.arguments();
        let after_name = |argument| str::strip_prefix(argument, '-')?.trim_start_matches('-').strip_prefix(name);
        let rest = arguments.find_map(|it| after_name(it).filter(|rest| rest.is_empty() || rest.starts_with('=')))?;
        rest.strip_prefix('=').or_else(|| arguments.next())
    }

    pub fn has_flag(&self, name: &str) -> bool {
        self.arguments().any(|argument| argument.starts_with('-') && argument.trim_start_matches('-') == name)
    }

    /// Whether stdout and stderr, in that order, reach the next stage of the pipeline.
    pub fn piped_streams(&self) -> [bool; 2] {
        self.streams_to(None)
    }

    fn streams_to(&self, file: Option<&str>) -> [bool; 2] {
        let mut reaches = [false, file.is_none(), false];
        for redirect in &self.redirects {
            match *redirect {
                Redirect::Read(_) => {}
                Redirect::Write { descriptor, file: ref own, .. } => reaches[descriptor] = file == Some(&own.text),
                Redirect::Duplicate { descriptor, of } => reaches[descriptor] = reaches[of],
            }
        }
        [reaches[1], reaches[2]]
    }

    /// The command with what it writes to `file` going down the pipe.
    pub(super) fn piping(&self, file: &str) -> Self {
        let mut piping = self.clone();
        let [mut stdout, stderr] = self.streams_to(Some(file));
        // Named among the arguments, as after `-o`, it takes the place of stdout.
        for word in piping.words[1..].iter_mut() {
            if let Some(option) = word.text.strip_suffix(file) {
                (word.text, stdout) = (format!("{option}-"), true);
            }
        }
        piping.redirects.retain(|redirect| matches!(redirect, Redirect::Read(_)));
        piping.redirects.extend(stderr.then_some(Redirect::Duplicate { descriptor: 2, of: 1 }));
        piping.redirects.extend((!stdout).then(|| Redirect::Write {
            descriptor: 1,
            file: Word::new("/dev/null"),
            append: false,
        }));
        piping
    }

    pub fn all_words(&self) -> impl Iterator<Item = &Word> {
        let files = self.redirects.iter().filter_map(|redirect| match redirect {
            Redirect::Read(file) | Redirect::Write { file, .. } => Some(file),
            Redirect::Duplicate { .. } => None,
        });
        self.words.iter().chain(&self.environment).chain(files)
    }

    /// Takes in `not` and `env`, so that the program behind them comes from the targets and starts directly.
    fn unwrapped(mut self) -> Result<Self, String> {
        loop {
            let texts: Vec<&str> = self.words.iter().map(|word| word.text.as_str()).collect();
            let is_assignment = |text: &str| text.split_once('=').is_some_and(|(name, _)| !name.starts_with('-'));
            let taken = match texts[..] {
                [] => return Err("a command is missing".into()),
                ["not", "--crash", _, ..] => {
                    self.expect = Expect::Crash;
                    0..2
                }
                ["not" | "!", _, ..] => {
                    self.expect = if self.expect == Expect::Failure { Expect::Success } else { Expect::Failure };
                    0..1
                }
                ["env", "-u", _, _, ..] => {
                    self.environment.push(self.words[2].clone());
                    1..3
                }
                ["env", assignment, _, ..] if is_assignment(assignment) => {
                    self.environment.push(self.words[1].clone());
                    1..2
                }
                ["env", program, ..] if !program.starts_with('-') && !is_assignment(program) => 0..1,
                _ => return Ok(self),
            };
            self.words.drain(taken);
        }
    }
}

pub fn parse(text: &str) -> Result<Vec<Pipeline>, String> {
    let mut lexer = Lexer(text.chars().peekable());
    let mut pipelines = Vec::new();
    let mut pipeline = Pipeline { when: When::Always, commands: Vec::new() };
    let mut command = Command::default();
    while let Some(token) = lexer.token()? {
        let next = match token {
            Token::Word(word) => {
                command.words.push(word);
                continue;
            }
            Token::Operator("|", _) => None,
            Token::Operator(";", _) => Some(When::Always),
            Token::Operator("&&", _) => Some(When::AfterSuccess),
            Token::Operator("||", _) => Some(When::AfterFailure),
            Token::Operator("&", _) => return Err("lit cannot run a command in the background".into()),
            Token::Operator(operator, descriptor) => {
                let Some(Token::Word(target)) = lexer.token()? else {
                    return Err(format!("`{operator}` needs a file"));
                };
                command.redirects.extend(redirects(operator, descriptor, target)?);
                continue;
            }
        };
        pipeline.commands.push(std::mem::take(&mut command).unwrapped()?);
        if let Some(when) = next {
            pipelines.push(std::mem::replace(&mut pipeline, Pipeline { when, commands: Vec::new() }));
        }
    }
    if command != Command::default() || !pipeline.commands.is_empty() || pipeline.when != When::Always {
        pipeline.commands.push(command.unwrapped()?);
        pipelines.push(pipeline);
    }
    Ok(pipelines)
}

fn redirects(operator: &str, descriptor: Option<usize>, file: Word) -> Result<Vec<Redirect>, String> {
    Ok(match (operator, descriptor.unwrap_or(usize::from(operator != "<")), file.text.as_str()) {
        ("<", 0, _) => vec![Redirect::Read(file)],
        (">" | ">>", descriptor @ (1 | 2), _) => vec![Redirect::Write { descriptor, file, append: operator == ">>" }],
        (">&", descriptor @ (1 | 2), "1") => vec![Redirect::Duplicate { descriptor, of: 1 }],
        (">&", descriptor @ (1 | 2), "2") => vec![Redirect::Duplicate { descriptor, of: 2 }],
        (">&" | "&>", 1, _) => {
            vec![Redirect::Write { descriptor: 1, file, append: false }, Redirect::Duplicate { descriptor: 2, of: 1 }]
        }
        _ => return Err(format!("lit does not support the redirection `{operator} {}`", file.text)),
    })
}

enum Token {
    Word(Word),
    /// With the file descriptor written before it, if any.
    Operator(&'static str, Option<usize>),
}

struct Lexer<'a>(Peekable<Chars<'a>>);

impl Lexer<'_> {
    fn token(&mut self) -> Result<Option<Token>, String> {
        while self.0.next_if(|c| c.is_whitespace()).is_some() {}
        if self.0.peek().is_none() {
            return Ok(None);
        }
        if let Some(operator) = self.operator() {
            return Ok(Some(Token::Operator(operator, None)));
        }
        let word = self.word()?;
        let descriptor = word.text.parse().ok().filter(|_| !word.is_quoted && matches!(self.0.peek(), Some('<' | '>')));
        Ok(Some(match descriptor.and_then(|_| self.operator()) {
            Some(operator) => Token::Operator(operator, descriptor),
            None => Token::Word(word),
        }))
    }

    fn operator(&mut self) -> Option<&'static str> {
        const LONGEST_FIRST: [&str; 11] = ["||", "&&", "&>", ">&", ">>", "<<", "|", "&", ">", "<", ";"];
        let operator = LONGEST_FIRST.into_iter().find(|it| self.0.clone().take(it.len()).eq(it.chars()))?;
        self.0.nth(operator.len() - 1);
        Some(operator)
    }

    fn word(&mut self) -> Result<Word, String> {
        let mut word = Word::default();
        while let Some(c) = self.0.next_if(|&c| !c.is_whitespace() && !"|&;<>".contains(c)) {
            match c {
                '"' | '\'' => self.quoted(c, &mut word)?,
                '\\' => word.text.extend(self.0.next()),
                _ => {
                    word.is_glob |= matches!(c, '*' | '?');
                    word.text.push(c);
                }
            }
        }
        Ok(word)
    }

    fn quoted(&mut self, quote: char, word: &mut Word) -> Result<(), String> {
        word.is_quoted = true;
        loop {
            match self.0.next().ok_or_else(|| format!("the quote {quote} is never closed"))? {
                c if c == quote => return Ok(()),
                '\\' if quote == '"' => word.text.push(self.0.next_if(|c| matches!(c, '"' | '\\')).unwrap_or('\\')),
                c => word.text.push(c),
            }
        }
    }
}

/// `opt` for `/usr/bin/opt-22`.
pub fn tool_name(program: &str) -> &str {
    let name = program.rsplit('/').next().unwrap_or(program);
    let unversioned = crate::text::without_trailing_digits(name).strip_suffix('-').unwrap_or(name);
    if unversioned == "clang++" { "clang" } else { unversioned }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_hide_operators() {
        let pipelines = parse(r#"sed 's/a|b/;/' x\ y "q\"\n" | t && u || v; w"#).unwrap();
        assert_eq!(pipelines[0].commands[0].arguments().collect::<Vec<_>>(), ["s/a|b/;/", "x y", "q\"\\n"]);
        let whens: Vec<_> = pipelines.iter().map(|pipeline| pipeline.when).collect();
        assert_eq!(whens, [When::Always, When::AfterSuccess, When::AfterFailure, When::Always]);
    }

    #[test]
    fn wrappers_are_taken_in() {
        let command = parse("env A=1 not env -u B /x/llc-22 -O2<in").unwrap().remove(0).commands.remove(0);
        assert_eq!((command.tool(), command.expect, command.environment.len()), ("llc", Expect::Failure, 2));
        assert_eq!(command.redirects, [Redirect::Read(Word::new("in"))]);
    }

    #[test]
    fn redirections_apply_in_order() {
        let piped = |text| parse(text).unwrap()[0].commands[0].piped_streams();
        assert_eq!(
            [piped("a 2>&1"), piped("a 2>&1 >f"), piped("a >f 2>&1")],
            [[true, true], [false, true], [false, false]]
        );
    }

    #[test]
    fn bad_syntax_is_an_error() {
        for text in ["a |", "| a", "a 'b", "a >", "a & b", "a &&", "a 7>f"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
