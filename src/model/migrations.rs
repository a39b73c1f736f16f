/// One file of d1q's schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Migration {
    /// The file's name, by which wrangler knows whether it has been applied.
    pub name: &'static str,
    /// Its statements.
    pub sql: &'static str,
}

macro_rules! migrations {
    ($($name:literal),* $(,)?) => {
        &[$(Migration { name: $name, sql: include_str!(concat!("../../migrations/", $name)) }),*]
    };
}

/// d1q's schema, oldest first. A release only ever adds to it.
///
/// Save this as `examples/migrations.rs` in your project. `cargo run --example migrations` then puts the files beside
/// your own migrations, and after an upgrade adds the new ones.
///
/// ```no_run
/// fn main() -> std::io::Result<()> {
///     std::fs::create_dir_all("migrations")?;
///     for migration in d1q::MIGRATIONS {
///         let path = std::path::Path::new("migrations").join(migration.name);
///         if !path.exists() {
///             std::fs::write(path, migration.sql)?;
///         }
///     }
///     Ok(())
/// }
/// ```
pub const MIGRATIONS: &[Migration] = migrations![
    "0001_d1q.sql",
    "0002_d1q_pacing.sql",
    "0003_d1q_urgent_queues.sql",
    "0004_d1q_bad_schedules.sql",
    "0005_d1q_runners.sql",
    "0006_d1q_expiry.sql",
    "0007_d1q_meta.sql",
    "0008_d1q_progress.sql",
    "0009_d1q_rounds.sql",
    "0010_d1q_steps.sql",
    "0011_d1q_paused_schedules.sql",
    "0012_d1q_last_attempt.sql",
    "0013_d1q_usage.sql",
    "0014_d1q_undos.sql",
    "0015_d1q_undoes.sql",
    "0016_d1q_retry_from.sql",
    "0017_d1q_unique_key.sql",
    "0018_d1q_unique_jobs.sql",
    "0019_d1q_patterns.sql",
    "0020_d1q_directory.sql",
    "0021_d1q_admitted.sql"
];

/// What a Worker needs of them. Looking a name up in [`MIGRATIONS`] would make it carry all their text.
pub(crate) const MIGRATION_NAMES: [&str; MIGRATIONS.len()] = {
    let mut names = [""; MIGRATIONS.len()];
    let (mut blank, mut rest) = (names.as_mut_slice(), MIGRATIONS);
    while let ([name, other_names @ ..], [migration, others @ ..]) = (blank, rest) {
        *name = migration.name;
        (blank, rest) = (other_names, others);
    }
    names
};

#[cfg(test)]
mod tests {
    #[test]
    fn every_file_in_migrations_is_listed_in_order() {
        let mut files: Vec<_> =
            std::fs::read_dir("migrations").unwrap().map(|file| file.unwrap().file_name()).collect();
        files.sort();
        assert_eq!(files, super::MIGRATIONS.iter().map(|migration| migration.name).collect::<Vec<_>>());
    }

    /// D1 splits a remote migration into statements itself, and has been reported to trip on these.
    #[test]
    fn no_comment_has_a_quote_or_a_semicolon() {
        for super::Migration { name, sql } in super::MIGRATIONS {
            assert!(!sql.contains("/*"), "{name} has a block comment");
            for (_, comment) in sql.lines().filter_map(|line| line.split_once("--")) {
                assert!(!comment.contains(['\'', '"', '`', ';']), "{name}:{comment}");
            }
        }
    }
}
