//! What goes wrong, apart from jobs and users.

pub mod network;
mod runners;

use std::{cell::Cell, rc::Rc};

use crate::{
    chance::{pick, some_of},
    state::State,
    storm::Scene,
    support::Snapshot,
};

#[derive(Clone, Copy, PartialEq)]
enum Blow {
    Stall,
    Kill,
    Outage,
    Restore,
    Deploy,
}

pub struct Chaos {
    blows: Vec<Blow>,
    outage_until: Rc<Cell<u64>>,
    bookmarks: Vec<(Snapshot, State)>,
}

impl Chaos {
    pub fn new(scene: &mut Scene) -> Self {
        let weather = network::Weather::any(&mut scene.random);
        let outage_until = weather.outage_until.clone();
        network::connect(scene, weather);
        let mut blows =
            some_of(&mut scene.random, 2, &[Blow::Stall, Blow::Stall, Blow::Kill, Blow::Outage, Blow::Restore]);
        if scene.runners.is_some() {
            runners::trouble(scene);
            blows.extend(some_of(&mut scene.random, 2, &[Blow::Deploy]));
        }
        Self { blows, outage_until, bookmarks: Vec::new() }
    }

    pub fn strike(&mut self, scene: &mut Scene) {
        let Some(blow) = scene.random.choice(&self.blows) else { return };
        let ms = scene.random.u64(..scene.setup.lease_ms * 3);
        let live_runs = scene.live_runs().count();
        let victim = scene.random.choice(0..live_runs);
        match blow {
            Blow::Stall => victim.into_iter().for_each(|place| stall(scene, place, ms)),
            Blow::Kill => victim.into_iter().for_each(|place| kill(scene, place)),
            Blow::Deploy => runners::deploy(scene),
            Blow::Outage => {
                scene.witness.tell(|| format!("D1 is out for {ms} ms"));
                scene.witness.record().count("faults: outages");
                self.outage_until.set(scene.world.now() + ms);
            }
            Blow::Restore if self.bookmarks.is_empty() || scene.random.u32(..4) == 0 => self.bookmark(scene),
            Blow::Restore => self.restore(scene),
        }
    }

    /// Called before any run, so that a restore can also rewind the first claims.
    pub fn bookmark(&mut self, scene: &Scene) {
        if self.blows.contains(&Blow::Restore) {
            scene.witness.tell(|| format!("bookmark {}", self.bookmarks.len()));
            self.bookmarks.push((scene.world.snapshot(), scene.witness.record().state.clone()));
        }
    }

    /// A bookmark from before an earlier restore undoes that restore.
    fn restore(&self, scene: &mut Scene) {
        if pick(&mut scene.random, &[true, false, false]) {
            (0..scene.live_runs().count()).for_each(|_| kill(scene, 0));
        }
        let place = scene.random.usize(..self.bookmarks.len());
        let (snapshot, state) = &self.bookmarks[place];
        scene.witness.tell(|| format!("restore to bookmark {place}"));
        scene.world.restore(snapshot);

        let mut record = scene.witness.record();
        record.state = state.clone();
        record.restores += 1;
        scene.live_runs().for_each(|(id, _)| record.run_mut(id).trouble.was_restored = true);
        let is_live = scene.live_runs().next().is_some();
        record.count(if is_live { "faults: restores under live runs" } else { "faults: restores with no live run" });
    }
}

fn stall(scene: &Scene, place: usize, ms: u64) {
    let (id, run) = scene.live_runs().nth(place).unwrap();
    scene.witness.tell(|| format!("run {id} stalls for {ms} ms"));
    scene.world.executor.stall(&run, ms);
    let mut record = scene.witness.record();
    record.run_mut(id).trouble.was_delayed = true;
    record.count("faults: stalls");
}

fn kill(scene: &Scene, place: usize) {
    let (id, run) = scene.live_runs().nth(place).unwrap();
    scene.witness.tell(|| format!("run {id} is killed"));
    scene.witness.record().run_mut(id).trouble.was_cut_off = true;
    scene.witness.record().count("faults: kills");
    run.kill();
}
