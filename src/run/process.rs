//! Starts a pipeline of programs, with no shell in between, and collects what it prints.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::ops::Deref;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::job::{Connection, Job, Stage, Start};
use super::unix::{self, Group};
use super::warm::Server;
use crate::error::{Ending, Error, Result, ToolFailure};

const MAX_OUTPUT: usize = 2 << 30;
/// How much of stderr is kept. The rest is read, and dropped.
const MAX_STDERR: usize = 16 << 20;
const CHUNK: usize = 64 << 10;
/// How often a wait looks at the clock and for Ctrl-C.
const TICK: Duration = Duration::from_millis(100);

/// A pipeline that has started. Dropping it kills it.
pub struct Running {
    job: Job,
    groups: Vec<Group>,
    /// Those that have forked a stage.
    servers: Vec<Arc<Server>>,
    fed_input: Option<Arc<dyn Deref<Target = [u8]> + Send + Sync>>,
    stdin: Option<PipeWriter>,
    /// The last stage's stdout, and every stage's stderr.
    outputs: [Option<PipeReader>; 2],
}

#[derive(Default)]
pub struct Finished {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub failure: Option<ToolFailure>,
}

impl Finished {
    /// With a line ending, unless it is empty.
    pub fn excerpt_of_stderr(&self) -> String {
        excerpt(&self.stderr).lines().flat_map(|line| [line, "\n"]).collect()
    }
}

impl Job {
    pub fn start(self) -> Result<Running> {
        let pipe = || io::pipe().map_err(Error::io("open a pipe for", &self.stages[0].program));
        let (first_input, stdin) = pipe()?;
        let (stderr, errors) = pipe()?;
        let (mut groups, mut servers) = (Vec::new(), Vec::new());
        let mut input = first_input;
        for stage in &self.stages {
            let (next_input, output) = pipe()?;
            let errors = errors.try_clone().map_err(Error::io("open a pipe for", &stage.program))?;
            groups.push(stage.spawn(&self, [input.into(), output.into(), errors.into()], &mut servers)?);
            input = next_input;
        }
        let outputs = [Some(input), Some(stderr)];
        Ok(Running { job: self, groups, servers, fed_input: None, stdin: Some(stdin), outputs })
    }
}

