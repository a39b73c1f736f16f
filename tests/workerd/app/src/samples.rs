//! The jobs that `client.test.mjs` also enqueues from TypeScript.

use std::time::Duration;

use d1q::{Done, Job, Kind, NewJob, Operation, Queue};
use serde_json::{Value, json};

pub fn enqueue(queue: Queue) -> Operation {
    let (hour, moment) = (Duration::from_secs(3600), "2040-01-01T00:00:00Z".parse().unwrap_or_default());
    let kind = Kind::new("code").queue("sms").priority(3).max_attempts(2).expires_in(hour).max_wait(hour);
    let queue =
        queue.handle(kind, |_: Job<Value>| async { Ok(Done::new()) }).with_meta(|| json!({ "trace": "t", "by": 1 }));
    let jobs = [
        NewJob::new("sleep", &json!({ "ms": 0, "text": "é\n\"🙂" })),
        NewJob::new("code", &json!({})).run_at(moment).meta(&json!({ "by": 2 })).idempotency_key("key"),
        NewJob::new("code", &json!({})).delay(hour).queue("mail").priority(-1).max_attempts(1).unique_key("unique"),
        NewJob::new("sleep", &json!({})).expires_at(moment).timeout(hour).serial_key("line").debounce_key("debounce"),
        NewJob::new("sleep", &json!({})).group_key("group").after_group("other").despite_failures(),
    ];
    queue.enqueue_all(jobs).into_iter().fold(Operation::new("samples"), Operation::with)
}
