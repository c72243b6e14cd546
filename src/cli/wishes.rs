//! The options and variables that say where a run's tools and suites are.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::arguments::Common;
use crate::config::{Wishes, all_sites};
use crate::error::Result;
use crate::options::{Options, Setting};
use crate::run::ToolchainRequest;

pub fn wishes(common: &Common, settings: &[Setting]) -> Result<Wishes> {
    let tools = &common.tools;
    let given = |value: &Option<String>| value.as_ref().filter(|text| !text.is_empty()).map(PathBuf::from);
    let tool = Options::default().with(settings)?.tool;
    let tool =
        tool.as_deref().unwrap_or_else(|| crate::lit::tool_name(tools.tool_binary.as_deref().unwrap_or_default()));
    let binaries = [
        ("opt", &tools.opt_binary),
        (tool, &tools.tool_binary),
        ("clang", &tools.clang),
        ("llc", &tools.llc_binary),
        ("llvm-mc", &tools.llvm_mc_binary),
        ("llvm-mca", &tools.llvm_mca_binary),
        ("llubi", &tools.llubi_binary),
    ];
    let on_path = tools.path.iter().flat_map(std::env::split_paths).filter_map(|it| std::path::absolute(it).ok());
    let timeout = Duration::from_secs(tools.timeout);
    Ok(Wishes {
        tools: ToolchainRequest {
            binaries: binaries.into_iter().filter_map(|(name, it)| Some((name.to_owned(), given(it)?))).collect(),
            folder: given(&tools.llvm_bin),
            extra_folders: on_path.collect(),
            timeout: Some(timeout),
            ..ToolchainRequest::default()
        },
        usual_folder: std::env::var_os("UTC_LLVM_BIN").filter(|folder| !folder.is_empty()).map(PathBuf::from),
        build: tools.build_dir.clone().or_else(|| build_at(common.selection.failed.as_deref()?)),
        loads_suites: !tools.no_lit_config,
        trusts_anyone: tools.trust_lit_config,
        timeout,
    })
}

/// Tests that failed in a build are updated with that build's tools. `folder` may be one suite's part of it.
pub fn build_at(folder: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().ok().filter(|it| it.is_dir() && !all_sites(it).is_empty())?;
    Some(folder.ancestors().find(|it| it.join("CMakeCache.txt").is_file()).unwrap_or(&folder).to_owned())
}
