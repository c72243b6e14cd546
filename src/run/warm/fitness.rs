//! Whether a fork of a tool is as good as a plain start. Whatever cannot be read counts against it.

use std::fs::{self, File, Metadata};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use elf::ElfStream;
use elf::endian::NativeEndian;

use crate::run::unix::Launch;

/// Names among a program's dynamic symbols and libraries.
const SANITIZERS: [&str; 4] = ["san_init\0", "san.so", "__ubsan_handle_", "__sanitizer_set_report_path"];
const HEAVY_LIBRARIES: [&str; 3] = ["libLLVM", "libstdc++", "libc++"];

/// A file that was made since may be made again, as by a RUN line or by a build.
pub fn is_older(file: &Metadata, than: SystemTime) -> bool {
    SystemTime::UNIX_EPOCH + Duration::new(file.ctime().unsigned_abs(), file.ctime_nsec() as u32) < than
}

/// What can be told before a server is started.
pub fn may_serve(launch: &Launch) -> bool {
    let suits_loader = launch.environment.iter().all(|(name, value)| match name.as_encoded_bytes() {
        b"LD_LIBRARY_PATH" => std::env::split_paths(value).all(|it| it.is_absolute() || it.as_os_str().is_empty()),
        b"LD_RUN_PATH" => true,
        name => !name.starts_with(b"LD_"),
    });
    suits_loader && is_plain_program(launch.program) == Some(true)
}

fn is_plain_program(program: &Path) -> Option<bool> {
    const SET_ID: u32 = 0o6000;
    let file = File::open(program).ok()?;
    let sets_id = file.metadata().ok()?.mode() & SET_ID != 0;
    let mut elf = ElfStream::<NativeEndian, _>::open_stream(file).ok()?;
    let mut section = |name| {
        let header = *elf.section_header_by_name(name).ok()??;
        Some(elf.section_data(&header).ok()?.0.to_vec())
    };
    let (loader, names) = (section(".interp")?, section(".dynstr")?);
    let mentions = |any: &[&str]| any.iter().any(|name| names.contains_str(name));
    let uses_glibc = loader.contains_str("/ld-linux-") && mentions(&["__libc_start_main"]);
    // A profile is named after the process as it starts.
    let is_instrumented = mentions(&SANITIZERS) || section("__llvm_prf_cnts").is_some();
    // `rm` and `sh` have nothing to gain, and must not be run twice. Every program has the compiler's constructor.
    let has_start_up = mentions(&HEAVY_LIBRARIES) || section(".init_array")?.len() > size_of::<usize>();
    Some(uses_glibc && has_start_up && !sets_id && !is_instrumented)
}

/// Looks at a server that has reached `main`. If it is fit to fork, returns where its code lies.
pub fn inspect(server: i32, run_began: SystemTime) -> Option<Vec<Range<usize>>> {
    /// Only a sanitizer reserves so much.
    const SHADOW_MEMORY: usize = 1 << 40;
    let process = Path::new("/proc").join(server.to_string());
    let is_inherited = |descriptor: fs::DirEntry| {
        let own = Path::new("/proc/self/fd").join(descriptor.file_name());
        matches!(descriptor.file_name().to_str(), Some("0" | "1" | "2"))
            || descriptor.path().read_link().ok() == own.read_link().ok()
    };
    // Forks would lack the other threads, and share the position in an open file.
    if process.join("task").read_dir().ok()?.count() > 1
        || !process.join("fd").read_dir().ok()?.all(|descriptor| descriptor.is_ok_and(is_inherited))
    {
        return None;
    }
    let mut code = Vec::new();
    for mapping in fs::read(process.join("maps")).ok()?.lines() {
        let mut fields = mapping.fields_with(|it| it == ' ').map(|field| field.to_str().unwrap_or_default());
        let ((start, end), access) = (fields.next()?.split_once('-')?, fields.next()?);
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        if (access.contains('w') && access.ends_with('s')) || range.len() >= SHADOW_MEMORY {
            return None;
        }
        let file = mapping.find_byte(b'/').map(|at| &mapping[at..]);
        if let Some(file) = file.filter(|file| access == "r-xp" && !file.starts_with(b"/memfd:")) {
            file.to_path().ok()?.metadata().ok().filter(|file| is_older(file, run_began))?;
            code.push(range);
        }
    }
    Some(code)
}