impl Running {
    /// Lets the pipeline get on with `input` while nobody waits for it. It then takes no other.
    pub fn fed_in_background(
        mut self,
        input: Arc<impl Deref<Target = [u8]> + Send + Sync + 'static>,
    ) -> io::Result<Self> {
        let stdin = self.stdin.take();
        self.fed_input = Some(input.clone());
        // A reader that has seen enough, or has been killed, ends the thread with an error that matters to no one.
        std::thread::Builder::new().spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)))?;
        Ok(self)
    }

    /// Gives the pipeline `input`, and waits for its end.
    pub fn finish(self, input: &[u8]) -> Result<Finished> {
        let mut stdout = Vec::new();
        let merges_streams = self
            .job
            .stages
            .iter()
            .any(|stage| stage.connections.iter().any(|it| matches!(it, Connection::Duplicate { .. })));
        let mut finished = self.stream(input, &mut |chunk| match chunk {
            Some(chunk) => stdout.extend_from_slice(chunk),
            None => stdout.clear(),
        })?;
        if let Some(failure) = finished.failure.as_mut().filter(|failure| merges_streams && failure.stderr.is_empty()) {
            failure.stderr = excerpt(&stdout);
        }
        Ok(Finished { stdout, ..finished })
    }

    /// As `finish`, but hands stdout to `sink` in pieces. A pipeline that fails warm is run again cold: `None` then
    /// tells the sink to forget the pieces so far.
    pub fn stream(mut self, input: &[u8], sink: &mut dyn FnMut(Option<&[u8]>)) -> Result<Finished> {
        let finished = self.wait(input, &mut |chunk| sink(Some(chunk)))?;
        let has_crashed =
            |group: &Group| group.status.and_then(unix::signal_of).is_some_and(|it| !unix::is_broken_pipe(it));
        let is_in_doubt = match finished.failure.as_ref().map(|failure| &failure.ending) {
            Some(Ending::TimedOut(_)) => false,
            Some(ending) => !self.job.gives_verdict(ending),
            None => self.groups.iter().any(has_crashed),
        };
        if self.servers.is_empty() || !is_in_doubt {
            return Ok(finished);
        }
        let Self { job, groups, servers, fed_input, .. } = self;
        drop(groups);
        sink(None);
        let input = fed_input.as_ref().map_or(input, |fed| fed);
        let again = Job { start: Start::Cold, ..job }.start()?.stream(input, sink)?;
        if again.failure.is_none() {
            servers.iter().for_each(|server| server.retire());
        }
        Ok(again)
    }

    fn wait(&mut self, input: &[u8], sink: &mut dyn FnMut(&[u8])) -> Result<Finished> {
        let deadline = Instant::now() + self.job.timeout;
        let mut stderr = Vec::new();
        let exchanged = self
            .exchange(input, sink, &mut stderr, deadline)
            .and_then(|total| Ok((total, self.reap(total, deadline)?)));
        let (total, has_ended) = exchanged.map_err(Error::io("read the output of", &self.job.stages[0].program))?;
        if unix::is_interrupted() {
            return Err(Error::Interrupted);
        } else if total > MAX_OUTPUT {
            return Err(Error::Limit { what: format!("the output of `{}`", self.job.command_line()), limit: "2 GB" });
        }
        // Nothing reads the stages before one that takes its input from a file.
        let reads_file = |stage: &Stage| stage.connections.iter().any(|it| matches!(it, Connection::Read(_)));
        let unread = self.job.stages.iter().rposition(reads_file).unwrap_or(0);
        let is_broken_pipe =
            |ending: &Ending| matches!(ending, Ending::Signal(signal) if unix::is_broken_pipe(*signal));
        let faults = self.job.stages.iter().zip(&self.groups).enumerate().filter_map(|(index, (stage, group))| {
            stage.fault(group.status?).filter(|ending| index >= unread || !is_broken_pipe(ending))
        });
        // A stage that lost its reader is a victim, and not the cause.
        let fault = faults.min_by_key(is_broken_pipe);
        let ending = if has_ended { fault } else { Some(Ending::TimedOut(self.job.timeout.as_secs())) };
        let failure =
            ending.map(|ending| ToolFailure { command: self.job.command_line(), ending, stderr: excerpt(&stderr) });
        Ok(Finished { stdout: Vec::new(), stderr, failure })
    }

    /// Moves data until the outputs close, time is up or the limit is passed. Returns how much was read.
    fn exchange(
        &mut self,
        mut input: &[u8],
        sink: &mut dyn FnMut(&[u8]),
        stderr: &mut Vec<u8>,
        deadline: Instant,
    ) -> io::Result<usize> {
        self.stdin.iter().try_for_each(unix::never_block)?;
        let mut buffer = [0; CHUNK];
        let mut total = 0;
        while self.outputs.iter().any(Option::is_some) && total <= MAX_OUTPUT && !is_over(deadline) {
            if let Some(stdin) = &mut self.stdin {
                match stdin.write(input) {
                    Ok(written) => input = &input[written..],
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                    // A reader that has seen enough says so through its status.
                    Err(_) => input = &[],
                }
                self.stdin.take_if(|_| input.is_empty());
            }
            let ready =
                unix::wait_for_pipes(self.outputs.each_ref().map(Option::as_ref), self.stdin.as_ref(), false, TICK)?;
            let before = total;
            for index in (0..2).filter(|&index| ready[index]) {
                let length = self.outputs[index].as_mut().map_or(Ok(0), |pipe| pipe.read(&mut buffer))?;
                self.outputs[index].take_if(|_| length == 0);
                if index == 0 {
                    sink(&buffer[..length])
                } else {
                    stderr.extend_from_slice(&buffer[..length.min(MAX_STDERR - stderr.len())])
                }
                total += length;
            }
            // LLVM writes to stderr a few bytes at a time. Waking for each write would cost more than the tool does.
            if (1..1024).contains(&(total - before)) {
                let readers = self.outputs.each_ref().map(Option::as_ref);
                unix::wait_for_pipes(readers, self.stdin.as_ref(), true, Duration::from_millis(1))?;
            }
        }
        Ok(total)
    }

    /// Whether every stage ended in time. They nearly always have, since a program's pipes close as it exits.
    fn reap(&mut self, total: usize, deadline: Instant) -> io::Result<bool> {
        let mut pause = Duration::from_micros(20);
        for group in &mut self.groups {
            while !group.has_ended()? {
                if total > MAX_OUTPUT || is_over(deadline) {
                    return Ok(false);
                }
                std::thread::sleep(pause);
                pause = (pause * 2).min(TICK);
            }
        }
        Ok(self.outputs.iter().all(Option::is_none))
    }
}

fn is_over(deadline: Instant) -> bool {
    unix::is_interrupted() || Instant::now() >= deadline
}

/// The start of a tool's message: enough for a crash report, and never a flood.
fn excerpt(message: &[u8]) -> String {
    const MAX_BYTES: usize = 16 << 10;
    const MAX_LINES: usize = 40;
    let text = String::from_utf8_lossy(&message[..message.len().min(MAX_BYTES)]);
    text.trim_end().lines().take(MAX_LINES).collect::<Vec<_>>().join("\n")
}
