//! The grammar of a RUN line: redirections, pipes and lists. What only bash can run is kept as it is written.

use super::command::{Command, Expect, Pipeline, Redirect, Shell, When, Word, tool_name};
use super::lexer::{Lexer, Token, is_assignment};

const OPENING_WORDS: [&str; 5] = ["if", "for", "while", "until", "{"];
/// Our grammar cannot find the end of these.
const UNBOUNDED_WORDS: [&str; 6] = ["case", "[[", "!", "function", "select", "time"];

pub fn parse(text: &str, shell: Shell) -> Result<Vec<Pipeline>, String> {
    match (pipelines(Lexer { rest: text, shell }), shell) {
        // bash gets the whole line, and itself reports a fault in it.
        (Err(_), Shell::Bash) => {
            let command = Command { words: vec![Word::for_bash(text.trim())], shell, ..Command::default() };
            Ok(vec![Pipeline { when: When::Always, commands: vec![command] }])
        }
        (parsed, _) => parsed,
    }
}

fn pipelines(mut lexer: Lexer) -> Result<Vec<Pipeline>, String> {
    let mut pipelines = Vec::new();
    let mut pipeline = Pipeline { when: When::Always, commands: Vec::new() };
    while !lexer.rest.trim().is_empty() || !pipelines.is_empty() || !pipeline.commands.is_empty() {
        let (command, ending) = command(&mut lexer)?;
        pipeline.commands.push(unwrapped(command));
        let when = match ending {
            Some("|") => continue,
            Some(";") => When::Always,
            Some("&&") => When::AfterSuccess,
            Some("||") => When::AfterFailure,
            Some(_) => return Err("lit cannot run a command in the background".into()),
            None => return Ok([pipelines, vec![pipeline]].concat()),
        };
        pipelines.push(std::mem::replace(&mut pipeline, Pipeline { when, commands: Vec::new() }));
    }
    Ok(pipelines)
}

/// Also gives the operator that ends it.
fn command(lexer: &mut Lexer) -> Result<(Command, Option<&'static str>), String> {
    let (start, shell) = (lexer.rest.trim_start(), lexer.shell);
    let first = match lexer.token()? {
        Some(Token::Word(word)) if word.is_quoted || !is_reserved(&word.text) => word,
        Some(Token::Word(word)) if shell == Shell::Lit && word.text == "!" => word,
        Some(Token::Word(word)) if shell == Shell::Lit && word.text == "time" => word,
        Some(Token::Word(word)) if shell == Shell::Lit => {
            return Err(format!(
                "`{}` is bash's syntax, which lit's own shell lacks; use `%if`, or put the commands in `bash -c '…'`",
                word.text
            ));
        }
        Some(Token::Word(word)) if UNBOUNDED_WORDS.contains(&word.text.as_str()) => return Err(word.text),
        Some(Token::Word(_) | Token::Operator("(", _)) => {
            skip_compound(lexer)?;
            Word::for_bash(&start[..start.len() - lexer.rest.len()])
        }
        _ => return Err("a command is missing".into()),
    };
    let mut command = Command { words: vec![first], shell, ..Command::default() };
    loop {
        match lexer.token()? {
            None => return Ok((command, None)),
            Some(Token::Word(word)) => command.words.push(word),
            Some(Token::Operator(ending @ ("|" | ";" | "&&" | "||" | "&"), _)) => return Ok((command, Some(ending))),
            Some(Token::Operator(operator, descriptor)) => match lexer.token()? {
                Some(Token::Word(file)) => command.redirects.extend(redirects(operator, descriptor, file, shell)?),
                _ => return Err(format!("`{operator}` needs a file")),
            },
        }
    }
}

fn is_reserved(word: &str) -> bool {
    OPENING_WORDS.contains(&word) || UNBOUNDED_WORDS.contains(&word)
}

/// Reads to the end of a compound command whose first token has been read.
fn skip_compound(lexer: &mut Lexer) -> Result<(), String> {
    let (mut depth, mut starts_command) = (1, true);
    while depth > 0 {
        let text = match lexer.token()?.ok_or("the command has no end")? {
            Token::Word(word) if starts_command && !word.is_quoted => word.text,
            Token::Word(_) => String::new(),
            Token::Operator(operator, _) => operator.to_owned(),
        };
        match text.as_str() {
            "fi" | "done" | "}" | ")" => depth -= 1,
            word if word == "(" || OPENING_WORDS.contains(&word) => depth += 1,
            "case" | "[[" => return Err(text),
            _ => {}
        }
        const BEFORE_COMMAND: [&str; 14] =
            ["|", ";", "&&", "||", "&", "(", "{", "!", "if", "then", "elif", "else", "while", "do"];
        starts_command = BEFORE_COMMAND.contains(&text.as_str());
    }
    Ok(())
}

fn redirects(operator: &str, descriptor: Option<usize>, file: Word, shell: Shell) -> Result<Vec<Redirect>, String> {
    let is_bash = shell == Shell::Bash;
    let write = |descriptor, file| Redirect::Write { descriptor, file, append: operator == ">>" };
    Ok(match (operator, descriptor, file.text.as_str()) {
        ("<", None, _) => vec![Redirect::Read(file)],
        (">" | ">>", None | Some(2), _) => vec![write(descriptor.unwrap_or(1), file)],
        (">" | ">>", Some(1), _) if is_bash => vec![write(1, file)],
        (">&", Some(2), "1") => vec![Redirect::Duplicate { descriptor: 2, of: 1 }],
        (">&", None | Some(1), "2") if is_bash => vec![Redirect::Duplicate { descriptor: 1, of: 2 }],
        (">&" | "&>", None, name) if !is_bash || (name != "-" && name != "1") => {
            vec![write(1, file), Redirect::Duplicate { descriptor: 2, of: 1 }]
        }
        _ => {
            let descriptor = descriptor.map_or(String::new(), |number| number.to_string());
            return Err(format!("lit does not support the redirection `{descriptor}{operator} {}`", file.text));
        }
    })
}

