//! The private folder that RUN lines work in, and the substitutions that stand for paths.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::toolchain::Toolchain;
use crate::error::{Error, Result};
use crate::lit::{PERCENT, PathForm, PathSubstitution, path_substitution_at};

/// Removed when dropped.
pub struct Workspace {
    _folder: tempfile::TempDir,
    pub paths: Paths,
}

#[derive(Clone)]
pub struct Paths {
    /// `%s`: the test, or a copy of a text that the test does not hold yet.
    pub source: PathBuf,
    /// `%S`: always the test's real folder.
    pub folder: PathBuf,
    /// Where commands start.
    pub scratch: PathBuf,
    /// `%T`, which holds `%t`. As with lit, it is `Output` in `scratch`.
    pub output: PathBuf,
}

impl Workspace {
    /// `test` is absolute. With `text`, `%s` is a copy that holds it, under the test's own file name.
    pub fn new(test: &Path, text: Option<&[u8]>) -> Result<Self> {
        Self::with_copy_in(Path::new(""), test, text)
    }

    /// As in another checkout: the copy's path ends as the test's does, and is longer than any other here.
    pub fn elsewhere(test: &Path, text: &[u8]) -> Result<Self> {
        let folders: PathBuf = test.parent().into_iter().flat_map(Path::components).skip(1).collect();
        Self::with_copy_in(&Path::new("elsewhere").join(folders), test, Some(text))
    }

    fn with_copy_in(subfolder: &Path, test: &Path, text: Option<&[u8]>) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("utc-").tempdir();
        let folder = folder.map_err(Error::io("create a folder in", std::env::temp_dir()))?;
        let mut source = test.to_owned();
        if let Some(text) = text {
            let copies = folder.path().join("test").join(subfolder);
            source = copies.join(test.file_name().unwrap_or_default());
            std::fs::create_dir_all(&copies)
                .and_then(|()| std::fs::write(&source, text))
                .map_err(Error::io("write", &source))?;
        }
        let (scratch, output) = (folder.path().to_owned(), folder.path().join("Output"));
        std::fs::create_dir(&output).map_err(Error::io("create", &output))?;
        let paths = Paths { source, folder: test.parent().unwrap_or(test).to_owned(), scratch, output };
        Ok(Self { _folder: folder, paths })
    }
}

impl Paths {
    pub fn is_copy(&self) -> bool {
        self.source.parent() != Some(&self.folder)
    }

    /// As if the test were where `%s` is.
    pub fn of_source_alone(&self) -> Self {
        Self { folder: self.source.parent().unwrap_or(&self.folder).to_owned(), ..self.clone() }
    }

    pub fn expand(&self, word: &str, toolchain: &Toolchain) -> OsString {
        let name = self.source.file_name().unwrap_or_default();
        let mut expanded = OsString::new();
        let mut rest = word;
        while let Some(at) = rest.find('%') {
            expanded.push(rest[..at].replace(PERCENT, "%"));
            let (spelling, substitution, form) =
                path_substitution_at(&rest[at..]).unwrap_or(("%", PathSubstitution::Text("%"), PathForm::Plain));
            rest = &rest[at + spelling.len()..];
            let path: PathBuf = match substitution {
                PathSubstitution::Source => self.source.clone(),
                PathSubstitution::SourceName => name.into(),
                PathSubstitution::Folder => self.folder.clone(),
                PathSubstitution::Temporary => self.output.join([name, "tmp".as_ref()].join(".".as_ref() as &OsStr)),
                PathSubstitution::Scratch => self.output.clone(),
                PathSubstitution::ClangHeaders => toolchain.clang_headers().into(),
                PathSubstitution::Libraries => toolchain.folder().with_file_name("lib"),
                PathSubstitution::Text(text) => text.into(),
            };
            match form {
                PathForm::Plain => expanded.push(path),
                PathForm::Real => expanded.push(path.canonicalize().unwrap_or(path)),
                PathForm::Rootless => expanded.push(path.strip_prefix("/").unwrap_or(&path)),
                PathForm::SedReplacement => {
                    expanded.push(path.to_string_lossy().replace('@', r"\@").replace('&', r"\&"))
                }
            }
        }
        expanded.push(rest.replace(PERCENT, "%"));
        expanded
    }
}
