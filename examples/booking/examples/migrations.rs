//! Puts d1q's migrations beside the app's own. Run it again after an upgrade.

fn main() -> std::io::Result<()> {
    std::fs::create_dir_all("migrations")?;
    for migration in d1q::MIGRATIONS {
        let path = std::path::Path::new("migrations").join(migration.name);
        if !path.exists() {
            std::fs::write(path, migration.sql)?;
        }
    }
    Ok(())
}
