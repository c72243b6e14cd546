//! What FileCheck's variables hold, and the arithmetic of `[[#…]]`.

use std::rc::Rc;

use rustc_hash::FxBuildHasher;

use crate::text::{is_word, split_run};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Text(Rc<[u8]>),
    Number(i128, NumberFormat),
}

/// Copies share their contents, so that a search can keep one for each path.
#[derive(Clone)]
pub struct Variables(rpds::HashTrieMap<Rc<str>, Value, archery::RcK, FxBuildHasher>);

/// `%#.8x`. The default is unsigned decimal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NumberFormat {
    conversion: Option<u8>,
    precision: usize,
    has_prefix: bool,
}

impl NumberFormat {
    pub fn parse(spelling: &str) -> Self {
        let digits: String = spelling.chars().filter(char::is_ascii_digit).take(3).collect();
        let conversion = spelling.trim_end().bytes().last().filter(|&it| it != b'u');
        Self { conversion, precision: digits.parse().unwrap_or(0), has_prefix: spelling.contains('#') }
    }

    pub fn regex(self) -> String {
        let (sign, digits) = match self.conversion {
            Some(b'x') => ("", "9a-f"),
            Some(b'X') => ("", "9A-F"),
            Some(_) => ("-?", "9"),
            None => ("", "9"),
        };
        let start = if self.has_prefix { "0x" } else { sign };
        match self.precision {
            0 => format!("{start}[0-{digits}]+"),
            precision => format!("{start}([1-{digits}][0-{digits}]*)?[0-{digits}]{{{precision}}}"),
        }
    }

    pub fn read(self, text: &[u8]) -> Option<i128> {
        let radix = if matches!(self.conversion, Some(b'x' | b'X')) { 16 } else { 10 };
        i128::from_str_radix(str::from_utf8(text).ok()?.trim_start_matches("0x"), radix).ok()
    }

    pub fn print(self, number: i128) -> String {
        let (size, width) = (number.unsigned_abs(), self.precision);
        let start = if number < 0 {
            "-"
        } else if self.has_prefix {
            "0x"
        } else {
            ""
        };
        match self.conversion {
            Some(b'x') => format!("{start}{size:0width$x}"),
            Some(b'X') => format!("{start}{size:0width$X}"),
            _ => format!("{start}{size:0width$}"),
        }
    }
}

impl Default for Variables {
    fn default() -> Self {
        // Each change copies a node on each level, so they are small.
        Self(rpds::HashTrieMap::new_with_hasher_and_degree_and_ptr_kind(FxBuildHasher, 8))
    }
}

impl Variables {
    /// From what follows each `-D`.
    pub fn defined_by(definitions: &[String]) -> Self {
        let mut variables = Self::default();
        for (name, value) in definitions.iter().filter_map(|it| it.split_once('=')) {
            let Some(name) = name.strip_prefix('#') else {
                variables.set(name.into(), Value::Text(value.as_bytes().into()));
                continue;
            };
            let (format, name) = name.split_once(',').map_or((None, name), |(format, name)| (Some(format), name));
            if let Some((number, implied)) = variables.evaluate(value, 0) {
                variables.set(name.trim().into(), Value::Number(number, format.map_or(implied, NumberFormat::parse)));
            }
        }
        variables
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    pub fn set(&mut self, name: Rc<str>, value: Value) {
        self.0.insert_mut(name, value);
    }

    /// What `--enable-var-scope` does at a label.
    pub fn forget_locals(&mut self) {
        let all = std::mem::take(self);
        let globals = all.0.iter().filter(|(name, _)| name.starts_with('$'));
        globals.for_each(|(name, value)| self.set(name.clone(), value.clone()));
    }

    /// The value of an expression on a line of the test, and the format that its variables imply.
    pub fn evaluate(&self, expression: &str, line: usize) -> Option<(i128, NumberFormat)> {
        let rest = expression.trim_start().trim_start_matches("==");
        let mut reader = Reader { rest, variables: self, line, format: NumberFormat::default() };
        let number = reader.sum(0).filter(|_| reader.rest.trim().is_empty())?;
        Some((number, reader.format))
    }
}

struct Reader<'a> {
    rest: &'a str,
    variables: &'a Variables,
    line: usize,
    format: NumberFormat,
}

impl Reader<'_> {
    const DEEPEST: usize = 100;

    fn take(&mut self, mark: char) -> bool {
        self.rest.trim_start().strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn sum(&mut self, depth: usize) -> Option<i128> {
        let mut sum = self.operand(depth)?;
        loop {
            sum = match () {
                _ if self.take('+') => sum.checked_add(self.operand(depth)?)?,
                _ if self.take('-') => sum.checked_sub(self.operand(depth)?)?,
                _ => return Some(sum),
            };
        }
    }

    fn operand(&mut self, depth: usize) -> Option<i128> {
        if depth > Self::DEEPEST {
            return None;
        } else if self.take('(') {
            return self.sum(depth + 1).filter(|_| self.take(')'));
        } else if self.take('-') {
            return self.operand(depth + 1)?.checked_neg();
        }
        let word;
        (word, self.rest) = split_run(self.rest.trim_start(), |byte| is_word(byte) || matches!(byte, b'$' | b'@'));
        if self.take('(') {
            let left = self.sum(depth + 1).filter(|_| self.take(','))?;
            let right = self.sum(depth + 1).filter(|_| self.take(')'))?;
            return match word {
                "add" => left.checked_add(right),
                "sub" => left.checked_sub(right),
                "mul" => left.checked_mul(right),
                "div" => left.checked_div(right),
                "min" => Some(left.min(right)),
                "max" => Some(left.max(right)),
                _ => None,
            };
        }
        match (word, self.variables.get(word)) {
            ("@LINE", _) => Some(self.line as i128),
            (_, Some(&Value::Number(number, format))) => {
                self.format = format;
                Some(number)
            }
            _ => word.strip_prefix("0x").map_or_else(|| word.parse(), |hex| i128::from_str_radix(hex, 16)).ok(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions_take_the_format_of_their_variables() {
        let variables = Variables::defined_by(&["#%.4X,A=0xff".into(), "#B=A+1".into()]);
        let print = |expression| variables.evaluate(expression, 7).map(|(number, format)| format.print(number));
        assert_eq!(print(" mul(B, 2) - (1 + 1)").as_deref(), Some("01FE"));
        assert_eq!(print("@LINE-2").as_deref(), Some("5"));
        assert_eq!([print("C"), print("div(1,0)"), print("1 1")], [None, None, None]);
    }
}
