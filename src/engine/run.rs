//! One run. A job's life is in [`Run::poll`] and [`Run::handle`]:
//!
//! 1. `poll` sends a batch with a claim, and `handle` puts the jobs of its reply among the prefetched ones.
//! 2. `poll` gives one of them a slot and starts its handler. Later batches renew its lease.
//! 3. `handle` hears that the handler has exited, and puts the job's verdict and effects in the outbox.
//! 4. `poll` sends those under the job's fence, with the next claim. When that batch has committed, the job is done.

use std::collections::VecDeque;

use super::{
    Action, Event, Exit, HoldId, Setup, Start, Tasks,
    alerts::Alerts,
    batch::{self, Decision, Parts, Sent},
    counts::Counts,
    jobs::{Jobs, Phase},
    ledger::{Fate, Ledger},
    lookout::{Lookout, Standing},
    progress::Progress,
    retries::{self, RetryPolicy},
    scheduler::{Scheduler, Seating},
    steps::StepService,
    upkeep::Upkeep,
};
use crate::{
    db::{Fault, Reply, Statement},
    meter::Meter,
    model::{Error, Instant, KindCounts, Report, Source},
};

pub struct Run {
    parts: Parts,
    ledger: Ledger,
    /// The batch whose fate is open.
    sent: Option<Sent>,
    retries: RetryPolicy,
    /// What has been decided, and not yet given to the driver.
    actions: VecDeque<Action>,
}

impl Run {
    /// The next thing to do. Call it until it says to wait.
    pub fn poll(&mut self, now: Instant) -> Action {
        while self.actions.is_empty() && !self.parts.jobs.is_empty() && self.move_a_job(now) {}
        if let Some(action) = self.actions.pop_front() {
            return action;
        }
        self.next_call(now).unwrap_or_else(|error| Action::End(Err(error)))
    }

    pub fn handle(&mut self, event: Event, now: Instant) {
        match event {
            Event::Answered(answer) => {
                let ending = self.answered(answer, now).err();
                self.actions.extend(ending.map(|error| Action::End(Err(error))));
            }
            Event::Exited(id, exit) => self.end_execution(id, Some(exit), now),
            Event::Stopped(id) => self.end_execution(id, None, now),
            Event::Stepped(id, request) => {
                self.with_steps(now, |steps, setup| steps.request(id, request, &setup.defaults))
            }
            Event::Progressed(id, json) => self.parts.progress.report(id, json),
            Event::IsolateAllows(bytes) => self.parts.scheduler.isolate_allows(bytes),
            Event::HandlersHeld(are_held) => self.parts.jobs.are_held = are_held,
            Event::Asked(tasks) => self.take_on(tasks, now),
            Event::Close => self.parts.scheduler.close(now),
        }
    }

    #[inline(never)]
    fn take_on(&mut self, Tasks { polls, ticks, checks }: Tasks, now: Instant) {
        let Parts { setup, jobs, scheduler, upkeep, lookout, .. } = &mut self.parts;
        if polls {
            lookout.iter_mut().for_each(Lookout::ask);
            scheduler.asked_to_poll(setup.settings.run_ms, now);
        }
        if ticks {
            upkeep.expect_tick(now);
        }
        jobs.all_mut().filter(|_| checks).for_each(|held| held.lease.is_in_doubt = true);
    }

    /// Does the most urgent thing that there is to do for a job, and gives whether there was one.
    #[inline(never)]
    fn move_a_job(&mut self, now: Instant) -> bool {
        let Parts { jobs, scheduler, .. } = &mut self.parts;
        scheduler.read_meter(jobs, now);
        if jobs.to_end.is_empty() && jobs.expire(now) {
            scheduler.poll_now();
        }
        if let Some(id) = jobs.to_stop.pop() {
            jobs.slots.get_mut(id).into_iter().for_each(|execution| scheduler.stopping(execution));
            self.actions.push_back(Action::Stop(id));
        } else if let Some(id) = jobs.to_end.pop() {
            self.end_execution(id, None, now);
        } else if let Some(execution) = jobs.slots.iter_mut().find(|execution| execution.phase() == Phase::Cleared) {
            scheduler.starting(execution);
            self.actions.push_back(Action::Start(Start::of(execution.start(now), execution)));
        } else {
            self.with_steps(now, |steps, _| steps.advance());
            return !self.actions.is_empty() || self.fill_slot(now);
        }
        true
    }

