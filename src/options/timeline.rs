//! Options that change from line to line.

use super::table::Setting;
use super::values::Options;
use crate::error::Result;

/// The options of a whole test: those of its header, and the changes that `UTC_ARGS` lines make further down.
#[derive(Clone, Debug)]
pub struct Timeline {
    pub initial: Options,
    /// By the index of the line that makes the change.
    changes: Vec<(usize, Options)>,
}

impl Timeline {
    /// `base` is what the command line and the header give. Upstream reads every `UTC_ARGS` line before it places
    /// checks, so from the first one on, switches that any of them turns on are on.
    pub fn new(base: Options, header: &[Setting], commands: &[(usize, Vec<Setting>)]) -> Result<Self> {
        let mut current = base.with(commands.iter().flat_map(|(_, settings)| settings))?.with(header)?;
        current.disable = base.disable;
        let mut changes = Vec::new();
        for (line, settings) in commands {
            current = current.with(settings)?;
            changes.push((*line, current.clone()));
        }
        Ok(Self { initial: base, changes })
    }

    pub fn at(&self, line: usize) -> &Options {
        let applied = self.changes.partition_point(|(from, _)| *from <= line);
        self.changes[..applied].last().map_or(&self.initial, |(_, options)| options)
    }

    pub fn is_always_enabled(&self) -> bool {
        !self.initial.disable && self.changes.iter().all(|(_, options)| !options.disable)
    }

    pub fn last(&self) -> &Options {
        self.at(usize::MAX)
    }
}
