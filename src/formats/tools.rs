//! What a format may ask of the tools, beyond the outputs of the RUN lines.

use std::any::Any;
use std::hash::{BuildHasher, Hash};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::error::{Result, ToolFailure};
use crate::lit::Command;

pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

/// Commands are run on behalf of a run, which is an index into the plan's.
pub trait Tools: Sync {
    /// The text that the RUN lines were run on. It has the code of the text being written, perhaps on other lines.
    fn text(&self) -> &[u8];

    /// What the run printed where FileCheck does not see it.
    fn stderr(&self, run: usize) -> &[u8];

    /// A word of a RUN line with its substitutions made.
    fn path(&self, word: &str) -> PathBuf;

    /// Runs commands that read nothing but `input`.
    fn print(&self, run: usize, commands: &[Command], input: &str) -> Result<Printed>;

    /// Runs commands in the run's place, after the lines that prepare for it. `sink` gets stdout in pieces, and
    /// `None` if the commands start over.
    fn stream(
        &self,
        run: usize,
        commands: &[Command],
        sink: &mut dyn FnMut(Option<&[u8]>),
    ) -> Result<Option<ToolFailure>>;

    /// What the run prints when the whole script runs once more, if it then succeeds.
    fn output_again(&self, run: usize) -> Result<Option<String>>;

    fn memo(&self) -> &Memo;
}

/// What formats have learnt about one test, which is drafted more than once.
#[derive(Default)]
pub struct Memo(Mutex<FxHashMap<u64, Arc<dyn Any + Send + Sync>>>);

impl Memo {
    pub fn get<T: Any + Send + Sync>(&self, key: impl Hash, find_out: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let key = FxBuildHasher.hash_one((std::any::TypeId::of::<T>(), key));
        if let Some(known) = self.0.lock().unwrap().get(&key).and_then(|known| known.clone().downcast().ok()) {
            return Ok(known);
        }
        let found = Arc::new(find_out()?);
        self.0.lock().unwrap().insert(key, found.clone());
        Ok(found)
    }
}
