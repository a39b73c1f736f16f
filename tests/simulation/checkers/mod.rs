//! One file for each promise. A checker compares the rows with what the simulator saw, and trusts no run's word.

mod batches;
mod exactly_once;
mod expiry;
mod fails_alone;
mod fenced;
mod honest;
mod left_to_finish;
mod links;
mod never_lost;
mod on_failure;
mod once;
mod progress;
mod queues;
mod races;
pub mod refusals;
mod retention;
mod retries;
mod runners;
mod schedules;
mod settings;
mod steps;
mod trees;
mod undos;
mod waits;
mod within_limits;

use crate::record::{Event, Record};

pub type Verdict = Result<(), String>;
pub type Checker = Box<dyn FnMut(&Event, &Record) -> Verdict>;

macro_rules! named {
    ($($module:ident::$checker:ident $(($($none:tt)*))?,)*) => {
        vec![$((stringify!($checker), Box::new($module::$checker $(($($none)*))?) as Checker)),*]
    };
}

/// Those that are called here keep a memory of their own for the seed.
pub fn all() -> Vec<(&'static str, Checker)> {
    named![
        never_lost::enqueues_add_their_jobs,
        never_lost::runs_keep_jobs_as_they_were_enqueued,
        never_lost::a_run_with_time_to_spare_leaves_no_due_job(),
        never_lost::every_runnable_job_finishes,
        fenced::only_the_holder_settles,
        fenced::claims_are_exclusive,
        fenced::heartbeats_keep_the_lease,
        fenced::only_wanted_jobs_start,
        steps::only_the_holder_writes_steps,
        steps::finished_steps_never_run_again,
        steps::step_effects_commit_with_their_step,
        steps::one_attempt_steps_start_once,
        steps::replays_agree,
        steps::verdicts_follow_from_steps,
        steps::steps_at_work_are_left_to_finish,
        waits::each_event_reaches_one_wait,
        waits::taken_events_are_heard,
        waits::waits_end_in_their_time,
        waits::calls_end_as_their_children_did,
        waits::jobs_sleep_on_what_they_await,
        waits::no_waiting_job_is_left_asleep(),
        retries::no_success_rests_on_an_undone_step,
        retries::steps_run_again_only_after_their_undos,
        retries::retries_go_back_to_the_right_step,
        undos::undos_are_stored_before_their_work,
        undos::no_undo_is_lost,
        undos::steps_are_undone_once_and_for_a_reason,
        undos::undos_know_their_work,
        undos::undos_run_in_order,
        undos::no_undo_overtakes_its_work,
        races::losers_begin_no_step_and_take_no_event,
        races::losers_are_undone_and_their_children_cancelled,
        trees::nothing_starts_below_a_cancelled_job,
        trees::no_circle_of_waits_lasts,
        trees::only_circles_are_broken,
        batches::batches_keep_to_their_size,
        batches::shared_effects_commit_with_all_or_none,
        on_failure::bad_ends_commit_with_their_on_failure,
        on_failure::on_failure_starts_in_its_turn,
        expiry::nothing_starts_after_its_expiry,
        expiry::only_stale_jobs_expire,
        progress::only_the_holder_reports_and_seldom(),
        progress::the_last_report_commits_with_the_result,
        exactly_once::pages_commit_once_and_in_order,
        exactly_once::effects_commit_with_their_result,
        exactly_once::children_commit_with_their_parent(),
        exactly_once::one_attempt_starts_once,
        honest::writes_land_in_order(),
        honest::reports_match_what_landed(),
        honest::errors_have_a_cause,
        honest::finished_work_outlasts_an_outage,
        refusals::a_refused_attempt_commits_nothing,
        refusals::a_shortage_costs_no_attempt,
        fails_alone::verdicts_are_earned,
        fails_alone::suspects_run_alone,
        fails_alone::only_killers_are_given_up(),
        left_to_finish::only_time_edits_and_faults_stop_a_job,
        left_to_finish::no_start_goes_unrecorded,
        left_to_finish::wakes_leave_long_jobs_alone,
        within_limits::runs_keep_to_their_plan,
        within_limits::slots_bound_work,
        within_limits::heartbeats_have_a_connection,
        queues::paused_queues_start_nothing,
        queues::no_more_run_than_max_running,
        queues::no_period_starts_more_than_its_rate,
        links::lines_start_in_id_order,
        links::lines_run_one_job_at_a_time,
        links::followers_wait_for_their_group,
        links::only_the_last_debounced_job_is_kept,
        retention::only_expired_jobs_are_pruned,
        retention::every_expired_job_is_pruned,
        schedules::jobs_come_from_due_slots,
        schedules::no_slot_is_dropped_and_only_bad_rows_are_refused,
        settings::claiming_stops_at_the_daily_allowance(),
        settings::an_idle_run_keeps_looking(),
        runners::no_more_runners_than_max_runs,
        runners::runners_do_not_spin,
        runners::requests_do_not_nest,
        runners::one_tick_is_enough,
        once::operations_apply_once,
        once::answers_are_true,
        once::rejections_are_final(),
    ]
}