/// Takes in `not` and `env`, so that the program behind them comes from the toolchain and starts directly.
fn unwrapped(mut command: Command) -> Command {
    let assigned = command.words.iter().take_while(|word| command.shell == Shell::Bash && is_assignment(word)).count();
    if assigned == command.words.len() {
        let written = |word: &Word| match word.text.split_once('=') {
            Some((name, value)) if !word.needs_bash => format!("{name}={}", crate::text::quoted(value.as_ref())),
            _ => word.text.clone(),
        };
        let assignments: Vec<String> = command.words.iter().map(written).collect();
        return Command { words: vec![Word::for_bash(&assignments.join(" "))], ..command };
    }
    command.environment.extend(command.words.drain(..assigned));
    loop {
        let texts: Vec<&str> = command.words.iter().map(|word| word.text.as_str()).collect();
        let is_not = |program| program == "!" || tool_name(program) == "not";
        let sets_variable = |text: &str| text.split_once('=').is_some_and(|(name, _)| !name.starts_with('-'));
        let taken = match (&texts[..], command.expect) {
            ([not, "--crash", _, ..], Expect::Success) if is_not(not) => {
                command.expect = Expect::Crash;
                0..2
            }
            ([not, program, ..], Expect::Success | Expect::Failure) if is_not(not) && *program != "--crash" => {
                command.expect = if command.expect == Expect::Failure { Expect::Success } else { Expect::Failure };
                0..1
            }
            (["env", "-u", _, _, ..], _) => {
                command.environment.push(command.words[2].clone());
                1..3
            }
            (["env", change, _, ..], _) if sets_variable(change) || *change == "-i" => {
                command.environment.push(command.words[1].clone());
                1..2
            }
            (["env", program, ..], _) if !program.starts_with('-') && !sets_variable(program) => 0..1,
            _ => return command,
        };
        command.words.drain(taken);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str, shell: Shell) -> Vec<Vec<String>> {
        let commands = parse(text, shell).unwrap().into_iter().flat_map(|pipeline| pipeline.commands);
        let shown = |word: Word| if word.needs_bash { format!("«{}»", word.text) } else { word.text };
        commands.map(|command| command.words.into_iter().map(shown).collect()).collect()
    }

    #[test]
    fn quotes_hide_operators() {
        let text = r#"sed 's/a|b/;/' x\ y "q\"\n\$" \(z | t && u || v; w"#;
        assert_eq!(words(text, Shell::Lit)[0], ["sed", "s/a|b/;/", "x y", "q\"\\n$", "\\(z"]);
        let whens: Vec<_> = parse(text, Shell::Lit).unwrap().iter().map(|pipeline| pipeline.when).collect();
        assert_eq!(whens, [When::Always, When::AfterSuccess, When::AfterFailure, When::Always]);
    }

    #[test]
    fn wrappers_are_taken_in() {
        let text = "env -i A=1 /x/not env -u B /x/llc-22 -O2<in";
        let command = parse(text, Shell::Lit).unwrap().remove(0).commands.remove(0);
        assert_eq!((command.tool(), command.expect, command.environment.len()), ("llc", Expect::Failure, 3));
        assert_eq!(command.redirects, [Redirect::Read(Word::new("in"))]);
        assert_eq!(words("not not --crash a", Shell::Lit), [["not", "--crash", "a"]]);
    }

    #[test]
    fn redirections_apply_in_order() {
        let piped = |text| parse(text, Shell::Lit).unwrap()[0].commands[0].piped_streams();
        assert_eq!(
            [piped("a 2>&1"), piped("a 2>&1 >f"), piped("a >f 2>&1")],
            [[true, true], [false, true], [false, false]]
        );
    }

    #[test]
    fn bad_syntax_is_an_error() {
        for text in ["a |", "| a", "a 'b | c", "a >", "a & b", "a &&", "a;", "a 7>f", "a 1>&2", "if a; then b; fi"] {
            assert!(parse(text, Shell::Lit).is_err(), "{text}");
        }
    }

    #[test]
    fn only_what_needs_bash_is_left_to_it() {
        let bash = |text| words(text, Shell::Bash).iter().map(|words| words.join(" ")).collect::<Vec<_>>();
        assert_eq!(bash(r#"A=1 a -p=$(b "x)" | c) 'y$' "z$" | d"#), [r#"a «-p=$(b "x)" | c)» y$ z$"#, "d"]);
        assert_eq!(
            bash("for i in 1 2; do (a done); done | b; P='x y'"),
            ["«for i in 1 2; do (a done); done»", "b", "«P='x y'»"]
        );
        assert_eq!(bash("diff <(a) {b,c} %{d}"), ["diff «<(a)» «{b,c}» %{d}"]);
        assert_eq!(bash("a & b | c"), ["«a & b | c»"]);
    }
}
