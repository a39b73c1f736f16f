//! Names the rare moments of sagas, so that a sweep's counts show that they occur.

use crate::state::State;

pub fn of_sagas(state: &State, before: &State) -> Vec<&'static str> {
    let mut seen = Vec::new();
    for (id, undoes) in state.new_undos(before) {
        seen.extend(state.step_undone_by(id).map(|(_, undo)| match undo.state.as_str() {
            "lost" => "sagas: undos of losers",
            _ if !before.has_ended_badly(undoes.job.id) && !state.has_ended_badly(undoes.job.id) => {
                "sagas: undos of retried jobs"
            }
            _ => "sagas: undos after a bad end",
        }));
        seen.extend(undoes.value.is_none().then_some("sagas: undos with no value"));
    }
    for (&id, old) in before.jobs.iter().filter(|(_, job)| job.has_script) {
        let Some(job) = state.jobs.get(&id) else { continue };
        seen.extend((state.rewinds_of(id) > before.rewinds_of(id)).then_some("sagas: retries that went back"));
        seen.extend(job.was_cancelled_for_its_parent(old).then(|| match () {
            () if job.was_in_a_circle() => "sagas: circles broken by upkeep",
            () if job.error_has("went on") => "sagas: children given up",
            () => "sagas: children cancelled with their parents",
        }));
    }
    seen.extend(state.doomed.difference(&before.doomed).map(|_| "sagas: claims below a cancelled job"));
    let errors = state.steps_newly("failed", before).filter_map(|(.., step)| step.error.as_ref());
    seen.extend(
        errors.filter(|it| it.starts_with("the call would wait")).map(|_| "sagas: circles refused at the call"),
    );
    seen
}
