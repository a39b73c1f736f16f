use std::{
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use d1q::{
    Statement,
    db::{Database, Reply},
};
use futures::FutureExt;
use rusqlite::{Connection, functions::FunctionFlags};

/// The crate's own SQLite, with time and chance that a test decides.
pub struct Sqlite {
    database: d1q::sqlite::Sqlite,
    pub connection: Rc<Connection>,
    /// What `unixepoch()` reads.
    pub(super) now: Arc<AtomicU64>,
    /// The state behind `randomblob()`. `random()` stays real.
    pub(super) random: Arc<AtomicU64>,
}

impl Sqlite {
    /// A database with every migration applied.
    pub fn migrated() -> Rc<Self> {
        let sqlite = Self::empty();
        d1q::MIGRATIONS.iter().for_each(|migration| sqlite.database.migrate(migration.sql).unwrap());
        sqlite
    }

    pub fn empty() -> Rc<Self> {
        let database = d1q::sqlite::Sqlite::empty().unwrap();
        let sqlite = Self { connection: database.connection(), database, now: Arc::default(), random: Arc::default() };
        let now = sqlite.now.clone();
        sqlite.database.read_time_from(move || now.load(Relaxed)).unwrap();
        sqlite.replace_randomblob().unwrap();
        Rc::new(sqlite)
    }

    fn replace_randomblob(&self) -> rusqlite::Result<()> {
        let state = self.random.clone();
        self.connection.create_scalar_function("randomblob", 1, FunctionFlags::SQLITE_UTF8, move |call| {
            let mut random = fastrand::Rng::with_seed(state.load(Relaxed));
            let mut bytes = vec![0; call.get::<f64>(0)? as usize];
            random.fill(&mut bytes);
            state.store(random.get_seed(), Relaxed);
            Ok(bytes)
        })
    }

    /// Runs the statements as one transaction, now and without faults.
    pub fn batch(&self, statements: &[Statement]) -> Result<Reply, String> {
        self.database.batch(statements).now_or_never().unwrap()
    }
}
