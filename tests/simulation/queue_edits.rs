//! What an operator does to a row of `d1q_queues`, in plain SQL.

use d1q::{Statement, sql};
use fastrand::Rng;

use crate::chance::pick;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    TogglePause,
    MaxRunning,
    Rate,
    Delete,
    /// It deletes the row and adds another, and so fires no trigger for a deletion.
    Replace,
    /// To a name that matches no queue.
    Rename,
}

impl Edit {
    pub const ALL: &[Self] =
        &[Self::TogglePause, Self::MaxRunning, Self::Rate, Self::Delete, Self::Replace, Self::Rename];

    /// Edits the row called `name`, which they add if need be. If the edit `lifts`, it sets no limit.
    pub fn statements(self, name: &str, lifts: bool, periods_ms: &[u64], random: &mut Rng) -> [Statement; 2] {
        let (limit, period_ms) = ((!lifts).then(|| random.u32(1..=2)), pick(random, periods_ms));
        let edit = match self {
            Self::TogglePause => sql("UPDATE d1q_queues SET paused = NOT paused WHERE name = ?"),
            Self::MaxRunning => sql("UPDATE d1q_queues SET max_running = ? WHERE name = ?").bind(limit),
            Self::Rate => {
                sql("UPDATE d1q_queues SET rate_limit = ?, rate_period_ms = ? WHERE name = ?").bind(limit).bind(period_ms)
            }
            Self::Delete => sql("DELETE FROM d1q_queues WHERE name = ?"),
            Self::Replace => {
                sql("REPLACE INTO d1q_queues (paused, max_running, rate_limit, rate_period_ms, name) VALUES (?, ?, ?, ?, ?)")
                    .bind(u32::from(!lifts && random.u32(..4) == 0))
                    .bind(limit.filter(|_| random.bool()))
                    .bind(limit.filter(|_| random.bool()))
                    .bind(period_ms)
            }
            Self::Rename => sql("UPDATE OR REPLACE d1q_queues SET name = 'retired' WHERE name = ?"),
        };
        [sql("INSERT INTO d1q_queues (name) VALUES (?) ON CONFLICT DO NOTHING").bind(name), edit.bind(name)]
    }
}
