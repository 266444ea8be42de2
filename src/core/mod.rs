//! Tasks, cancel scopes, waiting and waking. `docs/architecture.md` defines the terms.
//!
//! Nothing here holds a `RefCell` borrow while it calls PHP, drops a PHP value or switches fibers.

mod batching;
mod cancel_scope;
mod cancel_tree;
mod channel;
pub mod classes;
mod current;
mod event_loops;
mod exclusion;
mod grace;
mod interruptions;
mod lifecycle;
mod locals;
mod lock;
mod lock_state;
mod park;
mod queue;
mod report;
mod run;
mod run_queue;
mod scheduler;
mod semaphore;
mod signals;
mod task;
mod teardown;
mod worker;

pub use batching::release_messages;
pub use cancel_scope::{CancelScope, Cancellations, Limits, Reason, Timeout};
pub use channel::{Channel, Failure as ChannelFailure};
pub use current::Current;
pub use event_loops::{EventLoop, is_callback_fiber};
pub use exclusion::Blocker;
pub use lifecycle::{Component, Layers, ScopeBody, connect, open_scope};
pub use locals::{Child, Locals, TaskState};
pub use lock::{Lock, Terms};
pub use park::{Abort, Signals, UntilNextWait, Wait, Woken};
pub use queue::{Queue, Ticket};
pub use report::TaskReport;
pub use scheduler::{Core, Listener, Scheduler, any_exists, existing, get};
pub use semaphore::Semaphore;
pub use signals::dump_if_asked;
pub use task::Task;
pub use worker::{NewTask, Supervisor};
