//! The functions that a test defines.

use crate::text::{consists_of, is_ir_name, plain_name, split_ir_name, unquoted};

/// A line that starts a function in IR or MIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition<'a> {
    /// As written, with any quotes.
    pub spelling: &'a str,
}

impl<'a> Definition<'a> {
    /// Reads `define … @name(`.
    pub fn of_ir(code: &'a str) -> Option<Self> {
        let rest = code.strip_prefix("define").filter(|rest| rest.starts_with(char::is_whitespace))?;
        let (spelling, rest) = split_ir_name(rest.split_once('@')?.1);
        (!spelling.is_empty() && rest.trim_start().starts_with('(')).then_some(Self { spelling })
    }

    /// Reads the `name: …` of a machine function.
    pub fn of_mir(code: &'a str) -> Option<Self> {
        let value = code.strip_prefix("name:")?.trim();
        let quoted = ['\'', '"'].into_iter().find_map(|quote| Some(value.strip_prefix(quote)?.rsplit_once(quote)?.0));
        let spelling = quoted.or_else(|| value.split(" #").next().map(str::trim_end))?;
        (!spelling.is_empty()).then_some(Self { spelling })
    }

    pub fn of_either(code: &'a str) -> Option<Self> {
        Self::of_ir(code).or_else(|| Self::of_mir(code))
    }

    pub fn name(self) -> &'a str {
        plain_name(self.spelling)
    }

    /// Upstream does not see a function whose name needs its quotes.
    pub fn has_simple_name(self) -> bool {
        consists_of(unquoted(self.spelling), is_ir_name)
    }
}

/// A function in C or a relative, where only the compiler can tell which line defines which symbol.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFunction {
    /// The index of the line above which its checks go.
    pub line: usize,
    /// As the source spells it.
    pub spelling: String,
    /// As the IR calls it.
    pub symbol: String,
    /// Upstream puts no checks here.
    pub is_passed_over: bool,
}

impl SourceFunction {
    /// Whether clang has moved this function's body to `symbol`, as it does that of an OpenCL kernel.
    pub fn has_body_in(&self, symbol: &str) -> bool {
        symbol.split_once("__clang_ocl_kern_imp_").is_some_and(|(mangling, rest)| match mangling {
            "" => rest == self.spelling,
            _ => rest.starts_with(&self.spelling),
        })
    }

    /// Whether `symbol` is another that clang makes for this function: a constructor's or destructor's for a base
    /// object, one of several versions, or one that a calling convention decorates.
    pub fn has_variant(&self, symbol: &str) -> bool {
        if symbol.strip_prefix('_') == Some(&self.symbol) {
            return true;
        }
        let mut differences =
            self.symbol.bytes().zip(symbol.bytes()).enumerate().filter(|(_, (own, other))| own != other);
        match (differences.next(), differences.next()) {
            (Some((at, (b'1', b'2'))), None) => symbol.len() == self.symbol.len() && symbol[..at].ends_with(['C', 'D']),
            (None, _) => symbol.get(self.symbol.len()..).is_some_and(|suffix| suffix.starts_with('.')),
            _ => false,
        }
    }
}
