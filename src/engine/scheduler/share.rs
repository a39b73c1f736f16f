//! `D1Q_DATABASE_SHARE`: a token bucket that all runs on a database pay into, kept in `d1q_totals`.
//!
//! Only work is charged, so the bucket cannot stay empty while nothing gets done. A batch pays an estimate in its own
//! transaction, and the next one pays the difference. While the bucket is empty, a claim gets nothing.

use super::Bill;
use crate::{
    model::Instant,
    store::{claim::ClaimPrice, ledger::DatabaseTime, upkeep::RemainingWork},
};

/// Of the share of any ten seconds, this part is earned steadily. The rest is for a burst after a pause, and for
/// batches that were on their way when the bucket ran dry.
const STEADY_PART: f64 = 0.8;
/// The pause that earns a whole burst.
const BURST_MS: u64 = 1500;
/// One very slow batch stops claims for no longer than this.
const LONGEST_WAIT_MS: u64 = 60_000;
/// Batches are sized to take this long, so it is the most that one is estimated to take by its size.
const LONGEST_ESTIMATE_MS: f64 = 100.0;
/// To pay in advance for a claim writes a row, which a shorter one is not worth.
const SHORTEST_PREPAID_MS: f64 = 10.0;
/// Runs that begin together cannot pay in advance for claims that none has timed, so those are small.
const MOST_UNTIMED_JOBS: usize = 25;
/// A result takes the database about twice as long as a claim.
const RESULT_WEIGHT: usize = 2;

/// What one batch pays in advance, as time for which claims must wait.
#[derive(Clone, Copy, Default)]
pub struct Prepayment {
    pub for_results_ms: f64,
    pub for_claim: ClaimPrice,
}

pub struct DatabaseShare {
    /// How long claims wait for each millisecond that a batch took. It is 0 if the share is lifted.
    price: f64,
    /// How long the quickest batch took, and how much longer the last one took for each job that it claimed.
    base_ms: Option<f64>,
    job_ms: f64,
    /// How long its first claim that got jobs took. Until it has had one, it goes by that of another run.
    first_claim_ms: Option<f64>,
    others_first_claim_ms: f64,
    /// What the last batch cost beyond its prepayment.
    owed_ms: f64,
    free_at: Instant,
    /// How many of its claims in a row have met an empty bucket.
    refusals: u32,
}

impl DatabaseShare {
    pub fn new(thousandths: u32) -> Self {
        let price = if thousandths >= 1000 { 0.0 } else { 1000.0 / (f64::from(thousandths) * STEADY_PART) };
        Self {
            price,
            base_ms: None,
            job_ms: 0.0,
            first_claim_ms: None,
            others_first_claim_ms: 0.0,
            owed_ms: 0.0,
            free_at: Instant::LONG_AGO,
            refusals: 0,
        }
    }

    pub fn is_lifted(&self) -> bool {
        self.price == 0.0
    }

    /// When the run may next take on new work. Heartbeats and results never wait for this.
    pub fn free_at(&self) -> Instant {
        self.free_at
    }

    /// How many jobs a claim may ask for.
    pub fn most_jobs(&self) -> usize {
        let is_timed = self.first_claim_ms.is_some() || self.others_first_claim_ms > 0.0;
        if is_timed || self.is_lifted() { usize::MAX } else { MOST_UNTIMED_JOBS }
    }

    pub fn was_refused(&self) -> bool {
        self.refusals > 0
    }

    /// For a batch that writes `results` and asks for `jobs`, unless the share is lifted.
    pub fn prepayment(&self, results: usize, jobs: usize) -> Option<Prepayment> {
        let estimate_ms = |weight: usize| match weight {
            0 => 0.0,
            _ => (self.base_ms.unwrap_or(0.0) + self.job_ms * weight as f64).min(LONGEST_ESTIMATE_MS),
        };
        let claim_ms = match self.first_claim_ms {
            Some(ms) if ms < LONGEST_ESTIMATE_MS => estimate_ms(jobs),
            // A run's first claim is its smallest, so no later one is quicker.
            own_ms => self.others_first_claim_ms.max(own_ms.unwrap_or(0.0)),
        };
        let per_job_ms = Some(claim_ms).filter(|ms| jobs > 0 && *ms >= SHORTEST_PREPAID_MS).map(|ms| ms / jobs as f64);
        let per_job_part = (self.base_ms.is_none() && jobs > 0).then(|| 1.0 / jobs as f64);
        (!self.is_lifted()).then(|| Prepayment {
            for_results_ms: estimate_ms(results.saturating_mul(RESULT_WEIGHT)) * self.price,
            for_claim: ClaimPrice {
                per_job_ms: per_job_ms.unwrap_or(0.0) * self.price,
                per_job_part: per_job_part.filter(|_| per_job_ms.is_none()).unwrap_or(0.0) * self.price,
            },
        })
    }

