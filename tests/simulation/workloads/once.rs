//! Requests that make deposits through `once`, under few ids, while a till opens and shuts.

use d1q::{Operation, Written, sql};
use futures::{
    FutureExt,
    future::{Either, select},
};

use super::Workload;
use crate::{chance::pick, record::Event, storm::Scene, support::Sqlite};

pub const DEPOSIT: &str = "INSERT INTO deposits SELECT ?, ? FROM till WHERE is_open";
/// A client waits this long for an answer.
const PATIENCE_MS: u64 = 300_000;

/// A row of `deposits`, and whose batch the simulator saw add it.
#[derive(Clone, Debug)]
pub struct Deposit {
    pub id: String,
    pub amount: i64,
    pub caller: usize,
    pub at: u64,
}

/// One call to `once`, and its answer.
#[derive(Clone, Debug)]
pub struct Answer {
    pub id: &'static str,
    pub amount: i64,
    pub caller: usize,
    /// How many D1 calls anyone had sent when it began.
    pub calls_before: usize,
    pub written: Written,
}

pub struct Once;

impl Workload for Once {
    fn begin(&self, scene: &mut Scene) {
        toggle_till(scene);
    }

    fn act(&self, scene: &mut Scene) {
        // A burst under one id, since a late copy matters only beside another request.
        let id = pick(&mut scene.random, &["x", "y", "z"]);
        for _ in 0..scene.random.usize(2..=5) {
            request(scene, id);
            let ms = scene.some_time(scene.setup.latency_ms * 12);
            scene.world.advance(ms);
            if scene.random.u32(..3) == 0 {
                toggle_till(scene);
            }
        }
    }
}

fn toggle_till(scene: &Scene) {
    scene.write("users: edits of the till", &[sql("UPDATE till SET is_open = NOT is_open")]);
}

fn request(scene: &mut Scene, id: &'static str) {
    let amount = pick(&mut scene.random, &[1, 1, 1, 2]);
    let (witness, calls_before) = (scene.witness.clone(), scene.world.calls().len());
    let patience = scene.world.clock.sleep(PATIENCE_MS).boxed_local();
    scene.start_request(move |queue, caller| async move {
        witness.tell(|| format!("run {caller} is a request to deposit {amount} as {id}"));
        let operation = Operation::new(id).with(sql(DEPOSIT).bind(id).bind(amount).expect_changes(1)).result(&caller);
        let Either::Left((written, _)) = select(queue.once(&operation).boxed_local(), patience).await else {
            return;
        };
        witness.tell(|| format!("run {caller} is answered {written:?}"));
        witness.record().count(match written {
            Written::Applied(_) => "once: applied",
            Written::AlreadyApplied(_) => "once: already applied",
            Written::Conflict => "once: conflict",
            Written::Rejected(_) => "once: rejected",
            Written::Unknown(_) => "once: unknown",
        });
        witness.check(&Event::Answered(&Answer { id, amount, caller, calls_before, written }));
    });
}

/// `known`, and then the rows that the batch of `caller` has added.
pub fn read_deposits(sqlite: &Sqlite, known: &[Deposit], caller: Option<usize>, at: u64) -> Vec<Deposit> {
    let rows = sqlite.select("SELECT id, amount FROM deposits", |row| Ok((row.get(0)?, row.get(1)?)));
    let added = rows.into_iter().skip(known.len());
    known.iter().cloned().chain(added.map(|(id, amount)| Deposit { id, amount, caller: caller.unwrap(), at })).collect()
}
