//! Writes what the npm package takes from the crate: the types of what it gives back, and the statements of its client.

use expect_test::expect_file;
use ts_rs::{Config, TS};

use crate::{
    Added, Alert, AlertedJob, AlertedSchedule, JobRecord, JobState, Report,
    api::databases::DEFAULT_NAME,
    db::fault,
    model::{MIGRATION_NAMES, limits, new_job, settings},
    store::{enqueue, statements},
    text,
};

pub fn declare<T: TS>() -> String {
    format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&Config::new().with_large_int("number")))
}

#[test]
fn the_generated_types_are_current() {
    let parts = [
        "// Generated from Rust by `npm run types`.\n".into(),
        declare::<Report>(),
        declare::<Alert>(),
        declare::<AlertedJob>(),
        declare::<AlertedSchedule>(),
        declare::<Added>(),
        declare::<JobState>(),
        declare::<JobRecord>(),
    ];
    expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/js/src/generated/model.ts")].assert_eq(&parts.join("\n"));
}

fn constant(name: &str, value: impl serde::Serialize) -> String {
    format!("export const {name} = {};\n", text::json(&value))
}

/// A function that gives the statement of one `.sql` file.
fn query(name: &str, sql: &str, parameters: &[&str]) -> String {
    let (names, quoted) = (parameters.join(", "), Vec::from_iter(parameters.iter().map(text::json)).join(" | "));
    let given = if parameters.is_empty() { String::new() } else { format!("{{ {names} }}: Record<{quoted}, Param>") };
    format!("export const {name} = ({given}): Query => ({{\n  sql: {},\n  params: [{names}],\n}});\n", text::json(&sql))
}

macro_rules! queries {
    ($($name:ident = $file:ident),* $(,)?) => {
        [$(query(stringify!($name), statements::$file::SQL, statements::$file::PARAMETERS)),*].join("\n")
    };
}

#[test]
fn the_generated_statements_are_current() {
    let faults = Vec::from_iter(fault::TEXTS.iter().map(|(fault, texts)| (format!("{fault:?}"), texts)));
    let parts = [
        "// Generated from Rust by `npm run types`.\nimport type { Query } from \"../sql.ts\";\n".into(),
        "type Param = string | number | null;\n".into(),
        constant("DEFAULT_DATABASE", DEFAULT_NAME),
        constant("MOST_DATABASES", settings::MOST_DATABASES),
        constant("PAYLOAD_BYTES", limits::PAYLOAD_BYTES),
        constant("META_BYTES", limits::META_BYTES),
        constant("CHUNK_BYTES", enqueue::CHUNK_BYTES),
        constant("UNCOMPARED_BYTES", enqueue::UNCOMPARED_BYTES),
        constant("EARLIEST_MS", new_job::EARLIEST_MS),
        constant("BOTH_KEYS", new_job::BOTH_KEYS),
        constant("MIGRATION_NAMES", MIGRATION_NAMES.as_slice()),
        constant("FAULT_TEXTS: [fault: string, texts: string[]][]", faults),
        queries!(
            enqueue = enqueue,
            cancelNamed = cancel_named,
            retryNamed = retry_named,
            setQueue = set_queue,
            removeSchedule = remove_schedule,
            sendEvent = send_event,
            findAdded = find_added,
            findJob = find_job,
            readJob = read_job,
            requireVersion = require_version,
            schemaTables = schema_tables,
            schemaVersion = schema_version,
        ),
    ];
    expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/js/src/generated/store.ts")].assert_eq(&parts.join("\n"));
}
