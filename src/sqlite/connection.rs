//! A connection that is set up as D1's is.

use rusqlite::{
    Connection, Result,
    config::DbConfig,
    functions::FunctionFlags,
    limits::Limit,
    types::{Value, ValueRef},
};

const D1_LIMITS: [(Limit, i32); 8] = [
    (Limit::SQLITE_LIMIT_LENGTH, 2_000_000),
    (Limit::SQLITE_LIMIT_SQL_LENGTH, 100_000),
    (Limit::SQLITE_LIMIT_COLUMN, 100),
    (Limit::SQLITE_LIMIT_EXPR_DEPTH, 100),
    (Limit::SQLITE_LIMIT_COMPOUND_SELECT, 5),
    (Limit::SQLITE_LIMIT_FUNCTION_ARG, 32),
    (Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 50),
    (Limit::SQLITE_LIMIT_VARIABLE_NUMBER, 100),
];

pub fn open() -> Result<Connection> {
    let connection = Connection::open_in_memory()?;
    connection.pragma_update(None, "foreign_keys", "ON")?;
    connection.pragma_update(None, "temp_store", "MEMORY")?;
    connection.set_prepared_statement_cache_capacity(256);
    // Otherwise SQLite plans a cached statement again for each new value of a LIMIT.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    for (limit, value) in D1_LIMITS {
        connection.set_limit(limit, value)?;
    }
    Ok(connection)
}

/// Makes `unixepoch` read `now_ms`. With modifiers it stays real, as does `datetime('now')`.
pub fn replace_unixepoch(connection: &Connection, now_ms: impl Fn() -> u64 + Clone + Send + 'static) -> Result<()> {
    let once_a_statement = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    for arguments in [0, 1] {
        let now_ms = now_ms.clone();
        connection.create_scalar_function("unixepoch", arguments, once_a_statement, move |call| {
            match if call.is_empty() { "now".into() } else { call.get_raw(0) } {
                ValueRef::Text(b"subsec") => Ok(Value::Real(now_ms() as f64 / 1000.0)),
                ValueRef::Text(b"now") => Ok(Value::Integer((now_ms() / 1000).cast_signed())),
                // Only another connection still has SQLite's own function.
                other => Connection::open_in_memory()?.query_row("SELECT unixepoch(?)", [other], |row| row.get(0)),
            }
        })?;
    }
    Ok(())
}
