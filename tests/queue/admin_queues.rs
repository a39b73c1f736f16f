//! Listing, counting, changing and removing queues through the API.

use serde_json::{Value as Json, json};

use crate::{
    admin::{get, send},
    jobs::insert,
    support::World,
};

/// Each queue as its name and its ready, scheduled and blocked jobs.
fn summary(answer: &Json) -> Vec<String> {
    let count = |count: &Json| format!("{}{}", count["count"], if count["more"] == true { "+" } else { "" });
    let line = |queue: &Json| {
        let counts = ["ready", "scheduled", "blocked"].map(|part| count(&queue[part]));
        format!("{} {}", queue["name"].as_str().unwrap().to_lowercase(), counts.join(" "))
    };
    answer["queues"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_queue_is_listed_when_its_jobs_are_all_delayed_blocked_or_not_yet_admitted() {
    let world = World::new();
    insert(&world, 4, "kind, queue, run_at", "'k', iif(i % 2, 'later', 'LATER'), '2099-01-01'");
    insert(&world, 3, "kind, queue, serial_key", "'k', 'line', 'key'");
    insert(&world, 2, "kind, queue, blocked_by", "'k', 'behind', 1");
    insert(&world, 1, "kind, queue, state", "'k', 'ended', 'cancelled'");
    for path in ["/api/queues", "/api/queues?exact=true"] {
        let answer = get(&world, path);
        assert_eq!(summary(&answer), ["behind 0 0 2", "later 0 4 0", "line 1 0 2"]);
        assert_eq!([&answer["complete"], &answer["jobs_at_most"]], [&json!(true), &json!(10)]);
    }
}

#[test]
fn counts_that_stop_early_say_so_and_an_exact_count_finds_the_rest() {
    let world = World::new();
    insert(&world, 1500, "kind, queue", "'k', 'busy'");
    insert(&world, 700, "kind, queue, run_at", "'k', 'busy', '2098-01-01'");
    insert(&world, 1, "kind, queue, run_at", "'k', 'hidden', '2099-01-01'");

    let (bounded, exact) = (get(&world, "/api/queues"), get(&world, "/api/queues?exact=true"));

    assert_eq!(summary(&bounded), ["busy 1000+ 250+ 0"]);
    assert_eq!(summary(&exact), ["busy 1500 700 0", "hidden 0 1 0"]);
    assert_eq!([&bounded["complete"], &exact["complete"]], [false, true]);
}

#[test]
fn ready_jobs_past_the_first_hundred_kinds_make_the_count_a_bound() {
    let world = World::new();
    insert(&world, 120, "kind", "'k' || i");
    assert_eq!(summary(&get(&world, "/api/queues")), ["default 100+ 0 0"]);
    assert_eq!(summary(&get(&world, "/api/queues?exact=1")), ["default 120 0 0"]);
}

#[test]
fn a_search_finds_any_part_of_a_name_and_goes_on_by_its_cursor() {
    let world = World::new();
    insert(&world, 700, "kind, queue", "'k', printf('Tenant-%03d', i)");
    insert(&world, 1, "kind, queue, run_at", "'k', 'z 100% Été', '2099-01-01'");
    let search = |text: &str| {
        let (mut found, mut cursor) = (Vec::new(), String::new());
        loop {
            let answer = get(&world, &format!("/api/queues?search={text}&cursor={cursor}"));
            found.extend(summary(&answer));
            let Some(next) = answer["next_cursor"].as_str() else { return found };
            cursor = next.into();
        }
    };
    assert_eq!(search("+NT-699+"), ["tenant-699 1 0 0"]);
    assert_eq!(search("%25+éTÉ"), ["z 100% été 0 1 0"]);
    assert_eq!([search("t-4").len(), search("").len(), search("_").len()], [100, 701, 0]);
}

#[test]
fn removing_a_queue_drops_its_pause_and_limits_and_keeps_its_jobs() {
    let world = World::new();
    world.sql("INSERT INTO d1q_queues (name, paused) VALUES ('mail', 1), ('other', 1)");
    insert(&world, 1, "kind, queue", "'k', 'mail'");
    for removed in [true, false] {
        assert_eq!(send(&world, "DELETE /api/queues/Mail", Json::Null), (200, json!({ "removed": removed })));
    }
    let answer = get(&world, "/api/queues");
    assert_eq!(summary(&answer), ["mail 1 0 0", "other 0 0 0"]);
    assert_eq!([&answer["queues"][0]["paused"], &answer["queues"][0]["has_row"]], [false, false]);
}

#[test]
fn a_padded_name_and_a_whole_number_with_a_point_mean_what_they_seem_to() {
    let world = World::new();
    world.query(d1q::set_queue(" mail ", d1q::QueueChange::new().paused(true))).unwrap();
    send(&world, "PATCH /api/queues/mail", json!({ "max_running": 2.0 }));
    let rows = world.sql("SELECT name, paused, max_running FROM d1q_queues");
    assert_eq!(rows, [json!({ "name": "mail", "paused": 1, "max_running": 2 })]);
}

#[test]
fn a_change_is_refused_unless_the_settings_that_were_seen_still_hold() {
    let world = World::new();
    world.sql("INSERT INTO d1q_queues (name, paused, max_running) VALUES ('mail', 1, 9223372036854775807)");
    let resume = |seen: Json| send(&world, "PATCH /api/queues/Mail", json!({ "paused": false, "seen": seen })).0;
    assert_eq!([resume(json!({ "max_running": null })), resume(json!({ "rate_limit": 1 }))], [412, 412]);
    assert_eq!([resume(json!({ "name": "mail" })), resume(json!([])), resume(json!({ "paused": [] }))], [400; 3]);
    assert_eq!(send(&world, "DELETE /api/queues/mail", json!({ "seen": { "paused": false } })).0, 412);
    assert_eq!(get(&world, "/api/queues/mail")["paused"], true);

    // The limit is as JavaScript gives it back.
    assert_eq!(
        resume(json!({ "paused": true, "max_running": 9_223_372_036_854_776_000_u64, "rate_limit": null })),
        200
    );
    assert_eq!(
        send(&world, "PATCH /api/queues/new", json!({ "seen": { "paused": false, "rate_limit": null } })).0,
        200
    );
}