    fn fill_slot(&mut self, now: Instant) -> bool {
        let Parts { jobs, scheduler, .. } = &mut self.parts;
        scheduler.read_meter(jobs, now);
        match scheduler.fill_slot(jobs, now) {
            Some(Seating::Resumed(resumable)) => self.with_steps(now, |steps, _| steps.resume(resumable, false)),
            Some(Seating::Dismissed(resumable)) => self.with_steps(now, |steps, _| steps.resume(resumable, true)),
            Some(Seating::Moved) => {}
            None => return false,
        }
        true
    }

    /// A handler has returned: with its exit, unless it was stopped or never started.
    #[inline(never)]
    fn end_execution(&mut self, id: HoldId, mut exit: Option<Exit>, now: Instant) {
        let Parts { setup, jobs, scheduler, .. } = &mut self.parts;
        // It may have been refused a request just before it exited.
        scheduler.read_meter(jobs, now);
        let Some(execution) = scheduler.release(jobs, id, now) else { return };
        exit.iter_mut().for_each(|exit| exit.fill_children(&setup.defaults));
        let (kind, with_effects) = (execution.kind, jobs.outbox.whole().effectful);
        jobs.conclude(execution, exit);
        let has_effects = jobs.outbox.whole().effectful > with_effects;
        jobs.outbox.send_by(scheduler.results_due_at(kind, has_effects, now));
        scheduler.relieve(jobs, now);
    }

    /// A call to D1 if one is due, and otherwise how long to wait.
    fn next_call(&mut self, now: Instant) -> Result<Action, Error> {
        let owes_poll = self.parts.lookout.as_ref().is_some_and(|lookout| lookout.poll_at().is_some());
        self.parts.scheduler.review(&self.parts.jobs, owes_poll, now);
        let lives_until = self.parts.setup.time.lives_until;
        if now >= lives_until {
            return Err(self.ledger.unknown("D1 had not answered by the end of the invocation".into()));
        }
        let decision = match self.ledger.is_idle() {
            true if now < self.retries.resume_at() => Decision::WaitUntil(self.retries.resume_at()),
            true => self.next_batch(now),
            false => self.ledger.follow_up(self.parts.scheduler.calls_left() > 0, now)?,
        };
        let Parts { jobs, scheduler, counts, .. } = &mut self.parts;
        match decision {
            Decision::Send(_) if !scheduler.pay_for_call(now) => {
                Err(Error::Database("Too many API requests: this run has spent its invocation's calls".into()))
            }
            Decision::Send(statements) => {
                counts.total.calls = counts.total.calls.saturating_add(1);
                Ok(Action::Send(statements))
            }
            Decision::WaitUntil(moment) => {
                let of_jobs = (!jobs.is_empty()).then(|| [jobs.next_expiry(), scheduler.next_move_at(jobs, now)]);
                let moments = of_jobs.into_iter().flatten().flatten().filter(|at| *at > now);
                Ok(Action::WaitUntil(moments.fold(moment.min(lives_until), Instant::min)))
            }
        }
    }

    fn next_batch(&mut self, now: Instant) -> Decision<Vec<Statement>> {
        match batch::plan(&mut self.parts, now) {
            Decision::WaitUntil(moment) => Decision::WaitUntil(moment),
            Decision::Send(plan) => {
                let report = self.report();
                let (statements, sent) = batch::compose(plan, &mut self.parts, &mut self.ledger, report, now);
                self.sent = Some(sent);
                Decision::Send(statements)
            }
        }
    }

