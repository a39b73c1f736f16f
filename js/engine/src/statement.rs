//! Statements, in both directions.

use d1q::{Statement, db::Value, sql};
use serde::Deserialize;
use serde_json::{json, value::RawValue};

use crate::json::Maybe;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sql {
    sql: String,
    /// Raw, because serde_json may round a float's last digit.
    params: Vec<Box<RawValue>>,
    expect_changes: Option<u32>,
}

impl From<Sql> for Statement {
    fn from(given: Sql) -> Self {
        let bound = given.params.iter().map(|json| param(json.get())).fold(sql(given.sql), Self::bind);
        bound.maybe(given.expect_changes, Self::expect_changes)
    }
}

fn param(json: &str) -> Value {
    let value = match json.as_bytes().first() {
        Some(b'n') => Some(Value::Null),
        Some(b'"') => serde_json::from_str::<String>(json).ok().map(Value::from),
        Some(b'[') => serde_json::from_str::<Vec<u8>>(json).ok().map(Value::from),
        _ => json.parse::<f64>().ok().map(Value::from),
    };
    value.unwrap_or_else(|| Value::Unbindable("must be null, a number, text or bytes".into()))
}

pub fn to_json(statement: &Statement) -> Result<serde_json::Value, String> {
    let params = statement.params().iter().map(|value| match value {
        Value::Null => Ok(json!(null)),
        Value::Number(number) => Ok(json!(number)),
        Value::Text(text) => Ok(json!(text)),
        Value::Blob(bytes) => Ok(json!(bytes)),
        Value::Unbindable(why) => Err(why.clone()),
    });
    Ok(json!({ "sql": statement.sql(), "params": params.collect::<Result<Vec<_>, _>>()? }))
}
