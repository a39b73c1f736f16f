//! The query plan of every shipped statement: on D1, a scan is a bill.

use rusqlite::{Connection, StatementStatus};

use super::statistics;

/// Scans that do not grow with the jobs that are kept: no table, one row, and temporary tables by their aliases.
const BOUNDED: &[&str] =
    &["SCAN CONSTANT ROW", "SCAN d1q_totals", "SCAN d1q_directory", "SCAN d1q_schema", "SCAN last", "SCAN ticket"];

/// These read the claims that runs hold at this moment, once for each time that they are named.
const SCAN_CLAIMS: &[&str] = &[
    "claim",
    "claimed_by",
    "spend_rate",
    "spend_pattern_rate",
    "enter_lanes",
    "scan_lanes",
    "choose_lanes",
    "move_lanes",
    "drop_lanes",
    "count_startable",
    "held_jobs",
    "crowd",
    "crowd",
    "crowd",
    "holding_cancelled",
    "lapse_claims",
    "describe",
    "describe_queues",
    "counts",
    "tally_backlog",
];

/// The probe scans on purpose, and the others need `sqlite_stat1`.
const ABOUT_STATISTICS: &[&str] = &["probe", "forget", "reload"];

const MOST_TICKS: &str = "probe open advance add_totals keep_orphan_tokens drop_orphans runs drop_undeclared
    normalise_next_at waking unblock acknowledge watch_blockers admit claim spend_rate spend_pattern_rate survey
    sweep_claims periods remaining_work
    guard succeed release prompt_jobs listed_jobs pass_followed list_passed advance_cursor";

const ONE_OF_EACH: &str = "
    INSERT INTO d1q_jobs (kind) VALUES ('a');
    INSERT INTO d1q_claims (claimed_by, claim_token, lease_until) VALUES ('run.1', 1, 0);
    INSERT INTO d1q_queues (name) VALUES ('q' || hex(randomblob(8)));
    INSERT INTO d1q_queues (name, rate_limit, rate_period_ms) VALUES (hex(randomblob(8)) || '*', 1, 1);
    INSERT INTO d1q_seen_queues (name) VALUES (hex(randomblob(8)));
    INSERT INTO d1q_periods VALUES (hex(randomblob(8)), 1, 1, 1);
    INSERT INTO d1q_lanes VALUES ('', 0, 'a', 0, hex(randomblob(8)));
    INSERT INTO d1q_schedules (name, declared_by) VALUES (hex(randomblob(8)), '[]');
    INSERT INTO d1q_runs (id, seq, source, started_at, alive_until) VALUES (hex(randomblob(8)), 1, 'cron', 0, 0);
    INSERT INTO d1q_operations (id, fingerprint, created_at) VALUES (hex(randomblob(8)), '', 0);
    INSERT INTO d1q_rejections VALUES (hex(randomblob(8)), 1, 0);
    INSERT INTO d1q_steps (job_id, seq, name, nth, sort, state, attempts, started_at, round, bytes, child_id)
    SELECT max(id), 1 + (SELECT count(*) FROM d1q_steps), 'a', 0, 'call', 'waiting', 1, 0, '', 0, iif(max(id) % 2, max(id), NULL) FROM d1q_jobs;
    INSERT INTO d1q_events (job_key, type) VALUES (hex(randomblob(8)), 'a');";

/// Every index has entries, and all of its entries are alike, so that it looks useless.
const A_FEW_ALIKE: &str = "
    INSERT INTO d1q_jobs (kind, serial_key, group_key, after_group, blocked_by, state, finished_at, run_at)
    SELECT 'a', 'line', 'group', 'other', iif(sort.key = 0, 1, NULL), iif(sort.key < 2, 'pending', 'succeeded'),
      iif(sort.key = 2, 1, NULL), '2040-01-01'
    FROM json_each('[0,0,0,0]') AS sort, json_each('[0,0,0]');";

fn statements() -> Vec<(String, String)> {
    let shipped =
        super::statements::ALL.iter().filter(|(name, _)| !ABOUT_STATISTICS.contains(name) && *name != "schema_tables");
    shipped.map(|(name, sql)| (name.to_string(), sql.replace("{select}", "SELECT 1"))).collect()
}

