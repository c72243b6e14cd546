//! An output, cut into the stretches that get checks.

use rustc_hash::FxHashMap;

use super::body::Body;

/// A stretch of output that is checked as one block: nearly always a function.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// As the test's source or clang's AST calls it.
    pub name: String,
    /// The name as the output writes it, with whatever of its surroundings the label check shows.
    pub label: String,
    /// A label check that matches the definition alone, where the usual one can match other text.
    pub strict_label: Option<String>,
    /// The index of the output's line that the label matches.
    pub anchor: usize,
    pub signature: Signature,
    pub body: Body,
    /// The body to compare, and to check, where RUN lines that share a prefix differ on `body`.
    pub shared_body: Option<Body>,
    /// Upstream's patterns do not find it.
    pub is_passed_over: bool,
    /// Upstream's patterns end it at a directive that more of its code follows, and so does `body`.
    pub is_cut_short: bool,
}

impl Unit {
    pub fn loose_body(&self) -> &Body {
        self.shared_body.as_ref().unwrap_or(&self.body)
    }
}

/// What is checked above the body. Parts that the options leave out are empty.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    /// IR's `Function Attrs`, or MIR's `fixedStack`.
    pub attributes: Body,
    pub return_type: String,
    /// From the opening parenthesis to the brace.
    pub arguments: String,
}

/// In the order in which their checks are generated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalKind {
    NumberedVariable,
    NamedVariable,
    Attributes,
    Metadata,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    pub kind: GlobalKind,
    /// Of its line in the output, in bytes and in lines.
    pub offset: usize,
    pub origin: usize,
    pub line: String,
}

/// One output, in its own order.
#[derive(Debug, Default)]
pub struct Listing {
    pub units: Vec<Unit>,
    pub globals: Vec<Global>,
    /// The length of the lines that name the input, which differ with the way the tool is given the test.
    pub preamble_length: usize,
    /// From a value such as `!7` to what its variable's name starts with, such as the type that it describes.
    pub type_names: FxHashMap<String, String>,
}

impl FromIterator<Unit> for Listing {
    fn from_iter<I: IntoIterator<Item = Unit>>(units: I) -> Self {
        Self { units: units.into_iter().collect(), ..Self::default() }
    }
}
