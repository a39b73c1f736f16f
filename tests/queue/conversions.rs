//! The conversions and common traits that Rust's API guidelines ask for.

use std::borrow::Cow;

use d1q::{Done, Job, JobRef, NewJob, admin::Admin, db::Value, kinds::http::Webhook, sql, testing::TestJob};
use serde_json::json;

use crate::support::World;

#[test]
fn a_record_serialises_with_nested_json_and_names_its_job() {
    let world = World::new();
    world.handle("echo", async |job: Job<()>| {
        job.progress(&[1])?;
        job.sleep(std::time::Duration::from_secs(3)).await;
        Ok(Done::new().result(&json!({ "big": u64::MAX })))
    });
    let key = String::from("k");
    world.enqueue(NewJob::new("echo", &json!({ "a": [1] })).idempotency_key(&key).meta(&json!({ "trace": "t" })));
    let get = |job: JobRef| world.block_on(async move |queue| queue.get(&job).await.unwrap().unwrap());
    let run = world.spawn_tick();
    world.advance(2500);
    let running = serde_json::to_value(get((&key).into())).unwrap();
    world.finish(&run);
    let record = get((&key).into());

    assert_eq!((&running["payload"], &running["meta"]), (&json!({ "a": [1] }), &json!({ "trace": "t" })));
    assert_eq!((&running["progress"], &running["result"]), (&json!([1]), &json!(null)));
    assert!(serde_json::to_string(&record).unwrap().contains(r#""result":{"big":18446744073709551615}"#));
    assert_eq!(get((&record).into()), record);
}

#[test]
fn small_numbers_and_borrowed_values_bind_as_their_plain_forms_do() {
    let (number, name, bytes) = (&7_i64, &Some(String::from("a")), &vec![1_u8]);
    let statement = sql("").bind(7_u8).bind(7_i8).bind(7_isize).bind(7_f32).bind(number);
    assert_eq!(statement.params(), vec![Value::Number(7.0); 5]);
    let statement = sql("").bind('a').bind(Cow::from("a")).bind(Box::<str>::from("a")).bind(name);
    assert_eq!(statement.params(), vec![Value::from("a"); 4]);
    assert_eq!(sql("").bind(bytes).bind(b"\x01").params(), vec![Value::from(vec![1]); 2]);
    assert!(matches!(f32::NAN.into(), Value::Unbindable(_)));
}

#[test]
fn the_main_types_can_be_debugged_and_show_no_secret() {
    let world = World::new();
    let queue = world.set("D1Q_ALERT_URL", "https://alerts.example/secret").queue();
    let job: Job<[u8; 1]> = TestJob::new(&[7]).build().unwrap();

    assert_eq!(format!("{queue:?}"), r#"Queue { databases: ["DB"], kinds: ["sql", "sleep"], schedules: [], .. }"#);
    assert_eq!(format!("{job:?}"), r#"Job { id: 1, kind: "test", attempt: 1, payload: [7], .. }"#);
    assert_eq!(format!("{:?}", job.step("pay")), r#"Step { name: "pay", branch: Branch(""), .. }"#);
    assert_eq!(format!("{:?}", Admin::with_token("secret").at("jobs")), r#"Admin { mount: "/jobs", .. }"#);
    assert_eq!(format!("{:?}", Webhook::new("https://mail.example/secret")), r#"Webhook { method: "POST", .. }"#);
}
