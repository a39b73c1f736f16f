//! People who add, edit, spoil and mend schedules.

use d1q::sql;

use super::{
    Workload,
    handler::{Act, INSIDE, Payload},
};
use crate::{chance::pick, storm::Scene, support::Sqlite};

const ADD: &str = "
    INSERT OR REPLACE INTO d1q_schedules (cron, kind, payload, skip_if_pending, next_at, name)
    VALUES ('* * * * *', ?, ?, ?, ?, ?)";

/// A storm is shorter than most periods, so `next_at` is often set by hand.
const EDITS: &[&str] = &[
    "UPDATE d1q_schedules SET next_at = round(unixepoch('subsec') * 1000) + 20 WHERE name = ?",
    "UPDATE d1q_schedules SET next_at = unixepoch() - 7200 WHERE name = ?",
    "UPDATE d1q_schedules SET cron = iif(cron = '* * * * *', '0 * * * *', '* * * * *') WHERE name = ?",
    "UPDATE d1q_schedules SET cron = '61 * * * *' WHERE name = ?",
    "UPDATE d1q_schedules SET queue = iif(queue = '', 'default', '') WHERE name = ?",
    "UPDATE d1q_schedules SET payload = json_set(payload, '$.edit', hex(randomblob(4))) WHERE name = ?",
    "DELETE FROM d1q_schedules WHERE name = ?",
];

pub struct Schedules;

impl Workload for Schedules {
    fn begin(&self, scene: &mut Scene) {
        add(scene, "a");
        add(scene, "b");
    }

    fn act(&self, scene: &mut Scene) {
        let name = pick(&mut scene.random, &["a", "b"]);
        if scene.random.u32(..6) == 0 {
            return add(scene, name);
        }
        let edit = pick(&mut scene.random, EDITS);
        scene.write("users: schedule edits", &[sql(edit).bind(name)]);
    }

    fn end(&self, scene: &mut Scene) {
        scene.write("users: schedule edits", &[sql("DELETE FROM d1q_schedules")]);
    }
}

fn add(scene: &mut Scene, name: &str) {
    let payload = Payload::new(Act::Write, scene.some_time(scene.setup.lease_ms));
    let now = scene.world.now();
    let next_at = pick(&mut scene.random, &[None, Some(now), Some(now + 100), Some(now - 10_000_000)]);
    let row = sql(ADD).bind(INSIDE).bind(serde_json::to_string(&payload).unwrap()).bind(scene.random.bool());
    scene.write("users: schedules", &[row.bind(next_at).bind(name)]);
}

#[derive(Clone, Debug, PartialEq)]
pub struct ScheduleRow {
    pub name: String,
    pub payload: String,
    pub skips: bool,
    /// `None` for a bad row.
    pub period_ms: Option<i64>,
    pub next_at: Option<i64>,
    pub has_error: bool,
    /// Whether a run has seen the row as it is.
    pub is_settled: bool,
}

pub fn read_schedules(sqlite: &Sqlite) -> Vec<ScheduleRow> {
    const ROWS: &str = "
        SELECT name, payload, skip_if_pending = 1,
          iif(queue = '', NULL, CASE cron WHEN '* * * * *' THEN 60000 WHEN '0 * * * *' THEN 3600000 END),
          CAST(iif(next_at < 1e11, next_at * 1000, next_at) AS INTEGER), error IS NOT NULL, wakes_at IS NOT 0
        FROM d1q_schedules";
    sqlite.select(ROWS, |row| {
        Ok(ScheduleRow {
            name: row.get(0)?,
            payload: row.get(1)?,
            skips: row.get(2)?,
            period_ms: row.get(3)?,
            next_at: row.get(4)?,
            has_error: row.get(5)?,
            is_settled: row.get(6)?,
        })
    })
}

/// The schedule and slot that a job's key names.
pub fn origin(key: &str) -> Option<(&str, i64)> {
    let (name, slot) = key.strip_prefix("schedule:")?.split_once(':')?;
    Some((name, slot.parse().unwrap()))
}
