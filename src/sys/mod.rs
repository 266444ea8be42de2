//! The operating system: descriptors, timers, processes and jobs on other threads. It knows nothing of
//! PHP, and is what a port to kqueue would replace.

pub mod alarm;
pub mod caught;
mod clock;
pub mod descriptor;
pub mod directory;
mod epoll;
pub mod family;
mod fork;
mod jobs;
pub mod linking;
mod local;
pub mod mounts;
pub mod process;
mod reactor;
pub mod semaphore;
pub mod signals;
mod timers;

pub use clock::{Instant, timespec};
pub use fork::fork_count;
pub use jobs::Job;
pub use local::{Local, favour_this_thread};
pub use reactor::{Event, Reactor};
pub use timers::TimerKey;
