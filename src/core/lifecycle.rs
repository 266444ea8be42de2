//! The core's own part in the life of the module and of a request.

use super::{Component, classes, existing, grace, scheduler, signals, tell_components};
use crate::engine::{self, Thrown, embedded_php, ticker};

pub struct Core;

impl Component for Core {
    fn start_module(&self) {
        embedded_php::listen(classes::after_autoload);
        ticker::listen(signals::dump_if_asked);
        ticker::listen(|| grace::check_running_code().unwrap_or_else(Thrown::throw));
    }

    fn end_request(&self) {
        if let Some(scheduler) = existing() {
            scheduler.shut_down();
        }
    }

    fn after_request(&self) {
        // Code that ran after `end_request`, such as a session handler, may have used tasks again.
        if existing().is_some() {
            tell_components(Component::abandon);
        }
        scheduler::retire();
        engine::lifetimes::reset_request_locals();
    }
}
