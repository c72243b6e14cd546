//! Which temporary files a RUN line may read or write, and so which lines must wait for which.

use super::command::{Command, Pipeline, Redirect};

/// Tools whose plain arguments are all inputs.
const ONLY_READ_ARGUMENTS: [&str; 8] = ["opt", "llc", "clang", "llvm-mc", "llvm-dis", "llvm-link", "FileCheck", "cat"];
const INPUT_OPTIONS: [&str; 4] = ["include-pch", "fopenmp-host-ir-file-path", "input-file", "mlink-builtin-bitcode"];
const FILE_TOOLS: [&str; 9] = ["mkdir", "cp", "mv", "rm", "ln", "touch", "tee", "chmod", "split-file"];

/// Given no output, these make no file beside their input.
const MAKE_NO_SIBLING: [&str; 10] = ["opt", "clang", "FileCheck", "cat", "cmp", "diff", "echo", "grep", "ls", "test"];

#[derive(Clone, Debug, Default)]
pub struct Access {
    reads: Vec<String>,
    writes: Vec<String>,
    /// It changes the folder, the environment or a file outside `%t`, so any later line may depend on it.
    pub is_unbounded: bool,
    /// It may read a file that any earlier line may have left, such as one in the working folder.
    pub reads_stray: bool,
}

impl Access {
    pub fn of(pipelines: &[Pipeline]) -> Self {
        let mut access = Self::default();
        pipelines.iter().flat_map(|pipeline| &pipeline.commands).for_each(|command| access.add(command));
        pipelines.iter().filter_map(|pipeline| pipeline.commands.last()).for_each(|last| access.add_siblings(last));
        access
    }

    fn add(&mut self, command: &Command) {
        let (tool, earlier_writes) = (command.tool(), self.writes.len());
        let mentions_temporary = command.arguments().any(|argument| temporary_in(argument).is_some());
        self.is_unbounded |= command.changes_shell() || (FILE_TOOLS.contains(&tool) && !mentions_temporary);
        // A path that is written into a file, such as a script, is used by a line that does not name it.
        let redirects_output = command.redirects.iter().any(|it| matches!(it, Redirect::Write { descriptor: 1, .. }));
        let is_in_text =
            |argument: &str| temporary_in(argument).is_some() && (tool != "sed" || !argument.starts_with('%'));
        self.is_unbounded |=
            matches!(tool, "echo" | "printf" | "sed") && redirects_output && command.arguments().any(is_in_text);
        self.reads_stray |= command.all_words().any(|word| word.needs_bash && word.text.contains(['$', '`', '(']));
        for pair in command.words.windows(2) {
            let (before, word) = (pair[0].text.as_str(), pair[1].text.as_str());
            let input = word
                .split_once("-input-file=")
                .map(|(_, file)| file)
                .or(before.ends_with("-input-file").then_some(word));
            self.reads_stray |= input.is_some_and(is_relative) || (!before.starts_with('-') && is_file_name(word));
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
                Redirect::Read(file) => {
                    self.reads_stray |= is_relative(&file.text);
                    self.reads.extend(temporary_in(&file.text));
                }
                Redirect::Write { file, .. } => self.add_output(&file.text),
                Redirect::Duplicate { .. } => {}
            }
        }
        // Such a file may be a source, which any other in the same tree of folders may include.
        if FILE_TOOLS.contains(&tool) || matches!(tool, "echo" | "printf" | "sed" | "cat") {
            self.writes[earlier_writes..]
                .iter_mut()
                .for_each(|path| path.truncate(path.find('/').unwrap_or(path.len())));
        }
    }

    /// A tool whose output goes nowhere may name it after its input, as `llvm-dis %t.bc` makes `%t.ll`.
    fn add_siblings(&mut self, command: &Command) {
        let has_output = command.option("o").is_some() || !command.piped_streams()[0];
        if !has_output && !MAKE_NO_SIBLING.contains(&command.tool()) && !FILE_TOOLS.contains(&command.tool()) {
            let inputs = command.arguments().filter_map(temporary_in);
            self.writes.extend(inputs.map(|path| path.rsplit_once('.').map_or(&*path, |(stem, _)| stem).to_owned()));
        }
    }

    /// Whether it reads a temporary file that neither it nor any of the `earlier` lines is known to write.
    pub fn reads_unknown<'a>(&self, earlier: impl Iterator<Item = &'a Self> + Clone) -> bool {
        let is_written = |path, by: &Self| overlap(std::slice::from_ref(path), &by.writes);
        self.reads.iter().any(|path| !is_written(path, self) && !earlier.clone().any(|line| is_written(path, line)))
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

    pub fn writes_anything(&self) -> bool {
        !self.writes.is_empty() || self.is_unbounded
    }

    pub fn is_empty(&self) -> bool {
        self.reads.is_empty() && self.writes.is_empty() && !self.is_unbounded
    }
}

fn is_relative(file: &str) -> bool {
    !file.starts_with(['%', '/', '-'])
}

/// Such as `a.o` or `out/*.s`.
fn is_file_name(word: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "._-/*".contains(c);
    let has_extension = |(_, end): (&str, &str)| end.starts_with(char::is_alphabetic) && !end.contains('/');
    is_relative(word) && word.chars().all(is_plain) && word.rsplit_once('.').is_some_and(has_extension)
}

/// What follows `%t` in the word. The scratch folder itself, which holds everything, is the empty path.
fn temporary_in(word: &str) -> Option<String> {
    if word.contains("%T") || word.contains("%/T") {
        return Some(String::new());
    }
    let (_, rest) = ["%t", "%/t", "%:t", "%/et", "%{t:real}", "%{/t:real}"]
        .iter()
        .find_map(|spelling| word.split_once(spelling))?;
    let is_one_path = !rest.contains('%');
    Some(if is_one_path {
        rest.split([',', ':', '*', '?', ' ', '}', ')', '`', '"', '\'']).next()?.to_owned()
    } else {
        String::new()
    })
}

/// A tool may write beside or below the path that it is given, so a path overlaps any that it starts.
fn overlap(left: &[String], right: &[String]) -> bool {
    left.iter().any(|a| right.iter().any(|b| a.starts_with(b) || b.starts_with(a)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn access(text: &str) -> Access {
        Access::of(&crate::lit::shell::parse(text, Default::default()).unwrap())
    }

    #[test]
    fn files_that_a_line_does_not_name_make_the_script_run_in_order() {
        assert!(
            access("echo \"open('%t.in')\" > %t.py").is_unbounded && !access("sed s/a/b/ %t.a > %t.b").is_unbounded
        );
        assert!(
            access("llvm-nm a.o").reads_stray
                && !access("llc -mtriple x86_64-macosx10.9 -mattr +sse4.a %s").reads_stray
        );
    }

    #[test]
    fn a_source_may_be_included_by_its_neighbours() {
        let reader = access("clang %t.dir/main.c");
        assert!(reader.reads_from(&access("echo 'int a;' > %t.dir/include/a.h")));
        assert!(!reader.reads_from(&access("clang -c -o %t.dir/a.o %s")));
    }

    #[test]
    fn a_tool_may_name_its_output_after_its_input() {
        let reader = access("FileCheck %s < %t.ll");
        assert!(reader.reads_from(&access("llvm-dis %t.bc")) && !reader.reads_from(&access("llvm-dis %t.bc -o -")));
        assert!(reader.reads_unknown([&access("llvm-dis %t.bc 2>&1 | count 0")].into_iter()));
        assert!(!reader.reads_unknown([&access("opt > %t.ll")].into_iter()));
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