    fn answered(&mut self, answer: Result<Reply, String>, now: Instant) -> Result<(), Error> {
        let Parts { setup, jobs, scheduler, progress, counts, .. } = &mut self.parts;
        match &answer {
            Ok(reply) => counts.total.add_rows(reply.rows_read, reply.rows_written),
            Err(error) if Fault::of(error) == Fault::Rejected => self.retries.was_answered(),
            Err(_) => self.retries.failed(setup, jobs, scheduler, now),
        }
        let Some(fate) = self.ledger.answered(answer, &mut self.retries, now)? else { return Ok(()) };
        let Some(sent) = self.sent.take() else { return Ok(()) };
        if !matches!(fate, Fate::Applied(_) | Fate::Recovered(_)) {
            jobs.outbox.send_by(Instant::LONG_AGO);
            progress.put_back();
            scheduler.batch_failed(now);
        }
        match fate {
            Fate::Applied(reply) => self.committed(&sent, &reply, true, now),
            Fate::Recovered(reply) => self.committed(&sent, &reply, false, now),
            Fate::NotApplied { fault: Fault::Rejected, error } => retries::rejected(&sent, error, jobs, scheduler, now),
            Fate::NotApplied { fault, error } => self.retries.went_missing(&sent, fault, error, jobs, scheduler, now),
            Fate::Deferred => Ok(()),
            Fate::DayIsSpent => {
                scheduler.day_is_spent();
                self.actions.push_back(Action::End(Ok(())));
                Ok(())
            }
        }
    }

    /// `is_whole` says that `reply` is the batch's own, and not what could be read again after that was lost.
    fn committed(&mut self, sent: &Sent, reply: &Reply, is_whole: bool, now: Instant) -> Result<(), Error> {
        self.retries.succeeded();
        batch::committed(&mut self.parts, &mut self.actions, sent, reply, is_whole, now)?;
        self.actions.extend(sent.plan.ends_run.then_some(Action::End(Ok(()))));
        Ok(())
    }

    fn with_steps(&mut self, now: Instant, serve: impl FnOnce(StepService, &Setup)) {
        let Parts { setup, jobs, scheduler, .. } = &mut self.parts;
        serve(StepService { jobs, scheduler, actions: &mut self.actions, now }, setup);
    }
}

/// Its beginning, and what the driver asks of it.
impl Run {
    pub(crate) fn new(setup: Setup, meter: Meter, seed: u64, now: Instant) -> Self {
        let mut seeds = fastrand::Rng::with_seed(seed);
        let mut upkeep = Upkeep::new(&setup);
        if setup.source == Source::Cron {
            upkeep.expect_tick(now);
        }
        Self {
            ledger: Ledger::new(&setup),
            sent: None,
            retries: RetryPolicy::new(seeds.u64(..)),
            actions: VecDeque::new(),
            parts: Parts {
                jobs: Jobs::new(&setup.settings, setup.time, seeds.u64(..)),
                scheduler: Scheduler::new(&setup, meter),
                upkeep,
                alerts: Alerts::default(),
                progress: Progress::default(),
                lookout: setup.seat.clone().map(|seat| Lookout::new(seat, now)),
                counts: Counts::new(now),
                setup,
            },
        }
    }

    pub fn report(&self) -> Report {
        let Parts { jobs, counts, .. } = &self.parts;
        Report { lost_leases: jobs.lost, uncertain_writes: self.ledger.uncertain_writes, ..counts.total }
    }

    pub fn kind_counts(&self) -> &KindCounts {
        &self.parts.counts.by_kind
    }

    /// Pays for one more call now that it has ended, if its invocation can afford that.
    pub fn pay_for_last_call(&mut self, now: Instant) -> bool {
        now < self.parts.setup.time.works_until && self.parts.scheduler.pay_for_call(now)
    }

    /// What its runner must know.
    pub fn standing(&self, now: Instant) -> Standing {
        let Parts { jobs, scheduler, upkeep, lookout, .. } = &self.parts;
        let is_ending = self.sent.as_ref().is_some_and(|sent| sent.plan.ends_run);
        lookout.as_ref().map(|lookout| lookout.standing(jobs, scheduler, upkeep, is_ending, now)).unwrap_or_default()
    }

    /// The results, effects and steps' values that wait for the database.
    pub fn unwritten_bytes(&self) -> usize {
        self.parts.jobs.outbox.bytes()
    }

    /// The payloads, results and effects that it holds, and what the claim in flight may add.
    pub fn bytes_in_use(&self) -> usize {
        let claiming = self.sent.as_ref().map_or(0, |sent| sent.plan.claim.most_bytes());
        self.parts.jobs.held_bytes().saturating_add(claiming)
    }

    /// The latest that its invocation can last.
    pub fn alive_until(&self) -> Instant {
        self.parts.setup.time.lives_until
    }
}

/// A run that ends on an error drops its handlers, and the invocation's other runs can use what those had reserved.
impl Drop for Run {
    fn drop(&mut self) {
        self.parts.scheduler.release_all(&self.parts.jobs);
    }
}
