//! The built-in kinds. [`Queue::with_builtin_kinds`](crate::Queue::with_builtin_kinds) registers all three.

pub mod http;
mod sleep;
mod sql;

use crate::Failure;

/// A payload that does not fit its kind. `problem` starts with the field.
fn misfit(problem: impl std::fmt::Display) -> Failure {
    Failure::fatal(format!("payload: {problem}"))
}
