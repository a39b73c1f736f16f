//! Writes the TypeScript types of the options that the package takes.
//!
//! They are as a user writes them. The package's rules turn a `Duration` or a `Date` into milliseconds on the way here.

use expect_test::expect_file;
use ts_rs::{Config, TS};

use crate::{
    backoff::Waits,
    enqueue::JobToEnqueue,
    host::{DeclaredKind, DeclaredSchedule},
    steps::{EventWait, Work},
};

const HEADER: &str = r#"// Generated from Rust by `npm run types`.
import type { Duration } from "../input/rules.ts";
"#;

fn declare<T: TS>() -> String {
    format!("export {}\n", T::decl(&Config::new().with_large_int("number")))
}

#[test]
fn the_generated_types_are_current() {
    let parts = [
        HEADER.into(),
        declare::<JobToEnqueue>(),
        declare::<Waits>(),
        declare::<DeclaredKind>(),
        declare::<DeclaredSchedule>(),
        declare::<Work>(),
        declare::<EventWait>(),
    ];
    expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/../src/generated/options.ts")].assert_eq(&parts.join("\n"));
}
