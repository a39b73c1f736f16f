//! What goes wrong with Durable Objects. Their runs also meet every fault that others do.

use crate::{
    chance::pick,
    storm::Scene,
    support::{MINUTE_MS, Reach, Ringing},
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

/// Restarts every runner, with or without a new version, or leaves those at work on the old one for five minutes.
pub fn deploy(scene: &mut Scene) {
    let Some(runners) = scene.runners.clone() else { return };
    let (is_new, is_deferred) = pick(&mut scene.random, &[(false, false), (true, false), (true, true)]);
    let (witness, clock) = (scene.witness.clone(), scene.world.clock.clone());
    witness.tell(|| format!("a deploy or a restart: new version {is_new}, deferred {is_deferred}"));
    witness.record().count("faults: deploys");
    if is_new {
        scene.world.deployment.begin_version();
    }
    let cut_off = move || {
        for run in witness.record().runs.values_mut().filter(|run| run.is_alive && run.runner.is_some()) {
            run.trouble.was_cut_off = true;
        }
    };
    if !is_deferred {
        cut_off();
        return runners.restart_all();
    }
    scene.world.spawn(async move {
        clock.sleep(5 * MINUTE_MS).await;
        cut_off();
        runners.restart_outdated();
    });
}
