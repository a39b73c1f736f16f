//! Runs a batch as D1 does, and words its errors as D1 does, since a run decides what to do next by their text.

use rusqlite::{Connection, ErrorCode, Row, StatementStatus, types::ValueRef};
use serde_json::{Map, Value as Json};

use crate::{
    db::{Reply, Statement, Value},
    text,
};

/// SQLite does not count rows read. This many steps of its virtual machine stand for one.
const STEPS_PER_ROW_READ: u64 = 10;

pub fn run(connection: &Connection, statements: &[Statement]) -> Result<Reply, String> {
    let (transaction, mut reply) = (connection.unchecked_transaction().map_err(d1_text)?, Reply::default());
    for statement in statements {
        let changes_before = connection.total_changes();
        run_one(connection, statement, &mut reply)?;
        reply.rows_written_by.push(connection.total_changes().saturating_sub(changes_before));
    }
    transaction.commit().map_err(d1_text)?;
    reply.rows_written = reply.rows_written_by.iter().copied().fold(0, u64::saturating_add);
    Ok(reply)
}

fn run_one(connection: &Connection, statement: &Statement, reply: &mut Reply) -> Result<(), String> {
    refuse_as_d1_does(statement.sql())?;
    let mut prepared = match connection.prepare_cached(statement.sql()) {
        Err(rusqlite::Error::MultipleStatement) if statement.params().is_empty() => {
            reply.rows.extend(statement.wants_rows().then(|| "[]".into()));
            return connection.execute_batch(statement.sql()).map_err(d1_text);
        }
        prepared => prepared.map_err(d1_text)?,
    };
    if prepared.parameter_count() != statement.params().len() {
        return Err("D1_ERROR: Wrong number of parameter bindings for SQL query.".into());
    }
    for (value, number) in statement.params().iter().zip(1_usize..) {
        prepared.raw_bind_parameter(number, bindable(value)?).map_err(d1_text)?;
    }
    prepared.reset_status(StatementStatus::VmStep);
    let (mut rows, mut found) = (prepared.raw_query(), Vec::new());
    while let Some(row) = rows.next().map_err(d1_text)? {
        if statement.wants_rows() {
            found.push(object(row).map_err(d1_text)?);
        }
    }
    drop(rows);
    let steps = u64::from(prepared.get_status(StatementStatus::VmStep).cast_unsigned());
    reply.rows_read = reply.rows_read.saturating_add(steps / STEPS_PER_ROW_READ);
    reply.rows.extend(statement.wants_rows().then(|| text::json(&found)));
    Ok(())
}

fn object(row: &Row) -> rusqlite::Result<Map<String, Json>> {
    let names = row.as_ref().column_names().enumerate();
    names.map(|(place, name)| Ok((name.into(), json(row.get_ref(place)?)))).collect()
}

fn refuse_as_d1_does(sql: &str) -> Result<(), String> {
    let verb = sql.split([' ', '\n', '\t', ';']).find(|word| !word.is_empty());
    let verb = verb.ok_or("D1_ERROR: SQL code did not contain a statement.")?;
    if ["begin", "commit", "end", "rollback", "savepoint", "release"].iter().any(|v| verb.eq_ignore_ascii_case(v)) {
        return Err("D1_ERROR: To execute a transaction, please use the state.storage.transaction() API.".into());
    }
    Ok(())
}

fn bindable(value: &Value) -> Result<ValueRef<'_>, String> {
    Ok(match value {
        Value::Null => ValueRef::Null,
        Value::Number(number) => ValueRef::Real(*number),
        Value::Text(text) => ValueRef::Text(text.as_bytes()),
        Value::Blob(bytes) => ValueRef::Blob(bytes),
        Value::Unbindable(why) => return Err(format!("D1_TYPE_ERROR: {why}")),
    })
}

/// As JavaScript writes it: every number passes through a double, and a whole one has no fraction.
fn json(value: ValueRef) -> Json {
    match value {
        ValueRef::Null => Json::Null,
        ValueRef::Integer(integer) => (integer as f64 as i64).into(),
        ValueRef::Real(number) if number as i64 as f64 == number => (number as i64).into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => bytes.into(),
    }
}

pub fn d1_text(error: rusqlite::Error) -> String {
    let code = match error.sqlite_error_code() {
        Some(ErrorCode::ConstraintViolation) => "SQLITE_CONSTRAINT",
        Some(ErrorCode::TooBig) => "SQLITE_TOOBIG",
        Some(ErrorCode::TypeMismatch) => "SQLITE_MISMATCH",
        _ => "SQLITE_ERROR",
    };
    match error {
        rusqlite::Error::SqlInputError { msg, offset, .. } => format!("D1_ERROR: {msg} at offset {offset}: {code}"),
        other => format!("D1_ERROR: {other}: {code}"),
    }
}
