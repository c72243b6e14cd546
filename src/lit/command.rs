//! A RUN line's commands, with nothing expanded yet.

/// What reads a suite's RUN lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Shell {
    #[default]
    Lit,
    Bash,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Word {
    /// Without quotes, and with lit's path substitutions still to be made, so that a path can hold anything.
    pub text: String,
    pub is_quoted: bool,
    pub is_glob: bool,
    /// Only bash knows its value, so `text` is as written. It may be a whole `if … fi`.
    pub needs_bash: bool,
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
    /// As `env` takes them: `NAME=value` sets a variable, and `-i` removes all. A bare `NAME` removes that one.
    pub environment: Vec<Word>,
    pub shell: Shell,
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

    pub(super) fn for_bash(text: &str) -> Self {
        Self { needs_bash: true, ..Self::new(text) }
    }
}

impl Command {
    pub fn new(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { words: words.into_iter().map(Word::new).collect(), ..Self::default() }
    }

    /// The program without its folder or version: `opt` for `/usr/bin/opt-22`.
    pub fn tool(&self) -> &str {
        if self.words[0].needs_bash { "bash" } else { tool_name(&self.words[0].text) }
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
}

/// `opt` for `/usr/bin/opt-22`.
pub fn tool_name(program: &str) -> &str {
    let name = program.rsplit('/').next().unwrap_or(program);
    match crate::text::without_trailing_digits(name).strip_suffix('-').unwrap_or(name) {
        "clang++" => "clang",
        // FileCheck's port to Python.
        "filecheck" => "FileCheck",
        unversioned => unversioned,
    }
}
