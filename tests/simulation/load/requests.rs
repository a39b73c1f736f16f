//! What must be true of a load's calls, fetches and connections, and of the jobs that are refused them.

use super::{checkers::Row, diary::Diary};
use crate::{
    checkers::{Verdict, refusals::blames_greed},
    invocation,
    requests::{OWN_ERROR, Refusal},
};

pub fn heartbeats_have_a_connection(diary: &Diary, _: &[Row]) -> Verdict {
    diary.invocations.borrow().iter().try_for_each(|seen| seen.subrequests.have_left_batches_a_connection())
}

/// A greedy job fails at once, and its error says why. A shortage ends only work that may not start again.
pub fn only_the_greedy_fail_for_their_requests(diary: &Diary, rows: &[Row]) -> Verdict {
    let limits = invocation::most_for_an_attempt(diary.mix.plan);
    for row in rows {
        let (refusals, error) = (diary.refusals_of_job(row.job), row.error.as_deref().unwrap_or_default());
        let is_blamed = row.state == "failed" && blames_greed(error, limits);
        let is_earned = match refusals.last() {
            None => !is_blamed,
            Some(Refusal::Greedy) if is_blamed => true,
            Some(_) if diary.mix.jobs[row.job].max_attempts == 1 => row.state == "unknown",
            Some(Refusal::Greedy) => row.state == "pending",
            Some(Refusal::Short) => {
                !is_blamed && (row.state != "unknown" && row.state != "failed" || error.contains("timed out"))
            }
        };
        require!(is_earned && !error.contains(OWN_ERROR), "{row:?} after {refusals:?}");
    }
    Ok(())
}

/// Steps are not alone, since those before them have drawn on the same run.
pub fn a_job_that_is_alone_has_all_that_an_attempt_may(diary: &Diary, rows: &[Row]) -> Verdict {
    let ([row], [work]) = (rows, &diary.mix.jobs[..]) else { return Ok(()) };
    let is_short = work.stages.is_none() && diary.refusals_of_job(0).contains(&Refusal::Short);
    require!(!is_short, "{row:?} ran short by itself: {:?}", diary.starts.borrow());
    Ok(())
}
