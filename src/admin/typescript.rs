//! Writes the types of the routes' answers, for the dashboard.

use expect_test::expect_file;

use super::response;
use crate::typescript::declare;

const HEADER: &str = r#"// Generated from Rust by `npm run types`. Times are Unix milliseconds.
import type { JobState, Report } from "../../js/src/generated/model.ts";
"#;

fn of_jobs() -> Vec<String> {
    vec![]
}

fn of_the_overview() -> Vec<String> {
    vec![]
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
