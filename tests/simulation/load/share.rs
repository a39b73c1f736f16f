//! The database's time that a load's work takes.

use std::rc::Rc;

use super::{checkers::Row, diary::Diary, mix::Mix};
use crate::{checkers::Verdict, support::Server};

/// The share holds over this long.
const SHARE_MS: u64 = 10_000;
/// What the model charges for a job's claim, its mark and its result, in rows written.
const ROWS_TO_A_JOB: usize = 20;
/// What it charges besides for the directory of lanes, whose first scan reads every idle queue.
const DIRECTORY_ROWS: usize = 150;
/// However few slots a run has, it may claim this many quick jobs at once.
const SMALLEST_CLAIM: usize = 8;
/// It changes whenever a job is claimed, settled or given back, or a step is written.
const WORK_DONE: &str = "
    SELECT (SELECT count(*) || ' ' || total(claim_token) || ' ' || total(job_id) FROM d1q_claims)
      || ' ' || (SELECT total(version) FROM d1q_jobs) || ' ' || (SELECT count(*) FROM d1q_steps)";

/// Enters each batch that does work in the diary. A look that finds nothing is not charged to the share.
pub fn watch(server: &Server, diary: Rc<Diary>) {
    let (sqlite, mut last, mut done_at) = (server.sqlite.clone(), Vec::<String>::new(), 0);
    server.after_batch(move |_, answer| {
        let Ok(reply) = answer else { return };
        done_at = diary.clock.now().max(done_at) + reply.duration_ms.round() as u64;
        if std::mem::replace(&mut last, sqlite.select(WORK_DONE, |row| row.get(0))) != last {
            diary.batches.borrow_mut().push((done_at, reply.duration_ms));
        }
    });
}

/// A run learns what a claim takes only afterwards, and never holds back its results. So the runs may go over by one
/// claim for all of a run's slots, and its results. Neither more runs nor a longer stretch may add to that.
pub fn runs_keep_to_their_share(diary: &Diary, _: &[Row]) -> Verdict {
    let Mix { share, row_ms, concurrency, has_idle_queues, .. } = diary.mix;
    let rows = ROWS_TO_A_JOB * concurrency.max(SMALLEST_CLAIM) + if has_idle_queues { DIRECTORY_ROWS } else { 0 };
    let most_over_ms = SHARE_MS as f64 * share + rows as f64 * row_ms;
    let (mut over_ms, mut last_at) = (0.0, 0);
    for &(at, duration_ms) in diary.batches.borrow().iter() {
        over_ms = f64::max(0.0, over_ms - (at - last_at) as f64 * share) + duration_ms;
        last_at = at;
        require!(over_ms <= most_over_ms, "by {at}, runs had taken {over_ms:.0} ms more than a share of {share}");
    }
    Ok(())
}
