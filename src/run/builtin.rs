//! The commands that lit's shell carries out itself.

use std::io::Write;
use std::path::Path;

use super::runner::Runner;
use super::state::ShellState;
use crate::error::{Ending, Error, Result, ToolFailure};
use crate::lit::{Command, Expect, Redirect, Shell, Word};
use crate::text::{quoted, regex};

/// Whether the command, standing alone, needs no process. Under bash, only the commonest and plainest do not.
pub fn is_built_in(command: &Command, state: &ShellState) -> bool {
    match (command.shell, command.name(), &command.words[1..]) {
        (Shell::Lit, name, _) => command.changes_shell() || matches!(name, ":" | "echo" | "mkdir"),
        (Shell::Bash, "cd" | "export", [only]) => {
            let is_plain = !only.needs_bash && !only.text.starts_with('-') && command.redirects.is_empty();
            is_plain && state.bash.is_none() && (command.name() == "cd" || only.text.contains('='))
        }
        _ => false,
    }
}

impl Runner<'_> {
    /// Gives its failure, if any.
    pub(super) fn run_built_in(&self, command: &Command, state: &mut ShellState) -> Result<Option<ToolFailure>> {
        let folder = self.folder(state);
        let arguments = command.words[1..].iter().map(|word| self.expand(&word.text, &folder));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let texts: Vec<String> = arguments.iter().map(|argument| argument.to_string_lossy().into_owned()).collect();
        let outcome = match command.name() {
            name @ ("cd" | "pushd") => {
                state.folders.extend((name == "pushd").then(|| state.folder.clone()));
                state.folder.push(&arguments[0]);
                let target = self.folder(state);
                if command.shell == Shell::Bash && target.is_absolute() {
                    let text = target.to_string_lossy().replace('%', crate::lit::PERCENT.encode_utf8(&mut [0; 4]));
                    state.environment.push(Word::new(format!("PWD={}", text.trim_end_matches('/'))));
                }
                if target.is_dir() { Ok(()) } else { Err("there is no such folder".into()) }
            }
            "popd" => state.folders.pop().map(|it| state.folder = it).ok_or("no `pushd` came before it".into()),
            "export" => {
                state.environment.extend(command.words[1..].iter().filter(|word| word.text.contains('=')).cloned());
                Ok(())
            }
            "umask" | "ulimit" => limit(&texts).map(|it| state.limits.push(it)).ok_or("that is not a limit".into()),
            "echo" => return self.echo(command, &texts, &folder),
            "mkdir" => {
                let (options, folders): (Vec<_>, Vec<_>) = arguments.iter().partition(|it| *it == "-p");
                let make = |path: std::path::PathBuf| {
                    std::fs::DirBuilder::new().recursive(!options.is_empty() || path.is_dir()).create(path)
                };
                folders.iter().try_for_each(|it| make(folder.join(it))).map_err(|error| error.to_string())
            }
            _ => Ok(()),
        };
        let ending = match (&outcome, command.expect) {
            (Ok(()), Expect::Failure) => Ending::UnexpectedSuccess,
            (Err(_), Expect::Success) => Ending::Status(1),
            _ => return Ok(None),
        };
        let words: Vec<String> = [command.name().into()].iter().chain(&arguments).map(|it| quoted(it)).collect();
        Ok(Some(ToolFailure { command: words.join(" "), ending, stderr: outcome.err().unwrap_or_default() }))
    }

    fn echo(&self, command: &Command, arguments: &[String], folder: &Path) -> Result<Option<ToolFailure>> {
        let (flags, words) = arguments.split_at(arguments.iter().take_while(|it| *it == "-e" || *it == "-n").count());
        let has = |flag: &str| flags.iter().any(|it| it == flag);
        let text =
            if has("-e") { unescaped(&words.join(" ")) } else { words.join(" ") } + if has("-n") { "" } else { "\n" };
        if let Some(Redirect::Write { file, append, .. }) = command.redirects.last() {
            let file = folder.join(self.path_of(file, folder)?);
            let opened =
                std::fs::File::options().create(true).write(true).append(*append).truncate(!append).open(&file);
            opened.and_then(|mut it| it.write_all(text.as_bytes())).map_err(Error::io("write", file))?;
        }
        let failure = ToolFailure { command: "echo".into(), ending: Ending::UnexpectedSuccess, stderr: String::new() };
        Ok((command.expect == Expect::Failure).then_some(failure))
    }
}

/// The command for `sh` that sets what these arguments of lit's `umask` or `ulimit` do.
fn limit(arguments: &[String]) -> Option<String> {
    const BLOCK: u64 = 512;
    Some(match arguments {
        [mask] => format!("umask {:03o}", u32::from_str_radix(mask, 8).ok()?),
        [kind, _] if !matches!(kind.as_str(), "-v" | "-n" | "-s" | "-f") => return None,
        [kind, value] if value == "unlimited" => format!("ulimit -S {kind} unlimited"),
        [kind, bytes] if kind == "-f" => format!("ulimit -S -f {}", bytes.parse::<u64>().ok()? / BLOCK),
        [kind, value] => format!("ulimit -S {kind} {}", value.parse::<u64>().ok()?),
        _ => return None,
    })
}

/// lit's `echo -e` takes the escapes of a Python string.
fn unescaped(text: &str) -> String {
    let escapes = regex!(r#"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|([abfnrtv\\'"]))"#);
    let character = |found: &regex::Captures| {
        let code = |group: usize, radix| u32::from_str_radix(found.get(group)?.as_str(), radix).ok();
        let named = || Some(b"\x07\x08\x0c\n\r\t\x0b\\'\""["abfnrtv\\'\"".find(&found[4])?].into());
        String::from_iter(code(1, 8).or(code(2, 16)).or(code(3, 16)).or_else(named).and_then(char::from_u32))
    };
    escapes.replace_all(text, character).into_owned()
}