    /// What the next batch pays before its claim.
    pub fn payment(&self, prepayment: Option<Prepayment>) -> DatabaseTime {
        let busy_ms = self.owed_ms + prepayment.unwrap_or_default().for_results_ms;
        DatabaseTime {
            busy_ms,
            first_claim_ms: self.first_claim_ms,
            burst_ms: BURST_MS,
            longest_wait_ms: LONGEST_WAIT_MS,
        }
    }

    /// A batch has committed, and left the bucket empty for `busy_for_ms`.
    pub fn learn(
        &mut self,
        bill: &Bill,
        &RemainingWork { busy_for_ms, first_claim_ms, .. }: &RemainingWork,
        now: Instant,
    ) {
        let Some(Prepayment { for_results_ms, for_claim }) = bill.prepayment else { return };
        self.others_first_claim_ms = first_claim_ms.unwrap_or(0.0);
        let per_job_ms = for_claim.paid_per_job_ms(self.others_first_claim_ms);
        let claimed = bill.claimed.unwrap_or(0);
        let weight = bill.settled.saturating_add(bill.returned).saturating_mul(RESULT_WEIGHT).saturating_add(claimed);
        // If its reply was lost, it has no duration and its estimate stands.
        self.owed_ms = match bill.duration_ms {
            Some(ms) if weight > 0 || bill.did_upkeep => ms * self.price - for_results_ms - per_job_ms * claimed as f64,
            _ => 0.0,
        };
        // A claim of a few jobs says little about the next run's, so the figure falls by at most half.
        let own_ms = bill.duration_ms.filter(|_| claimed > 0).map(|ms| ms.max(self.others_first_claim_ms / 2.0));
        self.first_claim_ms = self.first_claim_ms.or(own_ms);
        if let Some(ms) = bill.duration_ms {
            let base_ms = self.base_ms.insert(self.base_ms.map_or(ms, |base_ms| base_ms.min(ms)));
            self.job_ms = if weight > 0 { (ms - *base_ms) / weight as f64 } else { self.job_ms };
        }
        let is_refused = bill.claimed == Some(0) && busy_for_ms as f64 > for_results_ms;
        if bill.claimed.is_some() {
            self.refusals = if is_refused { self.refusals.saturating_add(1) } else { 0 };
        }
        // A refused claim takes the database's time too. Its run pays for that by waiting longer, and no other run does.
        let penalty_ms = f64::from(self.refusals) * self.base_ms.unwrap_or(0.0) * self.price;
        let wait_ms = (busy_for_ms as f64).max(-(BURST_MS as f64)) + self.owed_ms + penalty_ms;
        self.free_at = now + (wait_ms.ceil() as u64).min(LONGEST_WAIT_MS);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::at;

    /// A quarter of the database's time, less what is kept for bursts: each millisecond costs five.
    fn share() -> DatabaseShare {
        DatabaseShare::new(250)
    }

    fn claim(share: &mut DatabaseShare, asked: usize, claimed: usize, ms: f64, busy_for_ms: i64) {
        let prepayment = share.prepayment(0, asked);
        let bill = Bill { prepayment, claimed: Some(claimed), duration_ms: Some(ms), ..Bill::default() };
        share.learn(&bill, &RemainingWork { busy_for_ms, first_claim_ms: Some(500.0), ..Default::default() }, at(0));
    }

    #[test]
    fn a_batch_pays_for_the_one_before_it_and_waits_for_that() {
        let mut share = share();
        // It has paid in advance for the 500 ms that another run's first claim took.
        claim(&mut share, 5, 5, 900.0, -1000);
        assert_eq!((share.payment(None).busy_ms, share.free_at().unix_ms()), (2000.0, 1000));
    }

    #[test]
    fn a_refused_claim_pays_nothing_and_its_run_waits_longer_each_time() {
        let mut share = share();
        let waits = [(); 3].map(|()| (claim(&mut share, 5, 0, 4.0, 300), share.free_at().unix_ms()).1);
        assert_eq!((waits, share.payment(None).busy_ms), ([320, 340, 360], 0.0));
    }

    #[test]
    fn a_claim_pays_in_advance_only_for_the_jobs_that_it_gets() {
        let mut share = share();
        (share.base_ms, share.first_claim_ms) = (Some(0.0), Some(0.0));
        claim(&mut share, 100, 100, 5.0, -1500);
        assert_eq!(share.prepayment(0, 1000).unwrap().for_claim.per_job_ms, 0.25);
        claim(&mut share, 1000, 100, 4.0, -1500);
        assert_eq!(share.payment(None).busy_ms, -5.0);
    }

    #[test]
    fn a_run_that_has_only_been_refused_pays_in_advance_what_another_runs_first_claim_took() {
        let mut share = share();
        claim(&mut share, 5, 0, 4.0, 300);
        assert_eq!(share.prepayment(0, 5).unwrap().for_claim.per_job_ms, 500.0);
    }

    #[test]
    fn a_lifted_share_never_waits() {
        let mut share = DatabaseShare::new(1000);
        claim(&mut share, 5, 0, 9000.0, 9000);
        assert_eq!((share.free_at().unix_ms(), share.was_refused()), (0, false));
    }
}
