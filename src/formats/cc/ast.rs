//! Which function starts on which line, from clang's JSON AST.
//!
//! The dump can be hundreds of megabytes, and nests too deeply for a recursive parser. Clang indents it, one key to
//! a line, so it is read line by line with a stack of the open nodes.

use crate::syntax::SourceFunction;

const FUNCTIONS: [&[u8]; 5] =
    [b"FunctionDecl", b"CXXMethodDecl", b"CXXConstructorDecl", b"CXXDestructorDecl", b"CXXConversionDecl"];
const OBJECTIVE_C_METHOD: &[u8] = b"ObjCMethodDecl";
const SPECIALIZATION: &[u8] = b"ClassTemplateSpecializationDecl";
/// Upstream looks for functions in these alone.
const SCOPES: [&[u8]; 5] =
    [b"TranslationUnitDecl", b"NamespaceDecl", b"LinkageSpecDecl", b"CXXRecordDecl", SPECIALIZATION];

#[derive(Clone, Copy, Default)]
struct Location {
    /// In the test itself, after macro expansion.
    line: Option<usize>,
    /// Clang omits a number that it has just printed, and nests that of a macro. Upstream reads neither.
    is_explicit: bool,
}

#[derive(Default)]
struct Node {
    /// Of its keys.
    indentation: usize,
    is_function: bool,
    is_scope: bool,
    is_specialization: bool,
    /// Every node above it is a scope.
    is_reachable: bool,
    in_children: bool,
    in_location: bool,
    location: Location,
    name: String,
    mangled_name: Option<String>,
    is_implicit: bool,
    is_static: bool,
    is_extern: bool,
    /// It has a child that is not a parameter, which upstream takes for a body.
    has_content: bool,
    has_body: bool,
}

pub struct AstReader<'a> {
    test_name: &'a str,
    source_lines: &'a [&'a str],
    /// The target puts `_` before symbols, which the dump shows and the IR does not.
    has_global_prefix: bool,
    partial_line: Vec<u8>,
    open: Vec<Node>,
    last_line: usize,
    is_in_test: bool,
    after_included_from: bool,
    functions: Vec<SourceFunction>,
}

