//! What describes a native function that we stand in front of, and a call of it.

use crate::core::{Current, Signals};
use crate::engine::function::Function;
use crate::engine::{Args, Around, Native, PhpResult};

/// What a call needs of the streams among its arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Nothing that a parked task could be harmed by.
    None,
    /// As `None`, but it may take a TLS record off the socket from under a parked reader.
    Peek,
    Read,
    Write,
    /// Reads the first and writes the second.
    Copy,
    /// Only that the stream stays open; any number of tasks may do so at once.
    Shared,
    Exclusive,
    Close,
}

/// What else sets a call apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    None,
    /// Returns the bytes that it read, which go back into the stream if it is cancelled.
    ReturnsInput,
    /// Returns a whole record or nothing.
    ReturnsRecord,
    /// Keeps the line that it has read in its object, from where that goes back if it is cancelled.
    KeepsLine,
    /// Has libxml open a URL.
    ParsesXml,
    /// Its own native code cannot bear other tasks running, so it only obeys the deadline.
    KeepsGlobals,
    /// Opens a persistent socket.
    Persists,
    /// The same, if its fifth argument says so.
    MayPersist,
    /// Nobody else can reap its child, so a cancelled call ends it.
    OwnsChild,
    /// Starts a child that `pclose()` will have to wait for.
    OpensPipe,
    Forks,
    /// Could hand out the streams that parked calls have opened for themselves.
    ListsResources,
    /// Waits for another request, or calls a save handler that may. Blocking could be for ever, so
    /// its plain name always cooperates.
    InRequest,
    /// Its native code can bear other tasks running from inside any of its callbacks.
    BearsCallbacks,
    /// The same, for its `__doRequest()` alone.
    BearsRequest,
}

#[derive(Clone, Copy)]
pub struct HookSpec {
    /// `function` or `class::method`, in lower case.
    pub name: &'static str,
    /// Whether `phasync\hooked` has it too.
    pub has_twin: bool,
    /// Whether the shims may park directly under it.
    pub waits: bool,
    pub access: Access,
    pub signals: Signals,
    pub kind: Kind,
    /// Whether it may read a stream context after a wait.
    pub uses_context: bool,
    /// Whether it returns a new connection.
    pub connects: bool,
    /// The index of an argument that it appends to.
    pub appends_to: Option<usize>,
    /// Runs it, in place of the wrapper for functions on streams.
    pub wrapper: Option<&'static dyn Wrapper>,
    /// Stands directly around its handler, even in a request that has opened no scope yet.
    pub around: Option<Around>,
}

/// A function that cooperates under both names.
pub const fn hooked(name: &'static str, access: Access) -> HookSpec {
    HookSpec {
        name,
        has_twin: true,
        waits: true,
        access,
        signals: Signals::Ignored,
        kind: Kind::None,
        uses_context: false,
        connects: false,
        appends_to: None,
        wrapper: None,
        around: None,
    }
}

/// A function that cooperates under its plain name.
pub const fn plain(name: &'static str, access: Access) -> HookSpec {
    HookSpec { has_twin: false, ..hooked(name, access) }
}

/// A function that never parks.
pub const fn direct(name: &'static str, access: Access) -> HookSpec {
    HookSpec { waits: false, ..plain(name, access) }
}

impl HookSpec {
    /// Whether other tasks may run from inside this callback of the function.
    pub fn bears(&self, callback: Function) -> bool {
        self.kind == Kind::BearsCallbacks
            || self.kind == Kind::BearsRequest && callback.name().eq_ignore_ascii_case(b"__dorequest")
    }

    pub const fn around(self, around: Around) -> Self {
        Self { around: Some(around), ..self }
    }

    pub const fn twinned(self) -> Self {
        Self { has_twin: true, ..self }
    }

    pub const fn on_signal(self, signals: Signals) -> Self {
        Self { signals, ..self }
    }

    pub const fn with(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub const fn with_context(self) -> Self {
        Self { uses_context: true, ..self }
    }

    pub const fn connecting(self) -> Self {
        Self { connects: true, ..self.with_context() }
    }
}

/// For any other function that takes a resource.
pub const UNKNOWN: HookSpec = direct("", Access::Exclusive);

/// The class through which a request's output and input pass. Output is only handed to it where waiting
/// is safe, so the frames below any of its methods but `read` need no look.
pub const SAPI_ADAPTER: &str = "Phaenon\\Internal\\SapiAdapter";

/// Who is making a call, and on what terms.
pub struct Caller {
    pub spec: &'static HookSpec,
    pub current: Current,
    pub is_plain: bool,
    /// Whether the call is to let other tasks run while it waits.
    pub cooperates: bool,
}

/// Runs the functions of a higher layer, in a request that has a scheduler.
pub trait Wrapper: Sync {
    /// **Suspends.**
    fn run(&self, caller: &Caller, args: &mut Args, native: Native) -> PhpResult;
}

/// For a driver's function that nothing else sets apart.
pub const DRIVER_CALL: HookSpec = plain("", Access::None);
