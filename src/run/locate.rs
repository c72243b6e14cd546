//! Where LLVM's tools are, when nobody has said.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::syntax::Language;
use crate::text::split_digits;

/// Any of these marks a folder as a toolchain; the first is the surest sign.
pub const MAIN_TOOLS: [&str; 7] = ["opt", "llc", "clang", "llvm-mc", "llvm-mca", "llubi", "mlir-opt"];
const VERSIONED_FOLDERS: [&str; 3] = ["/usr/lib/llvm-*/bin", "/opt/homebrew/opt/llvm*/bin", "/usr/local/opt/llvm*/bin"];

pub fn is_llvm_tool(name: &str) -> bool {
    MAIN_TOOLS.contains(&name) || name.starts_with("llvm-") || name.starts_with("clang")
}

pub fn real_folder(binary: &Path) -> Option<PathBuf> {
    Some(binary.canonicalize().ok()?.parent()?.to_owned())
}

fn path_folders() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

/// Versioned installs, newest first.
pub fn versioned_folders() -> Vec<PathBuf> {
    let matching = |pattern: &str| glob::glob(pattern).into_iter().flatten().flatten();
    // A glob would look at each of the thousands of files on PATH, and not only at their names.
    let programs = path_folders().into_iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let is_versioned = |name: &str| name.strip_prefix("opt-").is_some_and(|rest| !split_digits(rest).0.is_empty());
    let suffixed = programs.filter(|it| it.file_name().to_str().is_some_and(is_versioned)).map(|it| it.path());
    let mut found: Vec<(PathBuf, PathBuf)> = suffixed.filter_map(|opt| Some((real_folder(&opt)?, opt))).collect();
    found.extend(VERSIONED_FOLDERS.into_iter().flat_map(matching).map(|folder| (folder.clone(), folder)));
    // Homebrew's unnumbered formula is its newest.
    let number =
        |path: &Path| path.to_string_lossy().rsplit(['-', '@']).next().and_then(|it| split_digits(it).0.parse().ok());
    found.sort_by_key(|(_, named)| std::cmp::Reverse(number(named).unwrap_or(u32::MAX)));
    found.into_iter().map(|(folder, _)| folder).collect()
}

/// The root of the LLVM source tree around `path`, and its major version if that can be read.
pub fn source_tree(path: &Path) -> Option<(&Path, Option<u32>)> {
    let root = path.ancestors().find(|folder| folder.join("llvm/utils/update_test_checks.py").exists())?;
    let major = ["cmake/Modules/LLVMVersion.cmake", "llvm/CMakeLists.txt"].iter().find_map(|file| {
        let text = std::fs::read_to_string(root.join(file)).ok()?;
        split_digits(text.split_once("set(LLVM_VERSION_MAJOR ")?.1).0.parse().ok()
    });
    Some((root, major))
}

pub fn has_tools(folder: &Path) -> bool {
    MAIN_TOOLS.iter().any(|tool| folder.join(tool).is_file())
}

/// The tools of which a test most likely runs one. For a test in IR, a lone clang is not among them.
pub fn tools_for(test: &Path) -> impl Iterator<Item = &'static str> + Clone + use<> {
    let is_in_c = Language::of(test, None) == Language::C;
    MAIN_TOOLS.into_iter().filter(move |tool| (*tool == "clang") == is_in_c)
}

/// The first folder on `PATH` with a tool for the test at hand, or else a versioned install.
pub fn unnamed_folder(source_tree: Option<&Path>, test: &Path) -> Result<PathBuf> {
    let tools = tools_for(test);
    let has_tool = |folder: &Path| tools.clone().map(|tool| folder.join(tool)).find(|binary| binary.is_file());
    let on_path = path_folders().iter().find_map(|folder| real_folder(&has_tool(folder)?));
    let versioned = || versioned_folders().into_iter().find(|it| has_tool(it).is_some() && source_tree.is_none());
    on_path.or_else(versioned).ok_or_else(|| {
        let place = match source_tree {
            Some(root) => format!("on PATH, and the system's would not suit the source tree {}", root.display()),
            None => "on PATH or in a versioned install".into(),
        };
        Error::Toolchain(format!(
            "no LLVM tools are {place}; name their folder with --llvm-bin, UTC_LLVM_BIN or utc.toml"
        ))
    })
}
