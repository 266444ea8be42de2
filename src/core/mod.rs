//! Tasks, cancel scopes, waiting and waking. `docs/architecture.md` defines the terms.
//!
//! Nothing here holds a `RefCell` borrow while it calls PHP, drops a PHP value or switches fibers.

mod blocking;
mod cancel_scope;
mod cancel_tree;
mod cancellation;
mod channel;
mod classes;
mod condition;
mod current;
mod event_loops;
mod exclusion;
mod grace;
mod inheritance;
mod interruptions;
mod layers;
mod lifecycle;
mod locals;
mod lock;
mod lock_state;
mod park;
pub mod per_task;
mod queue;
mod report;
mod run;
mod run_queue;
mod scheduler;
mod semaphore;
mod signals;
mod task;
mod teardown;
mod wait;
mod wake;
mod worker;

pub use cancel_scope::{CancelScope, Limits, Reason, Supervisor, Timeout};
pub use channel::{Channel, Failure as ChannelFailure};
pub use condition::Condition;
pub use current::Current;
pub use event_loops::is_callback_fiber;
pub use exclusion::Blocker;
pub use layers::{
    Cancellations, Component, EventLoop, Layers, PhpClass, ScopeBody, connect, open_scope, tell_components,
};
pub use lifecycle::Core;
pub use locals::{Child, Locals, TaskState};
pub use lock::Lock;
pub use queue::{Queue, Ticket};
pub use report::TaskReport;
pub use run_queue::NewTask;
pub use scheduler::{Listener, Scheduler, UntilNextWait, any_exists, existing, get};
pub use semaphore::Semaphore;
pub use task::Task;
pub use wait::{Abort, Terms, Wait, cannot_wait};
pub use wake::{Signals, Woken};
