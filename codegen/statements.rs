//! Turns the `.sql` files under `src/` into Rust, so that a cold tick spends no CPU on them.
//!
//! `{name}` in one stands for `src/store/fragments/name.sql`, so that the fence, say, is written once. `:name` is a
//! parameter. D1 binds only by number, so each statement becomes a struct with a field for each of its parameters.

use std::{collections::BTreeMap, fs, io, path::Path};

type Files = BTreeMap<String, String>;

pub fn as_rust() -> io::Result<String> {
    let (mut statements, mut fragments) = (Files::new(), Files::new());
    collect(Path::new("src"), &mut statements, &mut fragments)?;
    let (mut rust, mut all) = (String::new(), String::new());
    for (name, sql) in &statements {
        let (sql, parameters) = number_parameters(&expand(sql, &fragments));
        rust += &declare(name, &sql, &parameters);
        all += &format!("({name:?}, r#{name}::SQL),");
    }
    rust += &format!("#[cfg(test)] pub const ALL: &[(&str, &str)] = &[{all}];\n");
    Ok(rust)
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

/// Replaces each `:name` with `?n`, and gives the names in the order of their numbers.
fn number_parameters(sql: &str) -> (String, Vec<String>) {
    let mut names: Vec<String> = Vec::new();
    let mut parts: Vec<String> = sql.split('\'').map(Into::into).collect();
    // Every second part is inside quotes, where a colon is text.
    for code in parts.iter_mut().step_by(2) {
        let mut pieces = code.split(':');
        let mut numbered = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) =
                piece.split_at(piece.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(piece.len()));
            let place = names.iter().position(|known| known == name).unwrap_or_else(|| {
                names.push(name.into());
                names.len() - 1
            });
            numbered += &format!("?{}{rest}", place + 1);
        }
        *code = numbered;
    }
    (parts.join("'"), names)
}

fn declare(name: &str, sql: &str, parameters: &[String]) -> String {
    let fields: String = parameters.iter().map(|field| format!("pub {field}: Value,")).collect();
    let values: String = parameters.iter().map(|field| format!("self.{field},")).collect();
    format!(
        "pub struct r#{name} {{ {fields} }}
        impl r#{name} {{
            pub const SQL: &str = {sql:?};
            #[allow(dead_code)] pub const PARAMETERS: &[&str] = &{parameters:?};
            pub fn statement(self) -> Statement {{ Statement::with_params(Self::SQL, &[{values}]) }}
        }}\n"
    )
}
