//! A queue's pause and limits hold across all runs.

use super::{Verdict, fenced::FRESH_MS};
use crate::record::{Attempt, Event, Record};

pub fn paused_queues_start_nothing(event: &Event, record: &Record) -> Verdict {
    match event {
        Event::Landed { run, before, .. } => {
            for (id, _) in record.state.claimed_since(before) {
                let queue = &record.state.jobs[&id].queue;
                require!(!record.state.limits(queue).is_paused(), "run {run} claimed job {id} from a paused queue");
            }
        }
        Event::Started(attempt) if record.is_punctual(attempt.run) => {
            let ms = record.state.limits(&attempt.queue).paused_at.map_or(0, |at| record.now - at);
            require!(ms <= FRESH_MS + record.setup.latency_ms, "job {} started {ms} ms into a pause", attempt.job);
        }
        _ => {}
    }
    Ok(())
}

/// A limit binds the jobs claimed under it. Of several limits, the last claim has kept to one.
pub fn no_more_run_than_max_running(event: &Event, record: &Record) -> Verdict {
    let Event::Started(Attempt { queue, .. }) = event else { return Ok(()) };
    let running = record.surely_running().filter(|attempt| attempt.queue == *queue);
    let limits: Vec<_> = running.filter_map(|attempt| attempt.claim.as_ref()?.limits.max_running).collect();
    let (count, most) = (limits.len(), limits.iter().max().copied().unwrap_or(0));
    require!(count <= most as usize, "{count} jobs of queue {queue} are running, and it allows {most}");
    Ok(())
}

/// A start counts against the period in which it was claimed.
pub fn no_period_starts_more_than_its_rate(event: &Event, record: &Record) -> Verdict {
    let Event::Started(attempt) = event else { return Ok(()) };
    let in_queue = |it: &&Attempt| it.queue == attempt.queue && it.restores_before == attempt.restores_before;
    let started = || record.attempts.iter().filter(in_queue).filter_map(|it| Some((it, it.claim.as_ref()?)));
    // Jobs need not start in the order of their claims, so this one may count against a later claim.
    for (_, last) in started() {
        let Some((most, ms)) = last.limits.rate else { continue };
        let count = started().filter(|(it, _)| last.period.claims.contains(&(it.job, it.token))).count();
        require!(
            count <= most as usize,
            "queue {} started {count} jobs in a period of {most} in {ms} ms",
            attempt.queue
        );
    }
    Ok(())
}
