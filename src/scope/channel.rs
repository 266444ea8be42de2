//! `Phaenon\Concurrent\Channel`: its methods, and the checks on their arguments.

use crate::atomic;
use crate::call::after_call;
use crate::core::{self, Channel, ChannelFailure, Current};
use crate::engine::method::{Method, Type};
use crate::engine::{Args, Array, Class, PhpResult, Thrown, Value, instances};
use crate::method;

const NAME: &str = "Phaenon\\Concurrent\\Channel";
const ITEM: (&std::ffi::CStr, Type) = (c"item", Type::MIXED);

#[rustfmt::skip]
const METHODS: &[Method] = &[
    method!(c"__construct", construct, [], [(c"capacity", Type::INT)], Type::NONE),
    method!(c"send", send, [ITEM], [], Type::VOID),
    method!(c"trySend", try_send, [ITEM], [], Type::BOOL),
    method!(c"receive", receive, [], [], Type::MIXED),
    method!(c"close", close, [], [], Type::VOID),
    method!(c"count", count, [], [], Type::INT),
    method!(c"getIterator", iterate, [], [], Type::class(c"Iterator")),
    method!(c"select", select, [(c"channels", Type::ARRAY)], [], Type::ARRAY).made_static(),
];

pub fn register() {
    instances::register::<Channel>(NAME, METHODS, &[Class::iterator_aggregate(), Class::countable()]);
}

fn this(args: &Args) -> &Channel {
    args.this().and_then(Value::instance).expect("the class is final")
}

fn into_thrown(failure: ChannelFailure, current: &Current) -> Thrown {
    match failure {
        ChannelFailure::Aborted(abort) => abort.into_thrown(current),
        ChannelFailure::Closed => Class::load("Phaenon\\Concurrent\\ChannelClosedException")
            .map_or_else(|thrown| thrown, |class| Thrown::new(class, "The channel is closed")),
    }
}

/// Runs an operation that may wait. Whatever can throw comes first, since an item that has been passed
/// must be reported. **Suspends.**
#[inline(always)]
fn exchange<T>(operation: impl FnOnce(&Current) -> Result<T, ChannelFailure>) -> PhpResult<T> {
    let current = Current::anywhere();
    // A loop that never has to wait must not starve the others.
    if current.is_hogging() && atomic::may_park(&current) {
        current.give_way()?;
    }
    let outcome =
        current.throw_if_cancelled().and_then(|()| operation(&current).map_err(|it| into_thrown(it, &current)));
    outcome.or_else(|thrown| after_call(Err(thrown)))
}

fn construct(args: &Args) -> PhpResult<Value> {
    let capacity = usize::try_from(args.get(0).map_or(Ok(0), |_| args.int(0, "int"))?)
        .map_err(|_| args.complain(Class::value_error(), 0, "must be greater than or equal to 0"))?;
    this(args).set_capacity(capacity);
    Ok(Value::null())
}

fn send(args: &Args) -> PhpResult<Value> {
    exchange(|current| this(args).send(current, args.any(0))).map(|()| Value::null())
}

fn try_send(args: &Args) -> PhpResult<Value> {
    this(args)
        .try_send(core::get(), args.any(0))
        .map(Value::from)
        .map_err(|failure| into_thrown(failure, &Current::anywhere()))
}

fn receive(args: &Args) -> PhpResult<Value> {
    exchange(|current| Channel::receive(current, &[this(args)], &mut [None], || atomic::may_park(current)))
        .map(|(_, item)| item)
}

fn select(args: &Args) -> PhpResult<Value> {
    if !args.any(0).is_array() {
        return Err(args.wrong_type(0, "array"));
    }
    let entries: Vec<_> = args.any(0).entries().collect();
    let channels = entries.iter().map(|(_, value)| {
        value.instance().ok_or_else(|| {
            let complaint = format!("must contain only {NAME} objects, {} given", value.type_name());
            args.complain(Class::type_error(), 0, &complaint)
        })
    });
    let channels: Vec<_> = channels.collect::<PhpResult<_>>()?;
    if channels.is_empty() {
        return Err(args.complain(Class::value_error(), 0, "must not be empty"));
    }
    let mut tickets = vec![None; channels.len()];
    let (index, item) =
        exchange(|current| Channel::receive(current, &channels, &mut tickets, || atomic::may_park(current)))?;
    Ok(Array::from_iter([entries[index].0.clone(), item]).into())
}

fn close(args: &Args) -> PhpResult<Value> {
    this(args).close();
    Ok(Value::null())
}

fn count(args: &Args) -> PhpResult<Value> {
    Ok((this(args).len() as i64).into())
}

fn iterate(args: &Args) -> PhpResult<Value> {
    Class::load("Phaenon\\Internal\\Channel")?.call("receive", &[args.this().cloned().unwrap_or_default()])
}
