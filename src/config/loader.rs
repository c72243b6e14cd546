//! Chooses the lit configuration that speaks for some folders, and has it loaded.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::place::Place;
use super::probe::{Answer, Question};
use super::{builds, cache};
use crate::error::{Error, Result};
use crate::run::{self, ToolchainRequest};

/// A configuration as lit has loaded it, or has failed to.
pub struct Loaded {
    pub entry: PathBuf,
    pub suite: Answer,
    /// Each folder with a `lit.local.cfg`, in order.
    pub folders: Vec<(PathBuf, Option<Answer>)>,
}

#[derive(Clone)]
pub enum Choice {
    Loaded(Arc<Loaded>),
    /// The built-in reading serves, with a warning if the user may expect more.
    BuiltIn(Option<String>),
}

pub struct Loader<'a> {
    /// Resolved.
    pub tools: &'a ToolchainRequest,
    /// One that the user has named, by its real path.
    pub build: Option<&'a Path>,
    pub trusts_anyone: bool,
    pub timeout: Duration,
}

impl Loaded {
    fn speaks_for(&self, folder: &Path, place: &Place) -> bool {
        let root = self.suite.values.as_ref().and_then(|values| values.get("source_root")?.as_str());
        let main = place.suite.as_ref().and_then(|main| main.canonicalize().ok());
        // A site may itself be the whole configuration of the folder that it names.
        let is_rooted_nearer = |root| {
            folder.starts_with(root)
                && main.as_ref().is_none_or(|main| main.parent().is_some_and(|it| Path::new(root).starts_with(it)))
        };
        main.as_ref().is_some_and(|main| self.suite.loaded.contains(main)) || root.is_some_and(is_rooted_nearer)
    }
}

impl Loader<'_> {
    /// A choice for each of `folders`, which have the same nearest `lit.cfg.py` or none.
    pub fn choose(&self, folders: &[(&Path, &Place)]) -> Result<Vec<Choice>> {
        let place = folders[0].1;
        let mut locals: Vec<&Path> = folders.iter().filter_map(|(_, place)| place.locals.last()?.parent()).collect();
        locals.sort();
        locals.dedup();
        let own = place.suite.as_deref().and_then(Path::parent);
        let likely =
            |build: &Path| own.map_or(Vec::new(), |own| builds::likely_sites(build, own, place.repository.as_deref()));

        let (build, warning) = match (self.build, own) {
            (None, Some(own)) => self.obvious_build(own, place.repository.as_deref()),
            (build, _) => (build.map(Path::to_owned), None),
        };
        let mut choices: Vec<Option<Choice>> = vec![None; folders.len()];
        let mut tried = Vec::new();
        let others = self.build.into_iter().flat_map(builds::all_sites);
        for entry in build.iter().flat_map(|it| likely(it)).chain(others).chain(place.suite.clone()) {
            if tried.contains(&entry) {
                continue;
            }
            tried.push(entry.clone());
            let Some(loaded) = self.load(entry, build.as_deref(), &locals)? else { break };
            // A site that fails before it names its suite is known only by where it stands.
            let is_lost =
                loaded.suite.values.is_none() && loaded.suite.loaded.len() <= 1 && tried.len() == 1 && own.is_some();
            let is_own = place.suite.as_ref() == Some(&loaded.entry);
            for (choice, (folder, place)) in choices.iter_mut().zip(folders).filter(|(choice, _)| choice.is_none()) {
                *choice =
                    (is_lost || is_own || loaded.speaks_for(folder, place)).then(|| Choice::Loaded(loaded.clone()));
            }
            if warning.is_some() && loaded.suite.values.is_none() {
                choices.fill(None);
            }
            if choices.iter().all(Option::is_some) {
                break;
            }
        }
        Ok(choices.into_iter().map(|choice| choice.unwrap_or(Choice::BuiltIn(warning.clone()))).collect())
    }

    /// The one build folder that the suite in `own` is likely run through, or else a warning if there are several.
    fn obvious_build(&self, own: &Path, repository: Option<&Path>) -> (Option<PathBuf>, Option<String>) {
        let has_site = |build: &PathBuf| !builds::likely_sites(build, own, repository).is_empty();
        let of_tools = self.tools.folder.as_deref().and_then(Path::parent).map(Path::to_owned);
        let here = std::env::current_dir().ok().filter(|here| !own.starts_with(here));
        if let Some(build) = of_tools.into_iter().chain(here).find(has_site) {
            return (build.canonicalize().ok(), None);
        }
        let mut builds = builds::builds_around(own, repository);
        let path = std::env::var_os("PATH").unwrap_or_default();
        let on_path = std::env::split_paths(&path).find_map(|bin| builds.iter().position(|it| it.join("bin") == bin));
        match (builds.len(), on_path) {
            (0 | 1, _) => (builds.pop(), None),
            (_, Some(index)) => (Some(builds.swap_remove(index)), None),
            _ => {
                let names: Vec<String> = builds.iter().map(|build| build.display().to_string()).collect();
                let warning = format!(
                    "its suite is not loaded, since {} may each be its build; pass --build-dir",
                    names.join(" and ")
                );
                (None, self.tools.folder.is_none().then_some(warning))
            }
        }
    }

    /// Nothing where no lit works.
    fn load(&self, entry: PathBuf, build: Option<&Path>, locals: &[&Path]) -> Result<Option<Arc<Loaded>>> {
        let owners = if self.trusts_anyone { Vec::new() } else { run::own_users() };
        let is_trusted =
            |lit: &PathBuf| owners.is_empty() || lit.metadata().is_ok_and(|it| owners.contains(&run::owner(&it)));
        let own = build.map(|build| build.join("bin/llvm-lit")).filter(|lit| lit.is_file()).filter(is_trusted);
        let names = ["lit", "llvm-lit"];
        let in_folder = |folder: PathBuf| names.iter().map(|name| folder.join(name)).find(|lit| lit.is_file());
        let on_path = names.iter().filter_map(|name| std::path::absolute(which::which(name).ok()?).ok());
        let beside_tools =
            self.tools.folder.clone().into_iter().chain(std::iter::once_with(run::versioned_folders).flatten());
        let question = Question { entry: &entry, path: &self.tools.extra_folders, owners: owners.clone() };
        for lit in own.into_iter().chain(on_path).chain(beside_tools.filter_map(in_folder)) {
            if let Some((suite, answers)) = cache::ask(&lit, &question, locals, self.timeout)? {
                let folders = locals.iter().map(PathBuf::from).zip(answers).collect();
                return Ok(Some(Arc::new(Loaded { entry, suite, folders })));
            }
        }
        match self.build.filter(|build| entry.starts_with(build)) {
            Some(build) => Err(Error::Config {
                path: build.to_owned(),
                message: "reading its configuration needs llvm-lit or lit, and neither is found, or works".into(),
            }),
            None => Ok(None),
        }
    }
}
