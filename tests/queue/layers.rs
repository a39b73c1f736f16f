//! The shape of the crate, as docs/internals.md describes it.

use std::{fs, path::Path};

/// Each may import only from those before it.
const LAYERS: [&str; 8] = ["db", "model", "store", "meter", "engine", "fleet", "driver", "api"];
/// These import nothing of the crate's.
const HELPERS: [&str; 2] = ["sorted", "text"];

fn sources(folder: &Path) -> Vec<(String, String)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: std::path::PathBuf| match path.extension() {
        None => sources(&path),
        Some(extension) if extension == "rs" => vec![(path.display().to_string(), code(&path))],
        Some(_) => Vec::new(),
    };
    paths.flat_map(read).collect()
}

/// Without comments, whose links may point anywhere.
fn code(path: &Path) -> String {
    let text = fs::read_to_string(path).unwrap();
    text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// The first name of each path that begins with `crate::`, those in braces included.
fn imports(code: &str) -> Vec<String> {
    let mut names = Vec::new();
    for rest in code.split("crate::").skip(1) {
        let (mut depth, mut outer) = (0, String::new());
        for character in rest.chars() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            if depth <= 1 {
                outer.push(character);
            }
            if depth == 0 && !character.is_alphanumeric() && character != '_' {
                break;
            }
        }
        let first_name =
            |path: &str| path.split(|c: char| !c.is_alphanumeric()).find(|name| !name.is_empty()).map(Into::into);
        names.extend(outer.split(',').filter_map(first_name));
    }
    names
}

#[test]
fn imports_point_one_way() {
    for (place, layer) in LAYERS.iter().enumerate() {
        for (path, code) in sources(&Path::new("src").join(layer)) {
            for name in imports(&code) {
                assert!(
                    HELPERS.contains(&name.as_str()) || LAYERS[..=place].contains(&name.as_str()),
                    "{path} imports {name}"
                );
            }
        }
    }
}

#[test]
fn only_the_scheduler_uses_the_meter() {
    for (path, code) in sources(Path::new("src/engine")).into_iter().filter(|(path, _)| !path.contains("scheduler")) {
        assert!(!code.contains(" meter.") && !code.contains("meter()"), "{path} uses the meter");
    }
}

#[test]
fn the_engine_neither_waits_nor_has_shared_state_of_its_own() {
    for (path, code) in sources(Path::new("src/engine")) {
        for word in [".await", "Rc<", "Cell<", "Runtime"] {
            assert!(!code.contains(word), "{path} has {word}");
        }
    }
}
