//! Regenerates the body of a test from the script in its `gen` part.

use crate::engine::{Licence, Note, Outcome, Proposal, Request, Test, Tester, approve};
use crate::error::{Ending, Error, Result, ToolFailure};
use crate::lit::{Command, Expectation, Word};
use crate::run::{Runner, ShellState, Toolchain, Workspace};
use crate::syntax::{Language, Line, Source, TestFile, part_name};

/// The index of the line that ends the `gen` part. All below it is the body.
fn end_of_script(file: &TestFile) -> Result<usize> {
    let ends_all = |line: &Line| line.text.starts_with(".endif");
    let start = file.lines.iter().position(|line| part_name(line.text) == Some("gen") || ends_all(line));
    let start = start.filter(|&start| !ends_all(&file.lines[start]));
    let start = start
        .ok_or_else(|| Error::Usage("the test has no `gen` part, which a line such as `#--- gen` starts".into()))?;
    let end = (start + 1..file.lines.len())
        .find(|&index| part_name(file.lines[index].text).is_some() || ends_all(&file.lines[index]));
    end.ok_or(Error::Malformed {
        line: start + 1,
        message: "the `gen` part must be followed by another part or by `.endif`".into(),
    })
}

/// Writes the parts down to `gen` into the workspace.
fn unpack(file: &TestFile, end: usize, runner: Runner) -> Result<()> {
    let parts: Vec<u8> = file.lines[..end].iter().flat_map(|line| [line.bytes, b"\n"].concat()).collect();
    let finished =
        runner.start(&[Command::new(["split-file", "-", "%T/parts"])], 1, &ShellState::default())?.finish(&parts)?;
    finished.failure.map_or(Ok(()), |failure| Err(Error::Generator { failure }))
}

pub fn regenerate_body(request: &Request, test: Test) -> Result<Outcome> {
    let source = Source::new(test.bytes);
    let file = source.parse(Language::Assembly);
    let end = end_of_script(&file)?;
    let workspace = Workspace::new(test.path, None)?;
    let mut tester = Tester::new(request, test)?;
    let toolchain = with_users_variables(request.toolchain);
    let runner = Runner { toolchain: &toolchain, ..tester.runner(&workspace.paths) };
    unpack(&file, end, runner)?;

    // These keep the folder's name and the compiler's version out of what clang prints.
    let environment = ["CCC_OVERRIDE_OPTIONS=#^-fno-ident", "PWD=/proc/self/cwd"].map(Word::new).to_vec();
    let command = Command { environment, ..Command::new(["sh", "-eu", "gen"]) };
    let finished = runner.start(&[command], end + 1, &ShellState::in_folder("Output/parts"))?.finish(&[])?;
    if let Some(failure) = finished.failure {
        return Err(Error::Generator { failure });
    } else if finished.stdout.is_empty() {
        return Err(Error::Usage("`gen` printed nothing; a compiler needs `-o -` to write to stdout".into()));
    }
    let mut bytes = file.edited(|index, line| (index <= end).then_some(line.bytes.into()));
    bytes.extend(file.newline.iter().filter(|_| file.lines[end].ending().is_empty()));
    for line in finished.stdout.split_inclusive(|&byte| byte == b'\n') {
        bytes.extend(line.strip_suffix(b"\n").map_or(line.to_vec(), |text| [text, file.newline].concat()));
    }
    let licence = Licence { rewrites_code_from: Some(end + 1), may_fail: true, ..Licence::default() };
    let mut proposal = Proposal { licence, ..Proposal::of(bytes) };
    if request.verifies {
        verify(&tester, &mut proposal)?;
    }
    approve(&mut tester, test.bytes, proposal)
}

/// `gen` is the user's own script and no RUN line, so it sees more than lit passes on.
fn with_users_variables(toolchain: &Toolchain) -> Toolchain {
    toolchain.with_variables(std::env::vars_os().filter(|(name, _)| !toolchain.environment().contains_key(name)))
}

/// The body is written whatever comes of this.
fn verify(tester: &Tester, proposal: &mut Proposal) -> Result<()> {
    let failure = match tester.run_every_line(&proposal.bytes) {
        Ok(run) => {
            proposal.notes.extend(run.unverified);
            if let Expectation::Unsupported(reason) = &run.expectation {
                proposal.notes.push(Note::NotVerified { line: 1, reason: reason.clone() });
            }
            run.failure.filter(|_| run.expectation == Expectation::Pass)
        }
        Err(Error::NoRunLine) => None,
        Err(error @ (Error::Interrupted | Error::NoFileCheck)) => return Err(error),
        Err(error) => Some(error),
    };
    proposal.hand_written_failure = failure.map(|error| {
        let told = || ToolFailure { command: "lit".into(), ending: Ending::Status(1), stderr: error.to_string() };
        (error.line().unwrap_or(1), error.failure().cloned().unwrap_or_else(told))
    });
    Ok(())
}

/// Starts the user's shell among the test's parts, for working on `gen`.
pub fn open_body_shell(request: &Request, test: Test) -> Result<Outcome> {
    let source = Source::new(test.bytes);
    let file = source.parse(Language::Assembly);
    let workspace = Workspace::new(test.path, None)?;
    unpack(&file, end_of_script(&file)?, Tester::new(request, test)?.runner(&workspace.paths))?;
    let shell = std::env::var_os("SHELL").unwrap_or("sh".into());
    let mut command = std::process::Command::new(&shell);
    command.current_dir(workspace.paths.output.join("parts")).envs(request.toolchain.environment().iter());
    command.status().map_err(Error::io("start", shell))?;
    Ok(Outcome::Skipped("a shell was opened instead".into()))
}
