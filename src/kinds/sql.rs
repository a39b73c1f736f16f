use serde::Deserialize;
use serde_json::value::RawValue;

use super::misfit;
use crate::{Done, Job, Kind, Outcome, Queue, Statement, db::Value, sql};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Payload {
    statements: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `sql`")]
struct Entry {
    sql: String,
    /// Raw, so that a number is judged by its digits and not by what parsing left of them.
    params: Option<Vec<Box<RawValue>>>,
    /// A float, because `json_object` writes a bound 1 as `1.0`.
    expect_changes: Option<f64>,
}

impl Queue {
    /// Registers `sql`, which commits its payload's `statements` exactly once.
    pub fn with_sql_kind(self) -> Self {
        let kind = Kind::new("sql").database_only().calls(0);
        self.handle(kind, |job: Job<Payload>| std::future::ready(job.payload.into_effects()))
    }
}

impl Payload {
    fn into_effects(self) -> Outcome {
        self.statements.into_iter().enumerate().try_fold(Done::new(), |done, (place, entry)| {
            let effect = entry.into_statement().map_err(|problem| misfit(format!("statements[{place}].{problem}")))?;
            Ok(done.with(effect))
        })
    }
}

impl Entry {
    fn into_statement(self) -> Result<Statement, String> {
        if self.sql.trim().is_empty() {
            return Err("sql is empty".into());
        }
        let mut statement =
            self.params.iter().flatten().map(|json| param(json.get())).fold(sql(self.sql), Statement::bind);
        if let Some(rows) = self.expect_changes {
            if f64::from(rows as u32) != rows {
                return Err("expect_changes must be a whole number of rows".into());
            }
            statement = statement.expect_changes(rows as u32);
        }
        statement.check().map(|()| statement)
    }
}

/// What D1 would bind for this JSON value.
fn param(json: &str) -> Value {
    let value = match json.as_bytes().first() {
        Some(b'n') => Some(Value::Null),
        Some(b't' | b'f') => Some((json == "true").into()),
        Some(b'"') => serde_json::from_str::<String>(json).ok().map(Value::from),
        Some(b'[') => serde_json::from_str::<Vec<u8>>(json).ok().map(Value::from),
        Some(b'{') => None,
        _ if json.contains(['.', 'e', 'E']) => json.parse::<f64>().ok().map(Value::from),
        _ => json.parse::<i128>().ok().map(Value::from),
    };
    value.unwrap_or_else(|| Value::Unbindable("must be null, a boolean, a number, text or an array of bytes".into()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Failure, text};

    fn run(statements: &str) -> Outcome {
        text::parse::<Payload>(&format!(r#"{{"statements": {statements}}}"#)).map_err(misfit)?.into_effects()
    }

    #[test]
    fn params_bind_as_d1_binds_them() {
        let done =
            run(r#"[{"sql": "DELETE FROM t", "params": [42, 0.1, true, null, "é", [0, 255]], "expect_changes": 1.0}]"#);
        let expected = sql("DELETE FROM t").bind(42.0).bind(0.1).bind(1).bind(Value::Null).bind("é").bind(vec![0, 255]);
        assert_eq!(done, Ok(Done::new().with(expected.expect_changes(1))));
    }

    #[test]
    fn a_statement_that_cannot_run_as_written_fails_at_once_by_name() {
        for (entry, field) in [
            (r#"{"sql": "SELECT ?, ?", "params": [1, 9007199254740993]}"#, "statements[1].params[1]"),
            (r#"{"sql": "SELECT ?", "params": [1e999]}"#, "statements[1].params[0]"),
            (r#"{"sql": "SELECT ?", "params": [{"a": 1}]}"#, "statements[1].params[0]"),
            (r#"{"sql": "SELECT ?", "params": [[256]]}"#, "statements[1].params[0]"),
            (r#"{"sql": "DELETE FROM t", "expect_changes": -1}"#, "statements[1].expect_changes"),
            (r#"{"sql": "SELECT 1", "expect_changes": 1}"#, "statements[1].expect_changes"),
            (r#"{"sql": "DELETE FROM t", "expectChanges": 1}"#, "expectChanges"),
            (r#"{"sql": " "}"#, "statements[1].sql"),
        ] {
            let outcome = run(&format!(r#"[{{"sql": "SELECT 1"}}, {entry}]"#));
            assert!(matches!(&outcome, Err(Failure::Fatal(error)) if error.contains(field)), "{entry}: {outcome:?}");
        }
    }
}
