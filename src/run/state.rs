//! What one command of a script leaves for the next.

use std::path::PathBuf;

use crate::lit::Word;

#[derive(Clone, Default, Hash)]
pub struct ShellState {
    /// Absolute, or within the scratch folder.
    pub(super) folder: PathBuf,
    /// Those that `pushd` has left.
    pub(super) folders: Vec<PathBuf>,
    pub(super) environment: Vec<Word>,
    /// `umask` and `ulimit`, as commands for `sh`.
    pub(super) limits: Vec<String>,
    /// The commands that restore bash's variables, functions and options. Once there are any, bash starts every command.
    pub(super) bash: Option<Vec<u8>>,
}

impl ShellState {
    /// `folder` is absolute, or within the scratch folder.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..Self::default() }
    }
}