impl<'a> AstReader<'a> {
    /// `ir` is what the same command prints without the dump.
    pub fn new(test_name: &'a str, source_lines: &'a [&'a str], ir: &str) -> Self {
        Self {
            test_name,
            source_lines,
            has_global_prefix: has_global_prefix(ir),
            partial_line: Vec::new(),
            open: Vec::new(),
            last_line: 0,
            is_in_test: false,
            after_included_from: false,
            functions: Vec::new(),
        }
    }

    pub fn feed(&mut self, chunk: &[u8]) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            if self.partial_line.is_empty() {
                self.read_line(&chunk[start..end]);
            } else {
                let mut line = std::mem::take(&mut self.partial_line);
                line.extend_from_slice(&chunk[start..end]);
                self.read_line(&line);
            }
            start = end + 1;
        }
        self.partial_line.extend_from_slice(&chunk[start..]);
    }

    /// Whether a whole translation unit has been read.
    pub fn is_complete(&self) -> bool {
        self.open.len() <= 1 && self.last_line > 0
    }

    pub fn finish(self) -> Vec<SourceFunction> {
        self.functions
    }

    fn read_line(&mut self, line: &[u8]) {
        let text = line.trim_ascii_start();
        let indentation = line.len() - text.len();
        let after_included_from =
            std::mem::replace(&mut self.after_included_from, text.starts_with(b"\"includedFrom\""));
        let own = self.open.last().map_or(0, |node| node.indentation);
        if text == b"{" && self.open.last().is_none_or(|node| node.in_children && indentation == own + 2) {
            let is_reachable = self.open.last().is_none_or(|parent| parent.is_reachable && parent.is_scope);
            self.open.push(Node { indentation: indentation + 2, is_reachable, ..Node::default() });
        } else if text.starts_with(b"}") && indentation + 2 == own {
            self.close();
        } else if let Some(number) = text.strip_prefix(b"\"line\": ") {
            self.last_line = value(number).unwrap_or(0);
            if let Some(node) = self.open.last_mut().filter(|node| node.in_location && indentation == own + 2) {
                node.location.is_explicit = true;
            }
        } else if let Some(file) = text.strip_prefix(b"\"file\": ").filter(|_| !after_included_from) {
            let file: String = value(file).unwrap_or_default();
            self.is_in_test = file == "<stdin>" || file.rsplit('/').next() == Some(self.test_name);
        } else if indentation == own {
            self.read_key(text);
        }
    }

    fn read_key(&mut self, text: &[u8]) {
        let Some((node, above)) = self.open.split_last_mut() else { return };
        if let Some(kind) = text.strip_prefix(b"\"kind\": \"") {
            let kind = &kind[..memchr::memchr(b'"', kind).unwrap_or(0)];
            (node.is_function, node.is_scope) = (FUNCTIONS.contains(&kind), SCOPES.contains(&kind));
            node.is_specialization = kind == SPECIALIZATION;
            node.is_function |= kind == OBJECTIVE_C_METHOD;
            if let Some(parent) = above.last_mut() {
                parent.has_content |= kind != b"ParmVarDecl";
                parent.has_body |= kind.ends_with(b"Stmt");
            }
        } else if text.starts_with(b"\"inner\": [") {
            node.in_children = true;
        } else if !node.is_function && !node.is_specialization {
            // The other keys matter only for these.
        } else if text == b"\"loc\": {" {
            node.in_location = true;
        } else if text.starts_with(b"}") && std::mem::take(&mut node.in_location) {
            node.location.line = self.last_line.checked_sub(1).filter(|_| self.is_in_test);
        } else if let Some(name) = text.strip_prefix(b"\"name\": ") {
            node.name = value(name).unwrap_or_default();
        } else if let Some(name) = text.strip_prefix(b"\"mangledName\": ") {
            node.mangled_name = value(name);
        } else {
            node.is_implicit |= text.starts_with(b"\"isImplicit\": true");
            node.is_static |= text.starts_with(b"\"storageClass\": \"static\"");
            node.is_extern |= text.starts_with(b"\"storageClass\": \"extern\"");
        }
    }

    fn close(&mut self) {
        let Some(node) = self.open.pop().filter(|node| node.is_function && node.has_content) else { return };
        // The methods of an explicit instantiation are checked at the line that instantiates them.
        let site = self.open.last().filter(|parent| parent.is_specialization && parent.is_reachable).unwrap_or(&node);
        let Some(line) = site.location.line.or(node.location.line) else { return };
        let is_named_there = self.source_lines.get(line).is_some_and(|text| text.contains(&site.name));
        let is_seen =
            node.is_reachable && site.location.is_explicit && is_named_there && !(node.is_implicit && node.is_extern);
        let mangled = node.mangled_name.as_ref().unwrap_or(&node.name);
        let symbol =
            mangled.strip_prefix('_').filter(|_| self.has_global_prefix).unwrap_or(mangled).trim_start_matches('\u{1}');
        let mut add = |symbol: &str, is_passed_over| {
            self.functions.push(SourceFunction {
                line,
                spelling: node.name.clone(),
                symbol: symbol.to_owned(),
                is_passed_over,
            });
        };
        // Upstream leaves the prefix on a static function, and so never finds it in the IR.
        let keeps_prefix = node.is_static && symbol != mangled;
        if is_seen {
            add(if keeps_prefix { mangled } else { symbol }, false);
        }
        if (!is_seen || keeps_prefix) && node.has_body && !node.is_implicit {
            add(symbol, true);
        }
    }
}

fn value<T: serde::de::DeserializeOwned>(text: &[u8]) -> Option<T> {
    serde_json::from_slice(text.strip_suffix(b",").unwrap_or(text)).ok()
}

pub fn has_global_prefix(ir: &str) -> bool {
    let layout = ir.split_once("target datalayout").and_then(|(_, rest)| rest.lines().next());
    layout.is_some_and(|layout| layout.contains("m:o") || layout.contains("m:x"))
}
