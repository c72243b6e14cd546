//! What `utc` and a server say to each other, over the socket that is the server's stdin.
//!
//! The server opens with its process id. Each request is then one packet, whose first byte is its kind.

/// Then the folder and the arguments, the program's name first, each ending in a zero byte. Stdin, stdout and stderr come
/// with it as descriptors. The answer is the fork's process id: negated if it could not enter the folder, and zero if
/// there is no fork.
pub const RUN: u8 = b'r';
/// Then the start and the end of a stretch of code to move to huge pages, each a `usize`. There is no answer.
pub const PACK: u8 = b'p';

pub const MAX_REQUEST: usize = 64 << 10;
pub const HUGE_PAGE: usize = 2 << 20;

/// Set for the server's loader alone: the tool never sees them. With the second, symbols are bound once for all forks.
pub const LOADER_VARIABLES: [&str; 2] = ["LD_PRELOAD", "LD_BIND_NOW"];
