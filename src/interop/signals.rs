//! The native half of `SignalCancellation.php`.

use crate::core::cannot_wait;
use crate::core::{self, Listener};
use crate::engine::method::{Method, Type};
use crate::engine::{Args, PhpResult, Value};
use crate::sys::Event;
use crate::sys::caught::{self, Catcher};
use crate::{method, request_local};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

const ID: (&std::ffi::CStr, Type) = (c"id", Type::INT);

#[rustfmt::skip]
pub const METHODS: &[Method] = &[
    method!(c"canCatch", can_catch, [(c"signal", Type::INT)], [], Type::BOOL),
    method!(c"catchSignals", catch, [(c"signals", Type::ARRAY)], [], Type::INT),
    method!(c"hasCaught", has_caught, [ID], [], Type::BOOL),
    method!(c"onSignal", on_signal, [ID], [(c"callback", Type::CLOSURE.or_null())], Type::VOID),
    method!(c"releaseSignals", release, [ID], [], Type::VOID),
];

#[derive(Default)]
struct Catch {
    catchers: RefCell<Vec<Catcher>>,
    has_caught: Cell<bool>,
    /// Unless it is null, the loop watches for the signals.
    callback: Cell<Value>,
}

request_local! {
    static CATCHES: RefCell<FxHashMap<i64, Rc<Catch>>>;
}

impl Catch {
    fn look(&self) -> bool {
        if self.catchers.borrow_mut().iter_mut().any(Catcher::take) {
            self.has_caught.set(true);
            self.catchers.take();
        }
        self.has_caught.get()
    }

    fn stop_watching(self: &Rc<Self>) -> Value {
        let callback = self.callback.take();
        if !callback.is_null() {
            core::get().stop_awaiting_signals(self.clone());
        }
        callback
    }
}

impl Listener for Catch {
    fn hear(self: Rc<Self>, _: Event) {
        if let Some(callback) = self.look().then(|| self.stop_watching()).filter(|callback| !callback.is_null()) {
            core::get().queue_callback(callback);
        }
    }
}

fn find(args: &Args) -> PhpResult<Option<Rc<Catch>>> {
    args.int(0, "int").map(|id| CATCHES.with_borrow(|catches| catches.get(&id).cloned()))
}

fn can_catch(args: &Args) -> PhpResult<Value> {
    Ok(caught::by_number(args.int(0, "int")?).is_some().into())
}

fn catch(args: &Args) -> PhpResult<Value> {
    let signals = args.any(0).entries().filter_map(|(_, signal)| caught::by_number(signal.as_int()?));
    let catchers = signals.map(Catcher::new).collect::<Result<Vec<_>, _>>().map_err(cannot_wait)?.into();
    let id = core::get().next_serial() as i64;
    CATCHES.with_borrow_mut(|catches| catches.insert(id, Rc::new(Catch { catchers, ..Catch::default() })));
    Ok(id.into())
}

fn has_caught(args: &Args) -> PhpResult<Value> {
    Ok(find(args)?.is_some_and(|catch| catch.look()).into())
}

/// Has the callback queued once a signal has come. Without one, it stops that.
fn on_signal(args: &Args) -> PhpResult<Value> {
    let Some(catch) = find(args)? else { return Ok(Value::null()) };
    catch.stop_watching();
    if args.optional(1).is_some() {
        let callback = args.closure(1)?.clone();
        core::get().await_signals(catch.clone()).map_err(cannot_wait)?;
        catch.callback.set(callback);
        catch.hear(Event::Due);
    }
    Ok(Value::null())
}

fn release(args: &Args) -> PhpResult<Value> {
    let id = args.int(0, "int")?;
    if let Some(catch) = CATCHES.with_borrow_mut(|catches| catches.remove(&id)) {
        catch.stop_watching();
    }
    Ok(Value::null())
}
