//! All that is particular to Unix: process groups, polling, links and permissions.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{File, Metadata, Permissions};
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal, WaitOptions};

pub use std::os::unix::fs::symlink;

pub type Stream = OwnedFd;
pub type Environment = BTreeMap<OsString, OsString>;

/// All that a program is started with, but for its streams.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub program: &'a Path,
    /// Its `argv[0]`.
    pub name: &'a Path,
    pub arguments: &'a [OsString],
    pub environment: &'a Environment,
    pub folder: &'a Path,
}

impl Launch<'_> {
    pub fn command(&self) -> Command {
        let mut command = Command::new(self.program);
        command.arg0(self.name).args(self.arguments).env_clear().envs(self.environment).current_dir(self.folder);
        command
    }
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// Children have groups of their own so that a timeout reaches their children too. They thereby miss Ctrl-C.
static LIVE_GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

/// Kills every child, and any that starts later.
pub fn interrupt() {
    INTERRUPTED.store(true, Ordering::SeqCst);
    LIVE_GROUPS.lock().unwrap().iter().for_each(|&group| kill(group));
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

fn kill(group: Pid) {
    // It may have ended by itself.
    let _ = rustix::process::kill_process_group(group, Signal::KILL);
}

/// A child and its descendants, which are killed when this is dropped.
pub struct Group {
    child: Pid,
    pub status: Option<ExitStatus>,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        Ok(Self::of_child(Pid::from_child(&command.process_group(0).spawn()?)))
    }

    /// `child` leads a group of its own.
    pub fn of_child(child: Pid) -> Self {
        LIVE_GROUPS.lock().unwrap().push(child);
        if is_interrupted() {
            kill(child);
        }
        Self { child, status: None }
    }

    pub fn has_ended(&mut self) -> io::Result<bool> {
        self.wait(WaitOptions::NOHANG)?;
        Ok(self.status.is_some())
    }

    fn wait(&mut self, options: WaitOptions) -> io::Result<()> {
        if self.status.is_none() {
            let ended = rustix::io::retry_on_intr(|| rustix::process::waitpid(Some(self.child), options))?;
            self.status = ended.map(|(_, status)| ExitStatus::from_raw(status.as_raw()));
        }
        Ok(())
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        LIVE_GROUPS.lock().unwrap().retain(|&live| live != self.child);
        kill(self.child);
        let _ = self.wait(WaitOptions::empty());
    }
}

pub fn signal_of(status: ExitStatus) -> Option<i32> {
    status.signal()
}

pub fn is_broken_pipe(signal: i32) -> bool {
    signal == Signal::PIPE.as_raw()
}

pub fn never_block(pipe: &PipeWriter) -> io::Result<()> {
    Ok(rustix::io::ioctl_fionbio(pipe, true)?)
}

/// Waits until one of the pipes can be used, and tells for each of `readers` whether it can.
///
/// With `only_for_end`, data alone does not end the wait.
pub fn wait_for_pipes(
    readers: [Option<&PipeReader>; 2],
    writer: Option<&PipeWriter>,
    only_for_end: bool,
    timeout: Duration,
) -> io::Result<[bool; 2]> {
    let wanted = if only_for_end { PollFlags::HUP } else { PollFlags::IN };
    let reading = readers.iter().flatten().map(|pipe| PollFd::from_borrowed_fd(pipe.as_fd(), wanted));
    let mut pipes: Vec<_> = reading.chain(writer.map(|pipe| PollFd::new(pipe, PollFlags::OUT))).collect();
    let timeout = Timespec::try_from(timeout).map_err(io::Error::other)?;
    match rustix::event::poll(&mut pipes, Some(&timeout)) {
        Ok(_) | Err(rustix::io::Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let mut ready = pipes.iter().map(|pipe| !pipe.revents().is_empty());
    Ok(readers.map(|reader| reader.is_some() && ready.next() == Some(true)))
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    std::fs::set_permissions(path, Permissions::from_mode(0o755))
}

/// Only a privileged user may give a file away, and for anyone else the new file is theirs as an editor's would be.
pub fn copy_ownership(from: &Metadata, to: &File) {
    let _ = std::os::unix::fs::fchown(to, Some(from.uid()), Some(from.gid()));
}

pub fn path_from_bytes(bytes: &[u8]) -> std::path::PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

/// The user, and under `sudo` also the one who ran that.
pub fn own_users() -> Vec<u32> {
    let user = rustix::process::geteuid();
    let caller = std::env::var("SUDO_UID").ok().filter(|_| user.is_root()).and_then(|id| id.parse().ok());
    [user.as_raw()].into_iter().chain(caller).collect()
}

pub fn owner(file: &Metadata) -> u32 {
    file.uid()
}

pub fn is_executable(file: &Metadata) -> bool {
    file.mode() & 0o111 != 0
}

pub fn link_count(file: &Metadata) -> u64 {
    file.nlink()
}

/// Differs after any change to a file. The time, in nanoseconds, is that of the change, which no program can set.
pub fn identity(file: &Metadata) -> (u64, u64, i64) {
    (file.ino(), file.size(), file.ctime() * 1_000_000_000 + file.ctime_nsec())
}
