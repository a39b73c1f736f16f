//! Following a list's cursor gives each row once.

use serde_json::{Value as Json, json};

use crate::{
    admin::{get, send},
    jobs::insert,
    support::World,
};

/// The `key` of every row of `/api/<list>`.
fn all(world: &World, list: &str, query: &str, key: &str) -> Vec<Json> {
    let (mut found, mut cursor) = (Vec::new(), String::new());
    for _ in 0..500 {
        let page = get(world, &format!("/api/{list}?{query}&cursor={cursor}"));
        found.extend(page[list].as_array().unwrap().iter().map(|row| row[key].clone()));
        let Some(next) = page["next_cursor"].as_str() else { return found };
        cursor = next.into();
    }
    panic!("{list}?{query} never ends");
}

#[test]
fn every_filter_lists_what_plain_sql_would() {
    let world = World::new();
    let columns = "kind, queue, priority, run_at, serial_key";
    let values = "'k' || (i % 3), 'q' || (i % 5), i % 2, iif(i % 7, NULL, '2099-01-01'), iif(i % 11, NULL, 'line')";
    insert(&world, 1500, columns, values);
    world.sql("UPDATE d1q_jobs SET state = iif(id % 8, 'failed', 'succeeded') WHERE id % 4 = 0");
    world.tick().unwrap();
    world.sql("UPDATE d1q_jobs SET state = iif(state = 'pending', 'failed', 'pending') WHERE id % 13 = 0");

    for state in ["", "pending", "failed", "succeeded", "unknown"] {
        for (kind, queue) in [("", ""), ("K1", ""), ("", "Q2"), ("k2", "q4"), ("none", "")] {
            let mut listed = all(&world, "jobs", &format!("state={state}&kind={kind}&queue={queue}&limit=37"), "id");
            listed.sort_by_key(Json::as_i64);
            let filter = [("state", state), ("kind", kind), ("queue", queue)]
                .map(|(column, value)| format!("('{value}' = '' OR {column} = '{value}')"));
            let rows = world.sql(&format!("SELECT id FROM d1q_jobs WHERE {} ORDER BY id", filter.join(" AND ")));
            assert_eq!(listed, rows.iter().map(|row| row["id"].clone()).collect::<Vec<_>>(), "{filter:?}");
        }
    }
}

#[test]
fn every_key_lists_what_plain_sql_would() {
    let world = World::new();
    let columns = "kind, idempotency_key, debounce_key, serial_key, group_key";
    let values = "'k' || (i % 2), 'x' || i, iif(i = 9, 'x7', NULL), iif(i % 3, NULL, 'x7'), iif(i % 5, NULL, 'x7')";
    insert(&world, 800, columns, values);
    world.sql("UPDATE d1q_jobs SET state = iif(id % 8, 'failed', 'succeeded') WHERE id % 4 = 0");
    let any =
        "idempotency_key GLOB 'x7*' OR 'x7' IN (debounce_key, group_key) OR serial_key = 'x7' AND state = 'pending'";
    for (key, condition) in [
        ("key=x7", "id = 7"),
        ("debounce_key=x7", "id = 9"),
        ("serial_key=x7", "serial_key = 'x7'"),
        ("group_key=+x7+", "group_key = 'x7'"),
        ("search=x7", any),
        ("search=%238", "id = 8"),
    ] {
        for (state, kind) in [("", ""), ("", "k1"), ("pending", ""), ("failed", "k0"), ("succeeded", "")] {
            let mut listed = all(&world, "jobs", &format!("{key}&state={state}&kind={kind}&limit=37"), "id");
            listed.sort_by_key(Json::as_i64);
            let filter = format!("({condition}) AND '{state}' IN ('', state) AND '{kind}' IN ('', kind)");
            let rows = world.sql(&format!("SELECT id FROM d1q_jobs WHERE {filter} ORDER BY id"));
            assert_eq!(listed, rows.iter().map(|row| row["id"].clone()).collect::<Vec<_>>(), "{key}: {filter}");
        }
    }
}

