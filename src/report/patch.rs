//! Patches that `git apply` accepts.

use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};

/// Its paths are relative to the current folder where the test is below it.
pub fn patch(path: &Path, old: &[u8], new: &[u8]) -> Vec<u8> {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let below_here = std::env::current_dir().ok().and_then(|here| real.strip_prefix(here).ok().map(PathBuf::from));
    let name = below_here.as_deref().unwrap_or(path).to_string_lossy().trim_start_matches('/').to_owned();
    let mut options = diffy::DiffOptions::new();
    options.set_original_filename(format!("a/{name}")).set_modified_filename(format!("b/{name}"));
    options.create_patch_bytes(old, new).to_bytes()
}

/// Coloured for a terminal, and otherwise exactly as it is: a test may hold escape characters of its own.
pub fn for_stdout(patch: &[u8]) -> Vec<u8> {
    if anstream::AutoStream::choice(&std::io::stdout()) == anstream::ColorChoice::Never {
        return patch.to_vec();
    }
    let coloured = patch.split_inclusive(|&byte| byte == b'\n').enumerate().flat_map(|(index, line)| {
        let style = match line[0] {
            _ if index < 2 => Style::new().bold(),
            b'+' => AnsiColor::Green.on_default(),
            b'-' => AnsiColor::Red.on_default(),
            b'@' => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        [style.to_string().as_bytes(), line.strip_suffix(b"\n").unwrap_or(line), format!("{style:#}\n").as_bytes()]
            .concat()
    });
    coloured.collect()
}
