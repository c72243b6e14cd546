//! Preloaded into a tool, this stops it just before `main`, and forks it from there for each run.
//!
//! It is a crate of its own, which `build.rs` compiles, and it holds all the unsafe code of warm starts. That is sound
//! because:
//! - `utc` sends no request until it has seen that the process has one thread. So no lock is held at a fork, and
//!   nothing races for the statics.
//! - Only `utc` holds the other end of the socket, so requests are well formed.
//! - It allocates nothing from the tool's heap, and a fork never returns to the loop: each is the process that a plain
//!   start would have at `main`.

#![no_std]

mod protocol;

use core::ffi::{CStr, c_char, c_int, c_long, c_void};
use core::mem::transmute;
use core::ptr::{dangling_mut, null_mut};

use protocol::{HUGE_PAGE, LOADER_VARIABLES, MAX_REQUEST, PACK, RUN};

type Strings = *mut *mut c_char;
type Main = unsafe extern "C" fn(c_int, Strings, Strings) -> c_int;
type Opaque = *mut c_void;

#[link(name = "c")]
#[link(name = "dl")]
unsafe extern "C" {
    static environ: Strings;
    safe fn _exit(status: c_int) -> !;
    safe fn getpid() -> c_int;
    safe fn setpgid(process: c_int, group: c_int) -> c_int;
    fn __errno_location() -> *mut c_int;
    fn chdir(folder: *const c_char) -> c_int;
    fn close(descriptor: c_int) -> c_int;
    fn dlsym(handle: isize, name: *const c_char) -> Opaque;
    fn dup2(from: c_int, to: c_int) -> c_int;
    fn getenv(name: *const c_char) -> *const c_char;
    fn madvise(start: usize, length: usize, advice: c_int) -> c_int;
    fn mmap(start: usize, length: usize, protection: c_int, flags: c_int, file: c_int, offset: i64) -> usize;
    fn mprotect(start: usize, length: usize, protection: c_int) -> c_int;
    fn mremap(start: usize, length: usize, new_length: usize, flags: c_int, ...) -> usize;
    fn munmap(start: usize, length: usize) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn recvmsg(socket: c_int, message: *mut Message, flags: c_int) -> isize;
    fn syscall(number: c_long, ...) -> c_long;
    fn write(descriptor: c_int, bytes: *const c_int, length: usize) -> isize;
}

/// `msghdr`, with its one `iovec`.
#[repr(C)]
struct Message(Opaque, u32, *mut Buffer, usize, *mut Descriptors, usize, c_int);
#[repr(C)]
struct Buffer(*mut u8, usize);
/// `cmsghdr`, with its data.
#[repr(C)]
struct Descriptors([usize; 2], [c_int; 3]);

const CHANNEL: c_int = 0;
const RTLD_NEXT: isize = -1;
const PR_SET_PDEATHSIG: c_int = 1;
const PR_GET_TID_ADDRESS: c_int = 40;
const SIGKILL: c_long = 9;
const CLONE_PARENT: c_long = 0x8000;
/// The numbers of `clone`, `set_tid_address`, `get_robust_list` and `set_robust_list`.
const SYSTEM_CALLS: [c_long; 4] = if cfg!(target_arch = "x86_64") { [56, 218, 274, 273] } else { [220, 96, 100, 99] };

static mut TOOLS_MAIN: Option<Main> = None;
static mut LIBRARYS_GETCWD: Option<unsafe extern "C" fn(*mut c_char, usize) -> *mut c_char> = None;
static mut REQUEST: [u8; MAX_REQUEST] = [0; MAX_REQUEST];
/// As the kernel lays them out: arguments, a null, the environment, a null, and an empty auxiliary vector.
static mut POINTERS: [*mut c_char; 2 * MAX_REQUEST] = [null_mut(); 2 * MAX_REQUEST];

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_START_UP: unsafe extern "C" fn(c_int, Strings, Strings) = before_start_up;

/// The library is linked to be initialised before any other.
unsafe extern "C" fn before_start_up(_: c_int, arguments: Strings, mut environment: Strings) {
    unsafe {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        // Start-up code cannot know a fork's arguments. If it looks, a crash is what makes the tool start cold.
        *arguments.add(1) = dangling_mut();
        let mut kept = environment;
        while !(*environment).is_null() {
            let name = CStr::from_ptr(*environment).to_bytes().split(|&byte| byte == b'=').next();
            if !LOADER_VARIABLES.iter().any(|ours| Some(ours.as_bytes()) == name) {
                *kept = *environment;
                kept = kept.add(1);
            }
            environment = environment.add(1);
        }
        *kept = null_mut();
    }
}

/// Nor can start-up code know a fork's folder.
#[unsafe(no_mangle)]
unsafe extern "C" fn getcwd(buffer: *mut c_char, size: usize) -> *mut c_char {
    unsafe { LIBRARYS_GETCWD.map_or_else(|| _exit(1), |getcwd| getcwd(buffer, size)) }
}

