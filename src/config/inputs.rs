//! What a lit configuration has looked at, and whether that is still as it was.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::run::{identity, is_executable};

#[derive(Clone, Copy, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Aspect {
    /// Of a file that was read or run, or of a folder that was listed.
    Content,
    /// Whether a path is there, and as what.
    Kind,
    Link,
    Variable,
    /// The names of all variables.
    Variables,
    WorkingFolder,
}

/// An aspect, and the path or the variable that has it.
pub type Input = (Aspect, String);

/// The state of some inputs.
pub struct Stamp {
    pub digest: u64,
    /// The latest change to a file among them, in nanoseconds.
    newest: i64,
}

impl Stamp {
    pub fn of(inputs: &[Input]) -> Self {
        let (mut hasher, mut newest) = (DefaultHasher::new(), 0);
        for (aspect, name) in inputs {
            let path = Path::new(name);
            match aspect {
                Aspect::Content => {
                    let identity = path.metadata().ok().map(|file| identity(&file));
                    newest = newest.max(identity.map_or(0, |(.., changed)| changed));
                    identity.hash(&mut hasher)
                }
                Aspect::Kind => {
                    let own = path.symlink_metadata().ok();
                    let target = own.as_ref().filter(|it| it.is_symlink()).and_then(|_| path.metadata().ok());
                    [own, target]
                        .map(|it| it.map(|it| (it.is_file(), it.is_dir(), is_executable(&it))))
                        .hash(&mut hasher)
                }
                Aspect::Link => path.read_link().ok().hash(&mut hasher),
                Aspect::Variable => std::env::var_os(name).hash(&mut hasher),
                Aspect::Variables => std::env::vars_os()
                    .map(|(name, _)| name)
                    .collect::<std::collections::BTreeSet<_>>()
                    .hash(&mut hasher),
                Aspect::WorkingFolder => std::env::current_dir().ok().hash(&mut hasher),
            }
        }
        Self { digest: hasher.finish(), newest }
    }

    /// Whether every file was already as it is now at `time`, by more than a tick of the file system's clock. Otherwise
    /// lit may have read an older text with the same stamp.
    pub fn was_settled_at(&self, time: i64) -> bool {
        const SECOND: i64 = 1_000_000_000;
        let tick = if self.newest % SECOND == 0 { 2 * SECOND } else { SECOND / 100 };
        self.newest + tick < time
    }
}
