//! Scripts for the commands that only bash can run. Each has a bash of its own, which starts from the last one's state.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use bstr::ByteSlice;

use super::state::ShellState;
use super::toolchain::Toolchain;
use super::unix::path_from_bytes;
use super::workspace::Paths;
use crate::error::{Error, Result};
use crate::lit::{Command, Redirect, Word};
use crate::text::quoted;

const STATE_FILE: &str = ".bash-state";

/// Prints the folder, a zero byte, and commands that restore all else. `$1` lists the variables that bash has anyway.
const SAVE: &str = r#"_utc_save() { local _utc; printf '%s\0' "$PWD"; echo 'unset $(compgen -e)'
for _utc in $(compgen -e); do [ "$_utc" = _ ] || declare -p "$_utc"; done
for _utc in $(compgen -v); do
[[ " ${1//$'\n'/ } _utc FUNCNAME PIPESTATUS BASH_REMATCH " = *" $_utc "* ]] || declare -p "$_utc"; done
declare -f; umask -p; set +o; shopt -p
for ((_utc = ${#DIRSTACK[@]} - 1; _utc > 0; _utc--)); do printf 'pushd -n %q >/dev/null\n' "${DIRSTACK[_utc]}"; done
for _utc in n s v f; do echo "ulimit -S -$_utc $(ulimit -S -$_utc)"; done; }"#;

pub fn is_needed_for(command: &Command, state: &ShellState) -> bool {
    state.bash.is_some() || command.is_built_into_bash() || command.all_words().any(|word| word.needs_bash)
}

/// Takes in what a command that changes the shell has left.
pub fn load_state(paths: &Paths, state: &mut ShellState) {
    let saved = std::fs::read(paths.scratch.join(STATE_FILE)).unwrap_or_default();
    if let Some((folder, commands)) = saved.split_once_str(b"\0") {
        (state.folder, state.bash) = (path_from_bytes(folder), Some(commands.to_vec()));
    }
}

pub struct Script<'a> {
    pub paths: &'a Paths,
    pub toolchain: &'a Toolchain,
    pub line: usize,
    pub state: &'a ShellState,
}

impl Script<'_> {
    /// `program` is what the command's first word stands for, unless bash must find that.
    pub fn of(&self, command: &Command, program: Option<&Path>, added: &[OsString]) -> Result<OsString> {
        let mut words = Vec::new();
        // With `exec`, a crash is the stage's own, and not an exit status of bash.
        words.extend(program.map(|_| "exec".to_owned()));
        words.extend(program.filter(|_| !command.environment.is_empty()).map(|_| "env".to_owned()));
        let (sets, removes): (Vec<_>, Vec<_>) = command.environment.iter().partition(|word| word.text.contains('='));
        for word in removes.into_iter().filter(|_| program.is_some()) {
            words.push(if word.text == "-i" { "-i".into() } else { format!("-u {}", self.word(word)?) });
        }
        for (word, (name, value)) in sets.into_iter().filter_map(|word| Some((word, word.text.split_once('=')?))) {
            words.push(format!("{name}={}", self.word(&Word { text: value.into(), ..word.clone() })?));
        }
        words.push(program.map_or_else(|| self.word(&command.words[0]), |it| Ok(quoted(it.as_os_str())))?);
        for word in &command.words[1..] {
            words.push(self.word(word)?);
        }
        words.extend(added.iter().map(|argument| quoted(argument)));
        for redirect in &command.redirects {
            words.push(match redirect {
                Redirect::Read(file) => format!("< {}", self.word(file)?),
                Redirect::Write { descriptor, file, append } => {
                    format!("{descriptor}{} {}", if *append { ">>" } else { ">" }, self.word(file)?)
                }
                Redirect::Duplicate { descriptor, of } => format!("{descriptor}>&{of}"),
            });
        }

        let mut script = OsString::new();
        if command.changes_shell() {
            let file = quoted(self.paths.scratch.join(STATE_FILE).as_os_str());
            let save = format!("_utc_save \"$_utc_own\" > {file}");
            script.push(format!("_utc_own=; _utc_own=$(compgen -v)\n{SAVE}\ntrap {} EXIT\n", quoted(save.as_ref())));
        }
        script.push(self.state.bash.as_deref().map_or("set -o pipefail\n".into(), path_from_bytes));
        script.push(format!("{{ {}; }}", words.join(" ")));
        Ok(script)
    }

    fn word(&self, word: &Word) -> Result<String> {
        if !word.needs_bash {
            return Ok(quoted(&self.paths.expand(&word.text, self.toolchain)));
        }
        // The paths go in as text, as lit puts them, and so must hold nothing that bash would act on.
        let is_inert = |path: &OsStr| {
            path.to_str().is_some_and(|it| it.chars().all(|c| c.is_alphanumeric() || "/._-+=,:@%".contains(c)))
        };
        let paths = [&self.paths.source, &self.paths.folder, &self.paths.scratch];
        match paths.into_iter().find(|path| word.text.contains('%') && !is_inert(path.as_os_str())) {
            Some(path) => Err(Error::Malformed {
                line: self.line,
                message: format!("the RUN line needs bash, which would misread the path {}", quoted(path.as_os_str())),
            }),
            None => Ok(self.paths.expand(&word.text, self.toolchain).to_string_lossy().into_owned()),
        }
    }
}
