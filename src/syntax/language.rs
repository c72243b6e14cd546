//! The language that a test is written in.

use std::path::Path;

use super::{Line, c, ir};
use crate::kind::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Ir,
    Mir,
    /// C and its relatives.
    C,
    Assembly,
    /// Bytes for a disassembler.
    Encodings,
}

impl Language {
    /// Goes by the extension, and failing that by the kind of test.
    pub fn of(path: &Path, kind: Option<Kind>) -> Self {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match (extension.as_str(), kind) {
            ("ll", _) => Self::Ir,
            ("mir", _) => Self::Mir,
            (_, Some(Kind::Cc)) => Self::C,
            ("s" | "asm", _) => Self::Assembly,
            ("txt", _) => Self::Encodings,
            ("c" | "cc" | "cpp" | "cxx" | "cppm" | "h" | "hpp" | "m" | "mm", _) => Self::C,
            ("cl" | "clcpp" | "cu" | "hip" | "hlsl", _) => Self::C,
            (_, Some(Kind::Mir | Kind::Givaluetracking)) => Self::Mir,
            (_, Some(Kind::Mc | Kind::Mca)) => Self::Assembly,
            _ => Self::Ir,
        }
    }

    /// What starts a comment at the top level of the file.
    pub fn marker(self, kind: Kind) -> &'static str {
        match self {
            _ if kind == Kind::Mca => "#",
            Self::Ir => ";",
            Self::Mir | Self::Encodings => "#",
            Self::C | Self::Assembly => "//",
        }
    }

    pub fn is_comment_or_blank(self, line: &Line) -> bool {
        let code = line.code();
        code.is_empty()
            || match self {
                Self::Ir => code.starts_with(';'),
                Self::Mir => code.starts_with([';', '#']),
                Self::C => code.starts_with("//"),
                Self::Assembly | Self::Encodings => code.starts_with([';', '#', '@']) || code.starts_with("//"),
            }
    }

    pub(super) fn find_contexts(self, lines: &mut [Line]) {
        match self {
            Self::Ir | Self::Mir => ir::find_contexts(lines, self),
            Self::C => c::find_contexts(lines),
            Self::Assembly | Self::Encodings => {}
        }
    }
}
