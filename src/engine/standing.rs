//! How a runner's run stands towards its runner and the other runners.

use super::{
    State,
    budget::Budget,
    claims::Claims,
    runner::{Parting, RunStatus},
    upkeep::Upkeep,
};
use crate::model::{Error, Need, Reason};

/// A run that left a backlog without starting any of it is not followed at once, or the two might spin.
const FRUITLESS_PAUSE_MS: u64 = 1000;

/// Closes a run that could not start whatever it is asked for, and hands its duties over if it lives on.
#[inline(never)]
pub fn review(state: &mut State, now: u64) {
    let State { jobs, budget, claims, upkeep, team: Some(team), .. } = state else { return };
    let can_start_anything = budget.allows_new_work_before(budget.time.claims_until, now)
        && budget.jobs_affordable(0, 1) > 0
        && !claims.has_given_up_a_kind()
        && !jobs.slots.has_suspect();
    if !upkeep.is_first() && !can_start_anything || team.rests_until.is_some() {
        team.close(now);
        budget.time.close(now);
    }
    if jobs.slots.has_suspect() {
        // It closes with time and calls to spare, so another run must take up its looking and polling.
        claims.look_now();
    }
    let is_owed = leaves_work(claims, upkeep, budget, now) && budget.writes.any_left();
    let backlog = is_owed.then_some(Need::wake(now));
    let tick = upkeep.owes_tick().then_some(Need { reason: Reason::Tick, at: now });
    if !jobs.slots.is_empty() && team.hand_over(Need::merge(backlog, tick), now) {
        upkeep.forget_owed_tick();
    }
}

/// Whether a run that can no longer claim may leave jobs that another could start.
fn leaves_work(claims: &Claims, upkeep: &Upkeep, budget: &Budget, now: u64) -> bool {
    claims.has_backlog() || claims.wanted_to_look(now) || upkeep.has_jobs_to_admit(budget)
}

#[inline(never)]
pub fn status(State { jobs, upkeep, team, .. }: &State, is_ending: bool) -> RunStatus {
    RunStatus {
        is_open: !is_ending && team.as_ref().is_some_and(|team| team.is_open()),
        has_room: !jobs.slots.are_full(),
        has_jobs: !jobs.slots.is_empty(),
        owes_tick: upkeep.owes_tick(),
    }
}

#[inline(never)]
pub fn parting(state: &State, error: Option<&Error>, now: u64) -> Parting {
    let State { budget, claims, upkeep, team: Some(team), .. } = state else { return Parting::default() };
    if let Some(error) = error {
        // The runtime rings the alarm again, with its own backoff.
        let error = upkeep.is_first().then(|| error.to_string());
        return Parting { owes_tick: upkeep.owes_tick(), error, ..Parting::default() };
    }
    // An open run ends with jobs to admit only if it has used all its slices of upkeep.
    let was_cut_short =
        if team.is_open() { upkeep.has_jobs_to_admit(budget) } else { leaves_work(claims, upkeep, budget, now) };
    let reason = if team.watches() { Reason::Wake } else { Reason::Help };
    let at = if budget.jobs_started() > 0 { now } else { now.saturating_add(FRUITLESS_PAUSE_MS) };
    // Looks take the database's time too, so one a second could keep runs over their share for ever.
    let at = at.max(budget.share.free_at());
    let tick = upkeep.owes_tick().then_some(Need { reason: Reason::Tick, at: now });
    // With the day's writes spent, only ticks are worth a run.
    let may_work = |_: &Need| budget.writes.any_left();
    // When the share has kept a run from all work, runner 0 is enough to wait for it.
    let stands_down = team.seat.number > 0 && budget.jobs_started() == 0 && budget.share.free_at() > now;
    let backlog = (was_cut_short && stands_down).then_some(Need::wake(at));
    Parting {
        goes_on: (was_cut_short && !stands_down).then_some(Need { reason, at }).filter(may_work),
        leftover: Need::merge(Need::merge(team.leftover(), backlog), tick).filter(may_work),
        owes_tick: upkeep.owes_tick() && budget.writes.any_left(),
        rests_until: team.rests_until,
        error: None,
    }
}