fn scans(db: &Connection, sql: &str) -> Vec<String> {
    let mut explain = db.prepare(&format!("EXPLAIN QUERY PLAN {sql}")).unwrap();
    let steps: Vec<String> = explain.raw_query().mapped(|row| row.get("detail")).map(Result::unwrap).collect();
    let is_temporary =
        |name: &str| ["MATERIALIZE", "CO-ROUTINE"].iter().any(|how| steps.contains(&format!("{how} {name}")));
    let is_costly = |step: &&String| {
        let reads_all = step.starts_with("SCAN ") || step.contains("AUTOMATIC") || step.contains("ANY(");
        reads_all
            && !step.contains("VIRTUAL TABLE")
            && !is_temporary(step.split(' ').nth(1).unwrap())
            && !BOUNDED.iter().any(|bounded| step.starts_with(bounded))
    };
    steps.iter().filter(is_costly).cloned().collect()
}

fn assert_no_scans(db: &Connection, when: &str) {
    let statements = statements();
    assert!(statements.len() > 30);
    let mut found = Vec::new();
    for (name, sql) in &statements {
        let mut scans = scans(db, sql);
        for _ in SCAN_CLAIMS.iter().filter(|known| *known == name) {
            scans.iter().position(|scan| scan == "SCAN d1q_claims").map(|place| scans.remove(place));
        }
        found.extend(scans.into_iter().map(|scan| format!("{when}: {name}.sql: {scan}")));
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

fn migrated() -> Connection {
    let db = Connection::open_in_memory().unwrap();
    db.execute_batch("PRAGMA foreign_keys = ON").unwrap();
    crate::model::MIGRATIONS.iter().for_each(|migration| db.execute_batch(migration.sql).unwrap());
    db
}

fn forget_statistics_if_noticed(db: &Connection) -> bool {
    let probe = statistics::probe("scans".into());
    let is_noticed = db.prepare(probe.sql()).unwrap().exists(["scans"]).is_err();
    if is_noticed {
        statistics::forget().iter().for_each(|statement| db.execute_batch(statement.sql()).unwrap());
    }
    is_noticed
}

#[test]
fn no_statement_scans_a_table_that_grows() {
    assert_no_scans(&migrated(), "without statistics");
}

#[test]
fn statistics_from_small_tables_either_cause_no_scan_or_are_noticed_and_forgotten() {
    for (rows, alike) in
        [0, 1, 2, 3, 5, 8, 12, 20, 30, 45, 70, 100, 300].into_iter().flat_map(|n| [(n, ""), (n, A_FEW_ALIKE)])
    {
        let db = migrated();
        let alike = if rows == 0 { "" } else { alike };
        db.execute_batch(&format!("{} {alike} ANALYZE; {ONE_OF_EACH}", ONE_OF_EACH.repeat(rows))).unwrap();

        let is_noticed = forget_statistics_if_noticed(&db);

        assert!(rows < 300 || !is_noticed, "sound statistics were dropped");
        assert_no_scans(&db, &format!("analysed at {rows} rows"));
    }
}

/// Most databases have many jobs before their first step or event.
#[test]
fn statistics_from_when_only_steps_or_events_were_few_cause_no_scan_either() {
    for (table, key) in [("d1q_steps", "seq"), ("d1q_events", "id")] {
        for rows in [0, 1, 2, 3, 5, 8, 12, 20, 45, 100] {
            let db = migrated();
            db.execute_batch(&format!("{} {A_FEW_ALIKE}", ONE_OF_EACH.repeat(300))).unwrap();
            let shrink = format!("DELETE FROM {table} WHERE {key} > {rows}");
            db.execute_batch(&format!("{shrink}; ANALYZE; {ONE_OF_EACH}")).unwrap();

            forget_statistics_if_noticed(&db);

            assert_no_scans(&db, &format!("analysed at {rows} rows of {table}"));
        }
    }
}

/// D1 keeps prepared statements, but SQLite plans one again for each value of a parameter that might change its plan.
/// `LIMIT :rows` is such a parameter, and `LIMIT +:rows` is not.
#[test]
fn no_statement_that_most_ticks_send_is_planned_again_for_its_parameters() {
    let db = migrated();
    let is_planned_again = |sql: &str| {
        let mut statement = db.prepare(sql).unwrap();
        (1..=statement.parameter_count()).for_each(|place| statement.raw_bind_parameter(place, 1).unwrap());
        drop(statement.raw_query().next());
        statement.get_status(StatementStatus::RePrepare) > 0
    };
    for name in MOST_TICKS.split_whitespace() {
        let (_, sql) = super::statements::ALL.iter().find(|(known, _)| *known == name).unwrap();
        assert!(!is_planned_again(sql), "{name}.sql");
    }
}
