//! The language that a test is written in.

use std::path::Path;

use super::line::Line;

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
    /// Goes by the extension, and failing that by what is `usual` for the kind of test.
    pub fn of(path: &Path, usual: Option<Self>) -> Self {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "ll" => Self::Ir,
            "mir" => Self::Mir,
            _ if usual == Some(Self::C) => Self::C,
            "s" | "asm" => Self::Assembly,
            "txt" => Self::Encodings,
            "c" | "cc" | "cpp" | "cxx" | "cppm" | "h" | "hpp" | "m" | "mm" => Self::C,
            "cl" | "clcpp" | "cu" | "hip" | "hlsl" => Self::C,
            _ => usual.unwrap_or(Self::Ir),
        }
    }

    /// What starts a comment at the top level of the file.
    pub fn marker(self) -> &'static str {
        match self {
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
}
