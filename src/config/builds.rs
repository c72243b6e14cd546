//! Finds the build folders of a suite, and the site configurations in them.

use std::path::{Path, PathBuf};

use super::place::{SITE_NAMES, first_file};

/// Outside a repository, how many folders above its suite a project may start.
const MAX_DEPTH_OF_SUITE: usize = 2;

/// The folders, from the suite's upwards, that may be the top of its project.
fn tops<'a>(suite: &'a Path, repository: Option<&Path>) -> impl Iterator<Item = &'a Path> + use<'a> {
    let depth = repository.and_then(|root| suite.strip_prefix(root).ok()).map(|path| path.components().count());
    suite.ancestors().take(depth.unwrap_or(MAX_DEPTH_OF_SUITE) + 1)
}

/// The sites that stand where CMake would put that of the suite in the folder `suite`, the likeliest first.
pub fn likely_sites(build: &Path, suite: &Path, repository: Option<&Path>) -> Vec<PathBuf> {
    let paths: Vec<&Path> = tops(suite, repository).filter_map(|top| suite.strip_prefix(top).ok()).collect();
    // LLVM's build keeps its other projects in these.
    let folders =
        paths.iter().rev().flat_map(|path| ["", "tools", "projects"].map(|parent| build.join(parent).join(path)));
    folders.filter_map(|folder| first_file(&folder, &SITE_NAMES)).collect()
}

pub fn all_sites(build: &Path) -> Vec<PathBuf> {
    let root = glob::Pattern::escape(&build.to_string_lossy());
    let folders = ["", "/*", "/*/test", "/*/tests", "/test/*", "/tests/*", "/tools/*/test", "/projects/*/test"];
    let sites =
        folders.iter().flat_map(|folder| glob::glob(&format!("{root}{folder}/lit.site.cfg*")).into_iter().flatten());
    let mut folders: Vec<PathBuf> = sites.filter_map(|site| Some(site.ok()?.parent()?.to_owned())).collect();
    folders.dedup();
    folders.iter().filter_map(|folder| first_file(folder, &SITE_NAMES)).collect()
}

/// The folders of the suite's project that are named as builds are, and have a site that may be the suite's.
pub fn builds_around(suite: &Path, repository: Option<&Path>) -> Vec<PathBuf> {
    let has_site = |build: &PathBuf| !likely_sites(build, suite, repository).is_empty();
    let is_build_name = |name: &str| name == "out" || name.split(['-', '_', '.']).any(|part| part.starts_with("build"));
    let folders_in = |folder: &Path, is_wanted: &dyn Fn(&str) -> bool| -> Vec<PathBuf> {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let named = entries.filter(|entry| entry.file_name().to_str().is_some_and(|it| is_wanted(&it.to_lowercase())));
        named.map(|entry| entry.path()).filter(|path| path.is_dir() && !suite.starts_with(path)).collect()
    };
    let mut builds = Vec::new();
    for folder in tops(suite, repository).skip(1).flat_map(|top| folders_in(top, &is_build_name)) {
        if has_site(&folder) {
            builds.push(folder);
        } else if !folder.join("CMakeCache.txt").exists() {
            // CMake's presets make `build/NAME` or `out/build/NAME`.
            let presets = [folder.join("build"), folder].into_iter().flat_map(|it| folders_in(&it, &|_| true));
            builds.extend(presets.filter(has_site));
        }
    }
    let mut builds: Vec<PathBuf> = builds.iter().filter_map(|build| build.canonicalize().ok()).collect();
    builds.sort();
    builds.dedup();
    builds
}