#[test]
fn spaces_count_in_a_key_that_has_them_and_a_row_shows_the_start_of_its_payload() {
    let world = World::new();
    insert(&world, 2, "kind, group_key, payload", "'a', iif(i = 1, 'g', 'g '), json_object('a', hex(zeroblob(500)))");
    assert_eq!(all(&world, "jobs", "group_key=g+", "id"), [2]);
    assert_eq!(all(&world, "jobs", "group_key=+g", "payload_start"), [format!("{{\"a\":\"{}", "0".repeat(194))]);
    assert_eq!(send(&world, "GET /api/jobs?key=a&group_key=g", Json::Null).0, 400);
}

#[test]
fn a_rare_state_kind_or_queue_is_on_the_first_page() {
    let world = World::new();
    insert(&world, 2, "kind, queue, state", "iif(i = 1, 'rare', 'common'), iif(i = 2, 'rare', 'common'), 'pending'");
    insert(&world, 1, "kind, state", "'common', 'failed'");
    insert(&world, 3000, "kind", "'common'");
    for (query, id) in [("kind=rare", 1), ("queue=+Rare+", 2), ("State=FAILED%20&database=DB", 3)] {
        assert_eq!(get(&world, &format!("/api/jobs?{query}"))["jobs"][0]["id"], id, "{query}");
    }
}

#[test]
fn a_value_that_cannot_be_read_is_refused_by_name() {
    for query in ["state=done", "limit=0", "limit=ten", "cursor=abc", "cursor=MCB4", "status=failed", "kind=a&kind=b"] {
        let (status, body) = send(&World::new(), &format!("GET /api/jobs?{query}"), Json::Null);
        let name = query.split_once('=').unwrap().0;
        assert!(status == 400 && body["message"].as_str().unwrap().contains(name), "{query}: {body}");
    }
}

#[test]
fn queues_are_listed_once_each_whatever_their_case_and_however_they_are_known() {
    let world = World::new();
    insert(&world, 90, "kind, queue", "'k' || (i % 4), printf(iif(i % 2, 'q%02d', 'Q%02d'), i % 45)");
    world.sql("INSERT INTO d1q_queues (name) VALUES ('Q07'), ('q45')");
    let names: Vec<_> =
        all(&world, "queues", "", "name").iter().map(|name| name.as_str().unwrap().to_lowercase()).collect();
    assert_eq!(names, (0..=45).map(|place| format!("q{place:02}")).collect::<Vec<_>>());
    assert_eq!(get(&world, "/api/queues")["queues"][7]["ready"]["count"], 2);
}

#[test]
fn runs_and_schedules_are_paged_and_a_bad_schedule_says_why() {
    let world = World::new();
    for place in 0..60 {
        world.sql(&format!("INSERT INTO d1q_schedules (name, cron) VALUES ('s{place}', '* * * * *')"));
        world.tick().unwrap();
    }
    assert_eq!(all(&world, "runs", "", "status"), ["ended"; 60]);
    let errors = all(&world, "schedules", "", "error");
    assert!(errors.len() == 60 && errors.iter().all(|error| error.as_str().unwrap().starts_with("kind")));
}

#[test]
fn each_part_of_pending_lists_the_jobs_that_the_overview_counts_and_can_be_cancelled_alone() {
    let world = World::new();
    insert(&world, 2, "kind, payload", r#"'sleep', '{"ms": 60000}'"#);
    insert(&world, 3, "kind, serial_key", "'other', 'seen'");
    insert(&world, 700, "kind, run_at", "'other', '2099-01-01'");
    let _run = world.spawn_tick();
    world.advance(1000);
    insert(&world, 2, "kind, serial_key", "'other', 'not yet seen'");

    let parts = [("running", vec![1, 2]), ("ready", vec![3, 706]), ("blocked", vec![4, 5, 707])];
    for (part, ids) in parts {
        let mut listed = all(&world, "jobs", &format!("state={part}&limit=1"), "id");
        listed.sort_by_key(Json::as_i64);
        assert_eq!(listed, ids, "{part}");
        assert_eq!(get(&world, "/api/overview")["counts"][part]["count"], ids.len(), "{part}");
        assert!(get(&world, &format!("/api/jobs?state={part}"))["next_cursor"].is_null(), "{part}");
        assert!(all(&world, "jobs", &format!("state={part}&queue=none"), "id").is_empty(), "{part}");
    }
    assert_eq!(all(&world, "jobs", "state=scheduled", "id").len(), 700);
    assert_eq!(send(&world, "POST /api/jobs/cancel", json!({ "state": "blocked" })).1["changed"], 3);
}
