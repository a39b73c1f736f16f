//! Writes the types of the routes' answers, for the dashboard.

use expect_test::expect_file;

use super::response;
use crate::typescript::declare;

const HEADER: &str = r#"// Generated from Rust by `npm run types`. Times are Unix milliseconds.
import type { JobState, Report } from "../../js/src/generated/model.ts";
"#;

fn of_jobs() -> Vec<String> {
    use super::jobs::{Jobs, events, job, relatives, steps};
    vec![
        declare::<super::columns::Integer>(),
        declare::<crate::model::step::Sort>(),
        declare::<crate::model::step::StepState>(),
        declare::<job::JobSummary>(),
        declare::<job::CurrentStep>(),
        declare::<job::Parent>(),
        declare::<job::Job>(),
        declare::<Jobs>(),
        declare::<relatives::Relatives>(),
        declare::<steps::Step>(),
        declare::<steps::Steps>(),
        declare::<events::JobEvent>(),
        declare::<events::JobEvents>(),
        declare::<events::SentEvent>(),
    ]
}

fn of_the_overview() -> Vec<String> {
    use super::{databases, overview, records, wake};
    vec![
        declare::<overview::Overview>(),
        declare::<overview::counts::Counts>(),
        declare::<overview::claims::Claims>(),
        declare::<overview::claims::BusyRunner>(),
        declare::<overview::snapshot::Totals>(),
        declare::<overview::Writes>(),
        declare::<overview::Causes>(),
        declare::<overview::activity::Minute>(),
        declare::<overview::trend::Span>(),
        declare::<overview::kinds::KindCounts>(),
        declare::<overview::kinds::Kinds>(),
        declare::<records::Run>(),
        declare::<records::Runs>(),
        declare::<records::Operation>(),
        declare::<wake::Waking>(),
        declare::<databases::Databases>(),
    ]
}

fn of_lists() -> Vec<String> {
    use super::{jobs::bulk, queues::answers as queues, schedules::answers as schedules};
    vec![
        declare::<bulk::Matching>(),
        declare::<bulk::Slice>(),
        declare::<queues::InEffect>(),
        declare::<queues::Described>(),
        declare::<queues::Queues>(),
        declare::<queues::Removal>(),
        declare::<schedules::LastJob>(),
        declare::<schedules::Schedule>(),
        declare::<schedules::Schedules>(),
        declare::<schedules::Firing>(),
    ]
}

#[test]
fn the_generated_types_are_current() {
    let parts = [vec![HEADER.into(), declare::<response::Count>()], of_jobs(), of_the_overview(), of_lists()].concat();
    expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/dashboard/generated/api.ts")].assert_eq(&parts.join("\n"));
}
