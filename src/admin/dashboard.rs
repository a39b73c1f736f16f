//! The dashboard's static files.

pub struct File {
    pub content_type: &'static str,
    pub body: &'static str,
}

pub fn file(path: &str) -> Option<File> {
    path.is_empty().then_some(File { content_type: "text/html; charset=utf-8", body: "<!doctype html><title>d1q</title>" })
}
