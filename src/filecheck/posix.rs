//! FileCheck's regexes, which are POSIX extended ones over bytes.

use std::cell::RefCell;
use std::fmt::Write;

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind};

pub enum Regex {
    /// `.*` and `.+`, which most tests have on most lines.
    Anything {
        at_least: usize,
    },
    Automaton {
        dfa: Box<(DFA, RefCell<Cache>)>,
        crosses_lines: bool,
    },
}

impl Regex {
    /// What no automaton can do, such as a back-reference, is taken to match anything. FileCheck has the last word.
    pub fn new(source: &str, ignores_case: bool) -> Self {
        let build = || {
            let syntax = syntax::Config::new().unicode(false).utf8(false).multi_line(true);
            let mut builder = DFA::builder();
            builder.configure(DFA::config().match_kind(MatchKind::All).skip_cache_capacity_check(true));
            builder.syntax(syntax.case_insensitive(ignores_case)).thompson(thompson::Config::new().utf8(false));
            let dfa = builder.build(&translate(source)?).ok()?;
            let (cache, crosses_lines) = (dfa.create_cache(), source.contains(":space:") || source.contains(":cntrl:"));
            Some(Self::Automaton { dfa: Box::new((dfa, cache.into())), crosses_lines })
        };
        match source {
            ".*" => Self::Anything { at_least: 0 },
            ".+" => Self::Anything { at_least: 1 },
            _ => build().unwrap_or(Self::Anything { at_least: 0 }),
        }
    }

    pub fn crosses_lines(&self) -> bool {
        matches!(self, Self::Automaton { crosses_lines: true, .. })
    }

    /// Reports where each match that begins at `start` ends, shortest first.
    pub fn ends(&self, text: &[u8], start: usize, mut found: impl FnMut(usize)) {
        let (dfa, cache) = match self {
            Self::Anything { at_least } => {
                let end = memchr::memchr(b'\n', &text[start..]).map_or(text.len(), |length| start + length);
                return (start + at_least..=end).for_each(found);
            }
            Self::Automaton { dfa, .. } => (&dfa.0, &mut *dfa.1.borrow_mut()),
        };
        let input = Input::new(text).range(start..).anchored(Anchored::Yes);
        let Ok(mut state) = dfa.start_state_forward(cache, &input) else { return };
        // The automaton knows of a match one byte after its end.
        for at in start..=text.len() {
            let next = match text.get(at) {
                Some(&byte) => dfa.next_state(cache, state, byte),
                None => dfa.next_eoi_state(cache, state),
            };
            let Some(next) = next.ok().filter(|next| !next.is_dead()) else { return };
            state = next;
            if state.is_match() {
                found(at);
            }
        }
    }

    pub fn matches_whole(&self, text: &str) -> bool {
        let mut longest = None;
        self.ends(text.as_bytes(), 0, |end| longest = Some(end));
        longest == Some(text.len())
    }
}

/// Into the syntax of the `regex` crates.
fn translate(source: &str) -> Option<String> {
    let (mut result, mut rest) = (String::new(), source.as_bytes());
    while let [byte, after @ ..] = rest {
        rest = after;
        match (byte, after) {
            (b'\\', [b'1'..=b'9', ..]) => return None,
            (b'\\', [escaped, after @ ..]) => (_, rest) = (push_byte(&mut result, *escaped), after),
            (b'[', _) => rest = translate_class(after, &mut result)?,
            (b'{', [b'0'..=b'9', ..]) => {
                let (bounds, after) = after.split_at(memchr::memchr(b'}', after)? + 1);
                (_, rest) = (write!(result, "{{{}", str::from_utf8(bounds).ok()?), after);
            }
            (b'.' | b'*' | b'+' | b'?' | b'|' | b'(' | b')' | b'^' | b'$', _) => result.push(*byte as char),
            _ => push_byte(&mut result, *byte),
        }
    }
    Some(result)
}

/// Returns what follows the class. In a class a backslash is itself, and so is a leading `]`.
fn translate_class<'a>(class: &'a [u8], result: &mut String) -> Option<&'a [u8]> {
    let mut rest = class.strip_prefix(b"^").unwrap_or(class);
    result.push_str(if rest.len() < class.len() { r"[^\n" } else { "[" });
    let length = rest.len();
    loop {
        rest = match rest {
            [b']', after @ ..] if rest.len() < length => {
                result.push(']');
                return Some(after);
            }
            [b'[', b':', ..] => {
                let (name, after) = rest.split_at(memchr::memchr(b']', rest)? + 1);
                result.push_str(str::from_utf8(name).ok()?);
                after
            }
            [low, b'-', high, after @ ..] if *high != b']' => {
                write!(result, r"\x{low:02x}-\x{high:02x}").ok()?;
                after
            }
            [byte, after @ ..] => {
                push_byte(result, *byte);
                after
            }
            [] => return None,
        };
    }
}

fn push_byte(result: &mut String, byte: u8) {
    write!(result, r"\x{byte:02x}").expect("writing to a string cannot fail");
}

#[cfg(test)]
mod tests {
    use super::Regex;

    #[test]
    fn every_end_is_found_with_posix_rules() {
        let ends = |source, text: &str| {
            let mut ends = Vec::new();
            Regex::new(source, false).ends(text.as_bytes(), 0, |end| ends.push(end));
            ends
        };
        assert_eq!(ends("a|ab|abc$", "abc\nd"), [1, 2, 3]);
        assert_eq!(ends(r"[]\d-]+", r"]\d-1"), [1, 2, 3, 4]);
        assert_eq!(ends("[^x]*", "a\nb"), [0, 1]);
        assert_eq!(ends(r"{\d[[:digit:]]{2}", "{d123"), [4]);
    }
}