/// glibc's own runs the last of the constructors, and then `serve` in place of `main`.
#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_start_main(
    main: Main,
    count: c_int,
    a: Opaque,
    b: Opaque,
    c: Opaque,
    d: Opaque,
    e: Opaque,
) {
    type Start = unsafe extern "C" fn(Main, c_int, Opaque, Opaque, Opaque, Opaque, Opaque);
    unsafe {
        TOOLS_MAIN = Some(main);
        transmute::<Opaque, Start>(dlsym(RTLD_NEXT, c"__libc_start_main".as_ptr()))(serve, count, a, b, c, d, e)
    }
}

/// Returns only in a fork, with the status of the tool's `main`.
unsafe extern "C" fn serve(_: c_int, _: Strings, _: Strings) -> c_int {
    let [clone, set_tid_address, get_robust_list, set_robust_list] = SYSTEM_CALLS;
    unsafe {
        LIBRARYS_GETCWD = transmute::<Opaque, Option<_>>(dlsym(RTLD_NEXT, c"getcwd".as_ptr()));
        let (mut thread_id, mut robust_list, mut robust_size): (*mut c_int, usize, usize) = (null_mut(), 0, 0);
        let is_fit = prctl(PR_GET_TID_ADDRESS, &raw mut thread_id) == 0
            && thread_id.as_ref() == Some(&getpid())
            && syscall(get_robust_list, 0_usize, &raw mut robust_list, &raw mut robust_size) == 0
            && getenv(c"LD_PRELOAD".as_ptr()).is_null();
        let Some(main) = TOOLS_MAIN.filter(|_| is_fit) else { _exit(1) };
        answer(getpid());
        loop {
            let (request, mut streams) = ((&raw mut REQUEST).cast::<u8>(), Descriptors([0; 2], [-1; 3]));
            let mut buffer = Buffer(request, MAX_REQUEST);
            let mut message = Message(null_mut(), 0, &mut buffer, 1, &mut streams, size_of::<Descriptors>(), 0);
            // Anything but a whole request means that `utc` has ended, or is better served by cold starts.
            let length = recvmsg(CHANNEL, &mut message, 0);
            match (length > 0 && message.6 == 0).then(|| *request) {
                Some(PACK) => pack(request.add(1).cast::<[usize; 2]>().read_unaligned()),
                // The fork is a child of `utc`, which so waits for it and signals it as it does any other.
                Some(RUN) => match syscall(clone, CLONE_PARENT, 0_usize, 0_usize, 0_usize, 0_usize) {
                    0 => {
                        // What glibc's `fork`, which takes no flags, does for the new thread.
                        *thread_id = syscall(set_tid_address, thread_id) as c_int;
                        syscall(set_robust_list, robust_list, robust_size);
                        return run(main, request.add(1).cast(), request.offset(length).cast(), streams.1);
                    }
                    ..0 => answer(0),
                    _ => {}
                },
                _ => _exit(0),
            }
            streams.1.into_iter().for_each(|stream| _ = close(stream));
        }
    }
}

fn answer(number: c_int) {
    if unsafe { write(CHANNEL, &number, size_of::<c_int>()) } < 0 {
        _exit(1);
    }
}

/// The strings from `folder` to `end` are those of a request.
unsafe fn run(main: Main, folder: *mut c_char, end: *mut c_char, streams: [c_int; 3]) -> c_int {
    unsafe {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if setpgid(0, 0) != 0 || chdir(folder) != 0 {
            answer(-getpid());
            _exit(1);
        }
        answer(getpid());
        // This also closes the channel.
        for (number, stream) in (0..).zip(streams) {
            dup2(stream, number);
            close(stream);
        }
        let after = |string: *mut c_char| string.add(CStr::from_ptr(string).count_bytes() + 1);
        let (arguments, mut count, mut string): (Strings, _, _) = ((&raw mut POINTERS).cast(), 0, after(folder));
        while string < end {
            *arguments.add(count) = string;
            (count, string) = (count + 1, after(string));
        }
        let variables =
            (0..MAX_REQUEST / 2).take_while(|&index| !environ.is_null() && !(*environ.add(index)).is_null());
        variables.for_each(|index| *arguments.add(count + 1 + index) = *environ.add(index));
        *__errno_location() = 0;
        main(count as c_int, arguments, environ)
    }
}

/// Replaces read-only code by a copy in huge pages. A fork inherits those mapped, and a file's pages unmapped.
unsafe fn pack([start, end]: [usize; 2]) {
    const READ_WRITE: c_int = 3;
    const READ_EXECUTE: c_int = 5;
    const PRIVATE_ANONYMOUS: c_int = 0x22;
    const MADV_HUGEPAGE: c_int = 14;
    const MOVE_TO_ADDRESS: c_int = 3;
    let length = end - start;
    unsafe {
        let room = mmap(0, length + HUGE_PAGE, READ_WRITE, PRIVATE_ANONYMOUS, -1, 0);
        if room == usize::MAX {
            return;
        }
        let copy = room.next_multiple_of(HUGE_PAGE);
        if madvise(copy, length, MADV_HUGEPAGE) == 0 {
            (copy as *mut u8).copy_from_nonoverlapping(start as *const u8, length);
            // A move that fails may have unmapped the code.
            if mprotect(copy, length, READ_EXECUTE) == 0
                && mremap(copy, length, length, MOVE_TO_ADDRESS, start) != start
            {
                _exit(1);
            }
        }
        munmap(room, length + HUGE_PAGE);
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    _exit(1)
}
