//! What goes wrong with Durable Objects. Their runs also meet every fault that others do.

use crate::{
    chance::pick,
    storm::Scene,
    support::{Reach, Ringing},
};

/// Makes some of the later requests fail, and some alarms come late or twice.
pub fn trouble(scene: &mut Scene) {
    let Some(runners) = &scene.runners else { return };
    let (in_100, lease_ms) = (pick(&mut scene.random, &[0, 10, 40]), scene.setup.lease_ms);
    let (witness, mut random) = (scene.witness.clone(), scene.random.fork());
    runners.on_request(move |runner| {
        if random.u32(..100) >= in_100 {
            return Reach::Normal;
        }
        let reach = pick(&mut random, &[Reach::Unreachable, Reach::ReplyLost, Reach::Unanswered]);
        witness.tell(|| format!("a request to {runner} will be {reach:?}"));
        witness.record().count("faults: failed requests to runners");
        reach
    });
    let (witness, mut random) = (scene.witness.clone(), scene.random.fork());
    runners.on_alarm(move || {
        if random.u32(..100) >= in_100 {
            return Ringing::default();
        }
        witness.record().count("faults: late or repeated alarms");
        let repeats = random.bool();
        Ringing { repeats, late_ms: if repeats { 0 } else { random.u64(..lease_ms * 3) } }
    });
}

pub fn deploy(scene: &Scene) {
    scene.witness.tell(|| "a deploy restarts every runner".into());
    scene.witness.record().count("faults: deploys");
    for run in scene.witness.record().runs.values_mut().filter(|run| run.is_alive && run.runner.is_some()) {
        run.trouble.was_cut_off = true;
    }
    scene.runners.iter().for_each(|runners| runners.restart_all());
}
