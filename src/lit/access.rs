//! Which temporary files a RUN line may read or write, and so which lines must wait for which.

use super::shell::{Command, Pipeline, Redirect};

/// Tools whose plain arguments are all inputs.
const ONLY_READ_ARGUMENTS: [&str; 8] = ["opt", "llc", "clang", "llvm-mc", "llvm-dis", "llvm-link", "FileCheck", "cat"];
const INPUT_OPTIONS: [&str; 4] = ["include-pch", "fopenmp-host-ir-file-path", "input-file", "mlink-builtin-bitcode"];
const FILE_TOOLS: [&str; 9] = ["mkdir", "cp", "mv", "rm", "ln", "touch", "tee", "chmod", "split-file"];

#[derive(Clone, Debug, Default)]
pub struct Access {
    reads: Vec<String>,
    writes: Vec<String>,
    /// It changes the folder, the environment or a file outside `%t`, so any later line may depend on it.
    pub is_unbounded: bool,
}

impl Access {
    pub fn of(pipelines: &[Pipeline]) -> Self {
        let mut access = Self::default();
        pipelines.iter().flat_map(|pipeline| &pipeline.commands).for_each(|command| access.add(command));
        access
    }

    fn add(&mut self, command: &Command) {
        let tool = command.tool();
        let mentions_temporary = command.arguments().any(|argument| temporary_in(argument).is_some());
        self.is_unbounded |= matches!(tool, "cd" | "export") || (FILE_TOOLS.contains(&tool) && !mentions_temporary);
        for pair in command.words.windows(2) {
            let (before, word) = (pair[0].text.as_str(), pair[1].text.as_str());
            if let Some(file) = if before == "-o" { Some(word) } else { word.strip_prefix("-o=") } {
                self.add_output(file);
            } else if let Some(path) = temporary_in(word) {
                let option = if word.starts_with('-') { word } else { before };
                let name = option.trim_start_matches('-').split('=').next().unwrap_or_default();
                let is_plain = !option.starts_with('-') && ONLY_READ_ARGUMENTS.contains(&tool);
                self.reads.push(path.clone());
                self.writes.extend((!is_plain && !INPUT_OPTIONS.contains(&name)).then_some(path));
            }
        }
        for path in command.environment.iter().chain(&command.words[..1]).filter_map(|word| temporary_in(&word.text)) {
            self.reads.push(path.clone());
            self.writes.push(path);
        }
        for redirect in &command.redirects {
            match redirect {
                Redirect::Read(file) => self.reads.extend(temporary_in(&file.text)),
                Redirect::Write { file, .. } => self.add_output(&file.text),
                Redirect::Duplicate { .. } => {}
            }
        }
    }

    fn add_output(&mut self, file: &str) {
        match temporary_in(file) {
            Some(path) => self.writes.push(path),
            None => self.is_unbounded |= file != "-" && !file.starts_with("/dev/"),
        }
    }

    pub fn reads_from(&self, earlier: &Self) -> bool {
        overlap(&self.reads, &earlier.writes)
    }

    pub fn must_follow(&self, earlier: &Self) -> bool {
        self.reads_from(earlier) || overlap(&self.writes, &earlier.reads) || overlap(&self.writes, &earlier.writes)
    }

    pub fn is_empty(&self) -> bool {
        self.reads.is_empty() && self.writes.is_empty() && !self.is_unbounded
    }
}

/// What follows `%t` in the word. The scratch folder itself, which holds everything, is the empty path.
fn temporary_in(word: &str) -> Option<String> {
    if word.contains("%T") || word.contains("%/T") {
        return Some(String::new());
    }
    let (_, rest) = ["%t", "%/t", "%{t:real}"].iter().find_map(|spelling| word.split_once(spelling))?;
    let is_one_path = !rest.contains('%');
    Some(if is_one_path { rest.split([',', ':', '*', '?', ' ']).next()?.to_owned() } else { String::new() })
}

/// A tool may write beside or below the path that it is given, so a path overlaps any that it starts.
fn overlap(left: &[String], right: &[String]) -> bool {
    left.iter().any(|a| right.iter().any(|b| a.starts_with(b) || b.starts_with(a)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn access(text: &str) -> Access {
        Access::of(&crate::lit::shell::parse(text).unwrap())
    }

    #[test]
    fn readers_wait_for_writers_but_not_for_each_other() {
        let reader = access("clang -include-pch %t.a -o -");
        assert!(reader.reads_from(&access("clang -o %t.a")) && !reader.must_follow(&access("clang -o %t.b")));
        assert!(!reader.must_follow(&reader) && access("opt > %t.a").must_follow(&reader));
        assert!(access("opt %t/x.ll").reads_from(&access("split-file %s %t")));
        assert!(
            access("cd %t").is_unbounded && access("opt -o here").is_unbounded && access("opt -o /dev/null").is_empty()
        );
    }
}
