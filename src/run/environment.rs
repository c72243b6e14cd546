//! The variables that tools see where no lit configuration has been loaded: those that lit passes on.

use super::unix::Environment;

const PASSED_ON: [&str; 27] = [
    "ADB",
    "ADB_SERVER_SOCKET",
    "ANDROID_SERIAL",
    "AVRLIT_BOARD",
    "AVRLIT_PORT",
    "CLANG",
    "CLANG_TOOLCHAIN_PROGRAM_TIMEOUT",
    "DFLTCC",
    "FILECHECK_OPTS",
    "GTEST_FILTER",
    "HOME",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "LIBRARY_PATH",
    "LLDB",
    "LLVM_PROFILE_FILE",
    "LLVM_SYMBOLIZER_PATH",
    "PATH",
    "QEMU_CPU",
    "QEMU_LD_PREFIX",
    "SOURCE_DATE_EPOCH",
    "SSH_AUTH_SOCK",
    "TEMP",
    "TEMPDIR",
    "TERM",
    "TMP",
    "TMPDIR",
];

pub fn lit_default() -> Environment {
    let is_for_sanitizer = |name: &str| name.ends_with("SAN_OPTIONS") || name.ends_with("SAN_SYMBOLIZER_PATH");
    let is_passed_on = |name: &str| PASSED_ON.contains(&name) || is_for_sanitizer(name);
    let passed_on =
        std::env::vars_os().filter(|(name, value)| name.to_str().is_some_and(is_passed_on) && !value.is_empty());
    passed_on.chain([("LLVM_DISABLE_CRASH_REPORT".into(), "1".into())]).collect()
}
