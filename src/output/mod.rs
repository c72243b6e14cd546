//! Tool output into units: functions, globals, or the answer to one source line. No I/O, and no FileCheck directives.

mod analysis;
mod asm;
mod ast;
mod definitions;
mod ir;
mod mc;
mod mir;
mod registers;
mod scrub;
mod tbaa;

use std::borrow::Cow;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

pub use asm::{Target, is_assembly};
pub use ast::{AstReader, SourceFunction};
pub use definitions::plain_definitions;
pub use ir::{Global, GlobalKind};
pub use mc::{Answer, Batch, Printed, View, plain_answers};
pub use mir::with_addresses_as;
pub use tbaa::TbaaNames;

use crate::error::Result;
use crate::options::Options;
use crate::release::Release;

const BITCODE: &[u8] = b"BC\xc0\xde";

/// A line of a body that stands for output that is not checked, so that the next check cannot be a `-NEXT`.
pub const GAP: &str = "\u{1}";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Ir,
    Assembly(Option<&'static Target>),
    /// `llc -debug-only=isel`.
    Selection,
    Mir,
    ValueTracking,
    Analysis,
    /// llvm-mc's answer to each line.
    Instructions,
    /// llvm-mca's tables.
    Report,
    /// llubi's lines.
    Trace,
}

/// How to read an output.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub options: &'a Options,
    pub release: Release,
    /// Keep what upstream would mangle or drop, and escape what FileCheck would misread.
    pub is_verbatim: bool,
    /// The functions that the test defines, by which they are found in assembly of no known shape.
    pub source_functions: &'a FxHashSet<&'a str>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Function {
    /// As the test's source or clang's AST calls it.
    pub name: String,
    /// The name as the output writes it, with whatever of its surroundings the label check shows.
    pub label: String,
    /// A label check that matches the definition alone, where the usual one can match other text.
    pub strict_label: Option<String>,
    pub signature: Signature,
    pub body: String,
    /// The body to compare, and to check, where RUN lines that share a prefix differ on `body`.
    pub shared_body: Option<String>,
    /// Upstream's patterns do not find it.
    pub is_passed_over: bool,
}

/// What is checked above the body. Parts that the options leave out are empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// IR's `Function Attrs`, or MIR's `fixedStack`.
    pub attributes: String,
    pub return_type: String,
    /// From the opening parenthesis to the brace.
    pub arguments: String,
}

/// One output, in its own order.
#[derive(Debug, Default)]
pub struct Listing {
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    /// The length of the lines that name the input, which differ with the way the tool is given the test.
    pub preamble_length: usize,
    pub tbaa: TbaaNames,
}

impl Format {
    /// The format of an output of opt or llc, by its looks.
    pub fn recognize(output: &str) -> Option<Self> {
        type Recognizer = fn(&str) -> bool;
        let recognizers: [(Self, Recognizer); 5] = [
            (Self::Analysis, analysis::is_analysis),
            (Self::ValueTracking, mir::is_value_tracking),
            (Self::Selection, asm::is_selection),
            (Self::Mir, mir::is_mir),
            (Self::Ir, ir::is_ir),
        ];
        recognizers.into_iter().find(|(_, looks_like)| looks_like(output)).map(|(format, _)| format)
    }

    /// Formats without functions give an empty listing.
    pub fn read(self, output: &str, reading: Reading) -> Result<Listing> {
        let escapes = reading.is_verbatim || (reading.release.escapes_filecheck_syntax() && self != Self::Mir);
        let output = if escapes { escaped(output) } else { Cow::Borrowed(output) };
        let mut functions = match self {
            Self::Ir => return ir::read(&output, reading),
            Self::Assembly(target) => asm::read(&output, target, reading)?,
            Self::Selection => asm::read_selection(&output, reading)?,
            Self::Mir => mir::read(&output, reading)?,
            Self::ValueTracking => mir::read_value_tracking(&output, reading)?,
            Self::Analysis => analysis::read(&output, reading)?,
            Self::Instructions | Self::Report | Self::Trace => Vec::new(),
        };
        // Upstream takes the option for these formats, but ignores it.
        if reading.is_verbatim {
            functions.iter_mut().try_for_each(|function| scrub::replace_values(function, reading.options))?;
        }
        Ok(Listing { functions, ..Listing::default() })
    }
}

/// An output as text, with Unix line endings, and without any bitcode that follows what a pass has printed.
pub fn decoded(output: &[u8]) -> Cow<'_, str> {
    let output = &output[..memchr::memmem::find(output, BITCODE).unwrap_or(output.len())];
    let text = output.to_str_lossy();
    if memchr::memchr(b'\r', output).is_some() { text.replace("\r\n", "\n").into() } else { text }
}

pub fn is_bitcode(output: &[u8]) -> bool {
    output.starts_with(BITCODE) || output.starts_with(b"\xde\xc0\x17\x0b")
}

/// Makes each run of `{{` or `[[` a regex that matches it, and so each byte that was not UTF-8.
pub fn escaped(text: &str) -> Cow<'_, str> {
    if !["{{", "[[", "\u{fffd}"].iter().any(|it| memchr::memmem::find(text.as_bytes(), it.as_bytes()).is_some()) {
        return text.into();
    }
    crate::text::regex!("\\{\\{+|\\[\\[+|\u{fffd}+").replace_all(text, |found: &regex::Captures| match &found[0] {
        undecoded if undecoded.starts_with('\u{fffd}') => "{{.+}}".to_owned(),
        run => format!("{{{{{}}}}}", regex::escape(run)),
    })
}
