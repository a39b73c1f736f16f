//! The dashboard's static files. `npm run build` makes them from `dashboard/` at the repository's root.

pub(super) struct File {
    pub content_type: &'static str,
    pub body: &'static str,
}

/// `path` is relative to the mount, so the page is `""`.
pub(super) fn file(path: &str) -> Option<File> {
    let (content_type, body) = match path {
        "" => ("text/html; charset=utf-8", include_str!("dashboard/index.html")),
        "app.js" => ("text/javascript; charset=utf-8", include_str!("dashboard/app.js")),
        "app.css" => ("text/css; charset=utf-8", include_str!("dashboard/app.css")),
        _ => return None,
    };
    Some(File { content_type, body })
}
