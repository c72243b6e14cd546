//! `utc`'s end of one fork server.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, IoSlice, Write};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::process::Command;
use std::sync::{LazyLock, Mutex, mpsc};
use std::time::{Duration, SystemTime};

use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::net::{
    AddressFamily, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, Shutdown, SocketFlags, SocketType,
};
use rustix::process::{Pid, Resource};

use super::fitness;
use super::protocol::{HUGE_PAGE, LOADER_VARIABLES, MAX_REQUEST, PACK, RUN};
use crate::run::unix::{Group, Launch, Stream};

/// One is copied after each fork, so that other threads seldom wait for it.
const PIECE: usize = 2 * HUGE_PAGE;
const MAX_PIECES: usize = 64;

/// In memory, so that nothing is left behind and no other user can swap it.
static LIBRARY: LazyLock<Option<File>> = LazyLock::new(|| {
    let bytes = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));
    let may_write = rustix::process::getrlimit(Resource::Fsize).current.is_none_or(|it| it >= bytes.len() as u64);
    // A container may show another namespace's processes there.
    let is_proc_ours = std::fs::read_link("/proc/self").ok()? == *std::process::id().to_string();
    let mut file = File::from(rustix::fs::memfd_create("utc-warm-start", rustix::fs::MemfdFlags::CLOEXEC).ok()?);
    (may_write && is_proc_ours && file.write_all(bytes).is_ok()).then_some(file)
});

static HAS_HUGE_PAGES: LazyLock<bool> = LazyLock::new(|| {
    let setting = |name| std::fs::read_to_string(format!("/sys/kernel/mm/transparent_hugepage/{name}"));
    setting("enabled").is_ok_and(|it| !it.contains("[never]"))
        && setting("hpage_pmd_size").is_ok_and(|it| it.trim().parse() == Ok(HUGE_PAGE))
});

pub struct Server {
    /// None once it has been retired.
    process: Mutex<Option<Process>>,
    /// The kernel kills the server and its forks when the thread that started it ends, as it does on `kill -9`. That
    /// thread waits for this to be dropped.
    _lifeline: mpsc::Sender<()>,
}

struct Process {
    _group: Group,
    channel: OwnedFd,
    unpacked: Vec<Range<usize>>,
    runs_before_packing: usize,
}

impl Server {
    /// Waits until the tool has reached `main`. None if it does not, or is then not fit to fork.
    pub(super) fn start(
        launch: &Launch,
        patience: Duration,
        run_began: SystemTime,
        runs_before_packing: usize,
    ) -> Option<Self> {
        let library = fitness::may_serve(launch).then(|| LIBRARY.as_ref())??;
        let library = format!("/proc/{}/fd/{}", std::process::id(), library.as_raw_fd());
        let (channel, theirs) =
            rustix::net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None).ok()?;
        set_socket_timeout(&channel, Timeout::Recv, Some(patience)).ok()?;
        let (printed, output) = io::pipe().ok()?;
        // A tool that does not load the library rejects this argument, and so does nothing.
        let mut command = Launch { arguments: &["--utc-warm-start".into()], ..*launch }.command();
        command.envs(LOADER_VARIABLES.into_iter().zip([&library[..], "1"]));
        command.stdin(theirs).stdout(output.try_clone().ok()?).stderr(output);
        let (group, lifeline) = spawn_on_own_thread(command)?;
        let code = fitness::inspect(answer(&channel)?, run_began)?;
        // A plain start would print it every time.
        let is_silent = rustix::io::ioctl_fionread(&printed) == Ok(0);
        let process = Process {
            _group: group,
            channel,
            unpacked: code.iter().flat_map(pieces).take(MAX_PIECES).collect(),
            runs_before_packing,
        };
        is_silent.then(|| Self { process: Mutex::new(Some(process)), _lifeline: lifeline })
    }

    /// None if the run must start cold. The server must outlive the group.
    pub fn fork(&self, launch: &Launch, streams: &[Stream; 3]) -> Option<Group> {
        let mut request = vec![RUN];
        let strings = [launch.folder.as_os_str(), launch.name.as_os_str()].into_iter();
        for string in strings.chain(launch.arguments.iter().map(AsRef::as_ref)).map(OsStr::as_encoded_bytes) {
            request.extend((!string.contains(&0)).then_some(string)?);
            request.push(0);
        }
        if request.len() > MAX_REQUEST || launch.folder.is_relative() {
            return None;
        }
        let mut process = self.process.lock().unwrap();
        let Some(id) = process.as_mut()?.ask_for_run(&request, streams) else {
            *process = None;
            return None;
        };
        Some(Group::of_child(Pid::from_raw(id.abs())?)).filter(|_| id > 0)
    }

    /// The tool starts cold from now on.
    pub fn retire(&self) {
        *self.process.lock().unwrap() = None;
    }
}

impl Process {
    fn ask_for_run(&mut self, request: &[u8], streams: &[Stream; 3]) -> Option<i32> {
        let streams = streams.each_ref().map(AsFd::as_fd);
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut descriptors = SendAncillaryBuffer::new(&mut space);
        descriptors.push(SendAncillaryMessage::ScmRights(&streams));
        rustix::net::sendmsg(&self.channel, &[IoSlice::new(request)], &mut descriptors, SendFlags::NOSIGNAL).ok()?;
        let fork = answer(&self.channel)?;
        self.runs_before_packing = self.runs_before_packing.saturating_sub(1);
        if let Some(piece) = self.unpacked.pop_if(|_| self.runs_before_packing == 0 && *HAS_HUGE_PAGES) {
            let request = [&[PACK][..], &piece.start.to_ne_bytes(), &piece.end.to_ne_bytes()].concat();
            // If the server has died, the next request finds that out.
            let _ = rustix::net::send(&self.channel, &request, SendFlags::NOSIGNAL);
        }
        Some(fork)
    }
}

/// The whole huge pages within `code`.
fn pieces(code: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let end = code.end / HUGE_PAGE * HUGE_PAGE;
    (code.start.next_multiple_of(HUGE_PAGE)..end).step_by(PIECE).map(move |start| start..end.min(start + PIECE))
}

fn answer(channel: &OwnedFd) -> Option<i32> {
    let mut number = [0; size_of::<i32>()];
    let mut read = || rustix::io::retry_on_intr(|| rustix::io::read(channel, &mut number));
    // A fork that has answered goes on to run the tool, so none may answer unheard.
    let length = read().or_else(|_| rustix::net::shutdown(channel, Shutdown::Both).and_then(|()| read())).ok()?;
    (length == number.len()).then(|| i32::from_ne_bytes(number))
}

fn spawn_on_own_thread(mut command: Command) -> Option<(Group, mpsc::Sender<()>)> {
    let ((report, spawned), (lifeline, end)) = (mpsc::channel(), mpsc::channel());
    let parent = move || {
        let group = Group::spawn(&mut command);
        // It holds the server's end of the channel, whose closing tells of the server's death.
        drop(command);
        report.send(group).ok().and_then(|()| end.recv().ok())
    };
    std::thread::Builder::new().spawn(parent).ok()?;
    Some((spawned.recv().ok()?.ok()?, lifeline))
}
