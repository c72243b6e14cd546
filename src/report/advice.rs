//! The commands that a report tells the user to run. Each has the options of this run that shape its result.

/// Each option is a word for the shell.
#[derive(Clone, Default)]
pub struct GivenOptions {
    /// Those that say which checks to write, and hold on any machine.
    pub generation: Vec<String>,
    /// Those that say where the tools are, and how to run them.
    pub tools: Vec<String>,
}

pub struct Advice {
    /// What the user types for the task, without paths and options.
    pub command: &'static str,
    pub options: GivenOptions,
}

impl Advice {
    /// The run's own task again, with `added` options. Paths may follow it, as they may each of these.
    pub fn again(&self, added: &[&str]) -> String {
        let options = self.options.generation.iter().chain(&self.options.tools).map(String::as_str);
        line(self.command, added.iter().copied().chain(options))
    }

    pub fn for_every_function(&self) -> String {
        let options = self.options.generation.iter().chain(&self.options.tools).map(String::as_str);
        line(self.command, options.filter(|it| !it.trim_start_matches('\'').starts_with("--only=")))
    }

    pub fn for_another_machine(&self) -> String {
        line(self.command, self.options.generation.iter().map(String::as_str))
    }

    pub fn with_same_tools(&self, command: &str) -> String {
        line(command, self.options.tools.iter().map(String::as_str))
    }
}

fn line<'a>(command: &'a str, options: impl Iterator<Item = &'a str>) -> String {
    let mut words: Vec<&str> = options.collect();
    // An option with a list of values would take the paths for more of them.
    let ends_in_list = words.last().is_some_and(|it| !it.trim_start_matches('\'').starts_with("--"));
    words.extend(ends_in_list.then_some("--"));
    words.insert(0, command);
    words.join(" ")
}
