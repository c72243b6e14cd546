//! The least that a workload can cost: the RUN lines that feed FileCheck, and their set-up lines, run by a shell.

use std::path::Path;

use anyhow::Result;

use super::workload::Workload;
use crate::tree;

pub struct Floor {
    /// For `sh -c`.
    pub command: String,
    /// One RUN line cannot be spread over two cores.
    pub busy_cores: usize,
}

impl Floor {
    /// Writes a script for each core, as a busy core is slower than one beside an idle twin.
    pub fn of(workload: &Workload, clang_headers: &str, cores: usize) -> Result<Self> {
        let mut scripts = vec![String::new(); cores];
        for (index, (test, bytes)) in workload.tests.iter().enumerate() {
            let lines = run_lines(&String::from_utf8_lossy(bytes));
            let path = workload.folder.join(&test.path);
            scripts[index % cores].extend(lines.iter().map(|line| substituted(line, &path, clang_headers) + "\n"));
        }
        let mut command = String::new();
        for (core, script) in scripts.iter().enumerate().filter(|(_, script)| !script.is_empty()) {
            tree::write(&workload.folder.join(format!("floor{core}.sh")), script.as_bytes())?;
            command += &format!(". ./floor{core}.sh & ");
        }
        let runs: usize = scripts.iter().map(|script| script.matches("FileCheck").count()).sum();
        Ok(Self { command: command + "wait", busy_cores: runs.clamp(1, cores) })
    }
}

/// For one test alone.
pub fn script_of(test: &Path, clang_headers: &str) -> Result<String> {
    let lines = run_lines(&String::from_utf8_lossy(&std::fs::read(test)?));
    Ok(lines.iter().map(|line| substituted(line, test, clang_headers) + "\n").collect())
}

pub fn run_lines(text: &str) -> Vec<String> {
    let pieces = text.lines().filter_map(|line| Some(line.split_once("RUN:")?.1.trim()));
    let joined: String = pieces
        .map(|piece| piece.strip_suffix('\\').map_or(format!("{piece}\n"), |start| format!("{start} ")))
        .collect();
    let is_needed = |line: &&str| !line.contains("%if ") && (line.contains("FileCheck") || line.contains("%t"));
    joined.lines().filter(is_needed).map(str::to_owned).collect()
}

pub fn substituted(line: &str, test: &Path, clang_headers: &str) -> String {
    line.replace("%clang_cc1", &format!("clang -cc1 -internal-isystem {clang_headers} -nostdsysteminc"))
        .replace("%clang", "clang")
        .replace("FileCheck", "FileCheck --allow-unused-prefixes")
        .replace("%s", &test.to_string_lossy())
        .replace("%S", &test.parent().unwrap_or(test).to_string_lossy())
        .replace("%t", &format!("{}.tmp", test.display()))
}
