//! One kind of text that tools print, such as IR or assembly: how it is read, and how its checks are written.

use std::borrow::Cow;

use super::block::Block;
use super::reading::{Reading, escaped};
use super::scrub::{as_patterns, replace_values};
use super::unit::{Listing, Unit};
use super::upstream::Habits;
use super::variables::Variables;
use crate::error::Result;

/// Each is a `static`, and equal only to itself.
pub struct Notation {
    pub read: fn(&str, Reading) -> Result<Listing>,
    /// Whether an output in which `read` finds nothing is of this notation all the same, as an empty module is.
    pub is_in: fn(&str) -> bool,
    pub write: fn(&mut Block, &mut Variables),
    /// Whether two units, the first with these arguments, differ in nothing that their checks would show.
    pub are_alike: fn(&Unit, &str, &Unit) -> bool,
    /// `write` ends each block with a lone comment marker, so that none is needed between two.
    pub closes_blocks: bool,
    /// A block may use the variables of the blocks above it.
    pub shares_variables: bool,
    /// Whether a variable's name is one that global values get.
    pub is_reserved: fn(&str) -> bool,
    pub upstream: Habits,
    /// No script of upstream's knows it, so its output is always made safe for FileCheck before it is read.
    pub is_own: bool,
}

impl Notation {
    /// Has no units, and checks any that it is given line by line.
    pub const PLAIN: Self = Self {
        read: |_, _| Ok(Listing::default()),
        is_in: |_| false,
        write: |block, _| block.line_by_line(),
        are_alike: |first, _, second| first.loose_body() == second.loose_body(),
        closes_blocks: false,
        shares_variables: true,
        is_reserved: |_| false,
        upstream: Habits::USUAL,
        is_own: false,
    };

    pub const OWN: Self = Self { is_own: true, ..Self::PLAIN };

    pub fn listing(&self, output: &str, reading: Reading) -> Result<Listing> {
        if self.is_own {
            return (self.read)(&as_patterns(output, reading.options)?, Reading { is_verbatim: true, ..reading });
        }
        let escapes = reading.is_verbatim || (reading.release.escapes_filecheck_syntax() && self.upstream.escapes);
        let mut listing = (self.read)(&if escapes { escaped(output) } else { Cow::Borrowed(output) }, reading)?;
        if reading.is_verbatim || self.upstream.replaces_values {
            listing.units.iter_mut().try_for_each(|unit| replace_values(unit, reading.options))?;
        }
        Ok(listing)
    }
}

impl PartialEq for Notation {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
