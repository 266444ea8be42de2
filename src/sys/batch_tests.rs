use super::*;
use nix::sys::socket::getsockopt;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;

const START: Instant = Instant(1);

/// Its watcher does not interfere.
type Patient = Batch<600_000>;

fn micros(count: u64) -> Instant {
    Instant(START.0 + count * 1000)
}

fn connected() -> (TcpStream, TcpStream) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    (TcpStream::connect(listener.local_addr().unwrap()).unwrap(), listener.accept().unwrap().0)
}

fn is_held(socket: &impl AsFd) -> bool {
    getsockopt(socket, sockopt::TcpCork).unwrap()
}

fn holds(batch: &mut Patient, socket: &TcpStream, now: Instant) -> bool {
    batch.add(socket.as_raw_fd(), now);
    is_held(socket)
}

fn warmed_up(socket: &TcpStream) -> Patient {
    let mut batch = Patient::default();
    assert!((0..WARM_UP).all(|_| !holds(&mut batch, socket, START)));
    batch
}

#[test]
fn a_message_that_nobody_releases_is_let_go_each_time() {
    let (mut near, mut far) = connected();
    let mut batch = Batch::<1>::default();
    batch.streak = WARM_UP;
    for _ in 0..3 {
        batch.add(near.as_raw_fd(), START);
        near.write_all(b"a").unwrap();
        let is_over = || (std::thread::sleep(Duration::from_millis(1)), !lock(&batch.corked).is_watched).1;
        assert!(std::iter::repeat_with(is_over).take(10_000).any(|is_over| is_over));
        assert!(!is_held(&near));
        far.read_exact(&mut [0]).unwrap();
    }
}

#[test]
fn no_socket_stays_corked_after_a_release_or_a_drop() {
    let (near, far) = connected();
    let mut batch = warmed_up(&near);
    assert!(holds(&mut batch, &near, START) && holds(&mut batch, &far, START));
    batch.release(START);
    assert!(batch.is_empty() && !is_held(&near) && !is_held(&far));
    assert!(holds(&mut batch, &near, START));
    drop(batch);
    assert!(!is_held(&near));
}

#[test]
fn an_old_batch_leaves_and_a_new_one_begins() {
    let (near, far) = connected();
    let mut batch = warmed_up(&near);
    assert!(holds(&mut batch, &near, micros(400)));
    assert!(holds(&mut batch, &far, micros(600)));
    assert!(!is_held(&near));
}

#[test]
fn slow_code_after_a_message_ends_the_holding() {
    let (near, far) = connected();
    let mut batch = warmed_up(&near);
    assert!(holds(&mut batch, &near, START));
    assert!(!holds(&mut batch, &far, micros(600)));
    assert!(!is_held(&near));

    let mut batch = warmed_up(&near);
    batch.release(micros(600));
    assert!(!holds(&mut batch, &near, micros(600)));
}

#[test]
fn waiting_between_batches_does_not() {
    let (near, _far) = connected();
    let mut batch = warmed_up(&near);
    batch.release(START);
    assert!(holds(&mut batch, &near, micros(1_000_000)));
}

#[test]
fn another_kind_of_socket_sends_after_those_that_were_held() {
    let ((near, _far), unix) = (connected(), UnixStream::pair().unwrap());
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    for other in [unix.0.as_raw_fd(), udp.as_raw_fd()] {
        let mut batch = warmed_up(&near);
        assert!(holds(&mut batch, &near, START));
        batch.add(other, START);
        assert!(!is_held(&near));
    }
}
