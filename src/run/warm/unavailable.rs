//! Where there is no glibc to preload into, every start is cold.

use std::sync::Arc;
use std::time::Duration;

use crate::run::unix::{Group, Launch, Stream};

pub struct WarmStarts;

pub enum Server {}

impl WarmStarts {
    pub fn enable(_tests: usize) -> Self {
        Self
    }

    pub fn server_for(_: &Launch, _timeout: Duration) -> Option<Arc<Server>> {
        None
    }
}

impl Server {
    pub fn fork(&self, _: &Launch, _: &[Stream; 3]) -> Option<Group> {
        match *self {}
    }

    pub fn retire(&self) {}
}
