//! Finding out whether batches pay.
//!
//! They spare the caches, but cost system calls and keep a server on the same machine waiting. Either can outweigh the
//! other by a quarter, depending on the processor. So both ways are tried now and then, and the cheaper is kept.

use super::Instant;
use super::clock::thread_time;
use std::time::Duration;

/// How many messages are measured together.
const ROUND: u32 = 256;
/// How many rounds each way gets in a trial. Their median counts, so one may be disturbed.
const TRIES: usize = 3;
/// How many rounds pass before the first trial, and between later ones.
const FIRST_REST: u32 = 4;
const REST: u32 = 128;
/// The other way takes over if it costs less than this share of the one in use.
const CLEAR_GAIN: f64 = 0.95;

/// The processor time of this thread, and the time.
type Reading = (Duration, Instant);

pub struct Trial {
    batches_pay: bool,
    /// How many this round has had.
    messages: u32,
    began: Reading,
    /// How many rounds are left before the next trial.
    rest: u32,
    /// Those of this trial's rounds, of which every second one tries the other way.
    costs: Vec<f64>,
}

impl Default for Trial {
    fn default() -> Self {
        Self { batches_pay: true, messages: 0, began: Reading::default(), rest: FIRST_REST, costs: Vec::new() }
    }
}

impl Trial {
    /// Counts a message, and says whether it may join a batch.
    #[inline]
    pub fn count(&mut self) -> bool {
        self.messages += 1;
        if self.messages == ROUND {
            self.end_round((thread_time(), Instant::now()));
        }
        self.is_batching()
    }

    #[inline]
    fn is_batching(&self) -> bool {
        self.batches_pay == self.costs.len().is_multiple_of(2)
    }

    #[cold]
    fn end_round(&mut self, now: Reading) {
        let (worked, began) = std::mem::replace(&mut self.began, now);
        self.messages = 0;
        if self.rest > 0 {
            self.rest -= 1;
            return;
        }
        // The product, so that no saving of the processor's time is bought with a larger share of waiting.
        self.costs.push(now.0.saturating_sub(worked).as_secs_f64() * now.1.since(began).as_secs_f64());
        if self.costs.len() == 2 * TRIES {
            self.batches_pay ^= self.median_cost(1) < CLEAR_GAIN * self.median_cost(0);
            self.costs.clear();
            self.rest = REST;
        }
    }

    fn median_cost(&self, first_round: usize) -> f64 {
        let mut costs: Vec<_> = self.costs[first_round..].iter().step_by(2).copied().collect();
        costs.sort_by(f64::total_cmp);
        costs[TRIES / 2]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CYCLE: u32 = REST + 2 * TRIES as u32;

    /// Runs a cycle's rounds, whose processor and wall times `cost` gives, and returns the share that was batched.
    fn batched_share(trial: &mut Trial, mut cost: impl FnMut(bool) -> (u64, u64)) -> f64 {
        let batched = (0..CYCLE).filter(|_| {
            let is_batching = trial.is_batching();
            let ((worked, waited), (before, at)) = (cost(is_batching), trial.began);
            trial.end_round((before + Duration::from_micros(worked), Instant(at.0 + waited * 1000)));
            is_batching
        });
        batched.count() as f64 / f64::from(CYCLE)
    }

    fn costs(batched: (u64, u64), direct: (u64, u64)) -> impl Fn(bool) -> (u64, u64) {
        move |is_batching| if is_batching { batched } else { direct }
    }

    #[test]
    fn the_cheaper_way_is_kept_until_the_other_is_cheaper() {
        let mut trial = Trial::default();
        assert!(batched_share(&mut trial, costs((100, 200), (130, 200))) > 0.9);
        assert!(batched_share(&mut trial, costs((130, 200), (100, 200))) < 0.1);
        assert!(batched_share(&mut trial, costs((100, 200), (130, 200))) > 0.9);
    }

    #[test]
    fn a_saving_that_costs_more_waiting_is_none() {
        assert!(batched_share(&mut Trial::default(), costs((90, 300), (100, 200))) < 0.1);
    }

    #[test]
    fn a_slight_gain_or_one_disturbed_round_changes_nothing() {
        assert!(batched_share(&mut Trial::default(), costs((100, 200), (99, 200))) > 0.9);
        let mut round = 0;
        let disturbed = |is_batching| {
            round += 1;
            costs(if round == FIRST_REST + 1 { (100, 90_000) } else { (100, 200) }, (130, 200))(is_batching)
        };
        assert!(batched_share(&mut Trial::default(), disturbed) > 0.9);
    }
}
