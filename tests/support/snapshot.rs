//! Time Travel. It copies rows and not pages, which keeps the schema and so the prepared statements.

use rusqlite::{params_from_iter, types::Value};

use super::Sqlite;

/// `sqlite_sequence` is last, because refilling the others moves it.
const TABLES: &str = "
    SELECT name, (SELECT group_concat('\"' || name || '\"') FROM pragma_table_info(tables.name))
    FROM sqlite_schema AS tables WHERE type = 'table' ORDER BY name = 'sqlite_sequence'";

/// Every row of every table.
pub struct Snapshot(Vec<Table>);

struct Table {
    name: String,
    columns: String,
    rows: Vec<Vec<Value>>,
}

impl Sqlite {
    pub fn snapshot(&self) -> Snapshot {
        let tables = self.select(TABLES, |row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?)));
        let copy = |(name, columns)| {
            let values = |row: &rusqlite::Row| (0..row.as_ref().column_count()).map(|place| row.get(place)).collect();
            Table { rows: self.select(&format!("SELECT {columns} FROM \"{name}\""), values), name, columns }
        };
        Snapshot(tables.into_iter().map(copy).collect())
    }

    pub fn restore(&self, snapshot: &Snapshot) {
        let refill = || {
            let transaction = self.connection.unchecked_transaction()?;
            snapshot.0.iter().try_for_each(|table| self.refill(table))?;
            transaction.commit()
        };
        // A row may point at a later one. The pragma is the last resort, as it discards the prepared statements.
        if refill().is_err() {
            self.connection.execute_batch("PRAGMA foreign_keys = OFF").unwrap();
            refill().unwrap();
            self.connection.execute_batch("PRAGMA foreign_keys = ON").unwrap();
        }
    }

    /// Reads rows as Rust values, with no JSON on the way.
    pub fn select<T>(&self, sql: &str, read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>) -> Vec<T> {
        let mut statement = self.connection.prepare_cached(sql).unwrap();
        statement.query_map([], read).unwrap().map(Result::unwrap).collect()
    }

    fn refill(&self, Table { name, columns, rows }: &Table) -> rusqlite::Result<()> {
        self.connection.prepare_cached(&format!("DELETE FROM \"{name}\""))?.execute([])?;
        let Some(first) = rows.first() else { return Ok(()) };
        let marks = vec!["?"; first.len()].join(",");
        let mut insert =
            self.connection.prepare_cached(&format!("INSERT INTO \"{name}\" ({columns}) VALUES ({marks})"))?;
        rows.iter().try_for_each(|row| insert.execute(params_from_iter(row)).map(drop))
    }
}
