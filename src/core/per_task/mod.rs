//! Properties and globals of which each task has its own value.
//!
//! A task's values are a persistent map, which its children start with. Statics and globals are exchanged whenever
//! another task runs. An object's property is left unset and filled in when it is used, so a switch costs only as much
//! as the task has used since the last. While no task exists, everything is as without the extension.

mod declared;
mod eager;
mod makers;
mod objects;
mod own;
mod place;
mod running;
mod sharing;
mod statics;
mod tasks;
mod values;
mod watching;

pub use declared::{Names, Start, configure};
pub use makers::remember_makers;
pub use objects::{may_overlap, share, unshare};
pub use own::{before_switch, begin_task, end_task, run_for_maker};
pub use tasks::{PerTask, add_storage, apart, inherit, rest_if_idle, separate};
pub use watching::{adopt_all, keep_filled, release};
