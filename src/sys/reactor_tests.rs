use super::*;
use crate::sys::Job;
use std::io::{Read, Write};
use std::net::UdpSocket;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

const IN: u32 = libc::EPOLLIN as u32;
const OUT: u32 = libc::EPOLLOUT as u32;

fn turn(reactor: &mut Reactor<char>, limit: Option<Duration>) -> Vec<(char, Event)> {
    let mut events = Vec::new();
    reactor.turn(limit, &mut events).unwrap();
    events
}

fn look(reactor: &mut Reactor<char>) -> Vec<(char, Event)> {
    turn(reactor, Some(Duration::ZERO))
}

#[test]
fn each_waiter_hears_of_its_own_events_for_as_long_as_they_hold() {
    let (mut reactor, (mut near, mut far)) = (Reactor::default(), UnixStream::pair().unwrap());
    reactor.watch(near.as_raw_fd(), IN, true, 'r').unwrap();
    reactor.watch(near.as_raw_fd(), OUT, true, 'w').unwrap();
    assert_eq!(look(&mut reactor), [('w', Event::Ready(OUT))]);
    reactor.unwatch(near.as_raw_fd(), &'w');
    far.write_all(b"ab").unwrap();
    for _ in 0..2 {
        assert_eq!(look(&mut reactor), [('r', Event::Ready(IN))]);
        near.read_exact(&mut [0]).unwrap();
    }
    assert_eq!(look(&mut reactor), []);
}

#[test]
fn data_that_nobody_waits_for_does_not_spin_the_loop_and_is_not_lost() {
    let (mut reactor, (near, mut far)) = (Reactor::default(), UnixStream::pair().unwrap());
    reactor.watch(near.as_raw_fd(), IN, true, 'r').unwrap();
    reactor.unwatch(near.as_raw_fd(), &'r');
    far.write_all(b"a").unwrap();
    reactor.timers.add(Instant::after(Duration::from_millis(30)).unwrap(), 't');
    let turns = (1..).find(|_| turn(&mut reactor, None) == [('t', Event::Due)]);
    assert!(turns <= Some(3), "{turns:?} turns");
    reactor.watch(near.as_raw_fd(), IN, true, 'r').unwrap();
    assert_eq!(look(&mut reactor), [('r', Event::Ready(IN))]);
}

#[test]
fn a_distant_timer_is_looked_at_again_in_good_time() {
    for milliseconds in [1, 9_000, 11_000, 20_000, 60_000, u32::MAX] {
        let (before, due) = (Instant::now(), Instant::after_timeout(milliseconds));
        assert!(due.since(before) >= Duration::from_millis(milliseconds.into()), "{milliseconds} ms is cut short");
        let (now, look) = now_and_next_look(due);
        let wait = look.since(now);
        assert!(now <= Instant::now() && wait <= due.since(before), "{milliseconds} ms is missed");
    }
}

#[test]
fn an_error_alone_wakes_a_reader() {
    let closed = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let (mut reactor, socket) = (Reactor::default(), UdpSocket::bind("127.0.0.1:0").unwrap());
    socket.connect(closed).unwrap();
    reactor.watch(socket.as_raw_fd(), IN, false, 'r').unwrap();
    socket.send(b"a").unwrap();
    let refused = [('r', Event::Ready(libc::EPOLLERR as u32))];
    assert_eq!(turn(&mut reactor, Some(Duration::from_secs(10))), refused);
}

#[test]
fn forgetting_a_descriptor_returns_its_waiters() {
    let (mut reactor, (near, _far)) = (Reactor::default(), UnixStream::pair().unwrap());
    reactor.watch(near.as_raw_fd(), OUT, true, 'w').unwrap();
    assert_eq!(reactor.forget(near.as_raw_fd()), ['w']);
    assert_eq!(reactor.watches, 0);
    assert_eq!(turn(&mut reactor, Some(Duration::from_millis(1))), []);
}

#[test]
fn a_finished_job_is_readable() {
    let (mut reactor, job) = (Reactor::default(), Job::start(|| 6 * 7).unwrap());
    reactor.watch(job.descriptor(), IN, false, 'j').unwrap();
    assert_eq!(turn(&mut reactor, None), [('j', Event::Ready(IN))]);
    assert_eq!(job.take_result(), Some(42));
}
