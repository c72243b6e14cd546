//! Warm starts: a tool is loaded once, and each run is a fork of it. `docs/warm-starts.md` gives the rules.

#[cfg(warm_starts)]
mod fitness;
#[cfg(warm_starts)]
mod pool;
#[cfg(warm_starts)]
mod protocol;
#[cfg(warm_starts)]
mod server;
#[cfg(not(warm_starts))]
mod unavailable;
// `build.rs` compiles it. It is named here for rustfmt.
#[cfg(false)]
mod preload;

#[cfg(not(warm_starts))]
pub use unavailable::{Server, WarmStarts};
#[cfg(warm_starts)]
pub use {pool::WarmStarts, server::Server};
