//! The language that a test is written in.

use std::path::Path;

use bstr::ByteSlice;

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
    Mlir,
    /// Any other in which a comment starts with `#`, `//` or `;`.
    Other,
}

impl Language {
    /// Goes by the extension, and failing that by what is `usual` for the kind of test.
    pub fn of(path: &Path, usual: Option<Self>) -> Self {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "ll" => Self::Ir,
            "mir" => Self::Mir,
            "mlir" | "cir" | "fir" => Self::Mlir,
            _ if usual == Some(Self::C) => Self::C,
            "s" | "asm" => Self::Assembly,
            "txt" => Self::Encodings,
            "c" | "cc" | "cpp" | "cxx" | "cppm" | "h" | "hpp" | "m" | "mm" => Self::C,
            "cl" | "clcpp" | "cu" | "hip" | "hlsl" => Self::C,
            _ => usual.unwrap_or(Self::Ir),
        }
    }

    /// That of a test whose extension and header do not tell: IR, if its RUN lines are comments of IR.
    pub fn usual_for(test: &[u8]) -> Self {
        let run_line = test.lines().find(|line| line.contains_str("RUN:"));
        if run_line.is_none_or(|line| line.trim_ascii_start().starts_with(b";")) { Self::Ir } else { Self::Other }
    }

    /// A disassembler takes only `#` for a comment, whatever the test's extension.
    pub fn as_read_in(self, test: &[u8]) -> Self {
        let is_disassembling = |command: &[u8]| {
            command.starts_with(b"#")
                && ["RUN:", "llvm-mc ", "-disassemble", "%s"].iter().all(|it| command.contains_str(it))
        };
        let disassembles = || test.lines().filter_map(|line| line.split_str("|").next()).any(is_disassembling);
        if self == Self::Assembly && disassembles() { Self::Encodings } else { self }
    }

    /// What starts a comment at the top level of the file.
    pub fn marker(self) -> &'static str {
        match self {
            Self::Ir => ";",
            Self::Mir | Self::Encodings | Self::Other => "#",
            Self::C | Self::Assembly | Self::Mlir => "//",
        }
    }

    /// Whether checks that stand above a line are indented as it is.
    pub fn indents_checks(self) -> bool {
        matches!(self, Self::Mlir | Self::C)
    }

    pub fn is_comment_or_blank(self, line: &Line) -> bool {
        let code = line.code();
        code.is_empty()
            || match self {
                Self::Ir => code.starts_with(';'),
                Self::Mir => code.starts_with([';', '#']),
                Self::C | Self::Mlir => code.starts_with("//"),
                Self::Assembly | Self::Encodings | Self::Other => {
                    code.starts_with([';', '#', '@']) || code.starts_with("//")
                }
            }
    }
}
