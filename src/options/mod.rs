//! The options that shape a test's checks. They come from the command line and from `UTC_ARGS`.

mod header;
mod table;
mod timeline;
mod user_regex;
mod values;
mod words;

pub use table::{Setting, arguments, common_options, option_named, parse_settings, settings_of};
pub use timeline::Timeline;
pub use user_regex::UserRegex;
pub use values::{Data, FilterAction, Globals, Options};
