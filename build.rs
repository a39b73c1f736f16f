//! Expands the `.sql` files under `src/` into `OUT_DIR`, so that a cold tick spends no CPU on it.
//!
//! `{name}` in one stands for `src/store/fragments/name.sql`, so that the fence, say, is written once.

use std::{
    collections::BTreeMap,
    env, fs, io,
    path::{Path, PathBuf},
};

type Files = BTreeMap<String, String>;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    let (mut statements, mut fragments) = (Files::new(), Files::new());
    collect(Path::new("src"), &mut statements, &mut fragments)?;
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?).join("sql");
    if out.exists() {
        fs::remove_dir_all(&out)?;
    }
    fs::create_dir(&out)?;
    statements.iter().try_for_each(|(name, sql)| fs::write(out.join(format!("{name}.sql")), expand(sql, &fragments)))
}

fn collect(folder: &Path, statements: &mut Files, fragments: &mut Files) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            collect(&path, statements, fragments)?;
        } else if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".sql")) {
            let files = if folder.ends_with("fragments") { &mut *fragments } else { &mut *statements };
            if files.insert(name.into(), without_comments(&fs::read_to_string(&path)?)).is_some() {
                return Err(io::Error::other(format!("two statements are called {name}.sql")));
            }
        }
    }
    Ok(())
}

/// Comments and indentation would be sent with every call.
fn without_comments(sql: &str) -> String {
    let code = sql.lines().map(|line| line.split_once("--").map_or(line, |(code, _)| code).trim());
    code.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

fn expand(sql: &str, fragments: &Files) -> String {
    fragments.iter().fold(sql.into(), |sql: String, (name, fragment)| {
        let gap = format!("{{{name}}}");
        if sql.contains(&gap) { sql.replace(&gap, &expand(fragment, fragments)) } else { sql }
    })
}
