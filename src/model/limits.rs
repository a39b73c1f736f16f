//! How much an attempt may store. The npm package applies the same limits before it copies anything into wasm.

use crate::text;

/// The schema refuses a longer payload.
pub(crate) const PAYLOAD_BYTES: usize = 1_000_000;
/// A longer error is cut.
pub const ERROR_BYTES: usize = 2000;
/// A longer result is cut, since the work is done.
pub const RESULT_BYTES: usize = 100_000;
/// A longer checkpoint fails its job.
pub const CHECKPOINT_BYTES: usize = 100_000;
/// A longer `meta` fails its job.
pub const META_BYTES: usize = 4000;
/// A longer progress is cut, like a result.
pub const PROGRESS_BYTES: usize = 2000;
/// The largest `size` of a batch handler.
pub const BATCH_JOBS: usize = 1000;
/// A longer value fails its step.
pub const STEP_VALUE_BYTES: usize = 1_000_000;
/// A longer name of a step, or type of an event, fails its job.
pub const STEP_NAME_BYTES: usize = 200;
/// So does a longer key of a map's item.
pub const BRANCH_KEY_BYTES: usize = 1000;
/// A step's error keeps its fields only if they are no longer than this.
pub const CAUSE_BYTES: usize = 10_000;
/// More steps fail their job.
pub const STEPS: usize = 10_000;
/// So do steps whose values and errors are longer in all.
pub const STEPS_BYTES: usize = 8_000_000;
/// More effects and children fail their job. It is half of what D1 takes in one batch.
pub const EFFECT_BYTES: usize = 16_000_000;

/// What is stored of a result that begins with `start` and has `bytes` bytes, which is too many. It is still JSON.
pub fn cut_result(start: &str, bytes: usize) -> String {
    format!(r#"{{ "truncated":true,"bytes":{bytes},"start":{}}}"#, text::json(&text::cut(start, 10_000)))
}

/// What is stored of a result that JSON cannot hold. Here and in a cut result, the space after the brace tells the note
/// from a handler's own JSON, which never has one.
pub fn refused_result(error: &str) -> String {
    format!(r#"{{ "refused":true,"error":{}}}"#, text::json(&error))
}

/// As [`cut_result`], for a progress. Escapes may double what is kept.
pub fn cut_progress(start: &str, bytes: usize) -> String {
    cut_result(text::cut(start, PROGRESS_BYTES / 4), bytes)
}

/// The error of a job whose checkpoint is over its limit.
pub fn checkpoint_error() -> String {
    format!("checkpoint is over {CHECKPOINT_BYTES} bytes")
}

/// The error of a job whose effects and children are over their limit.
pub fn effects_error() -> String {
    format!("its effects are over {EFFECT_BYTES} bytes: commit them a part at a time, with checkpoints")
}

/// The error of a step whose value is over its limit.
pub fn step_value_error() -> String {
    format!("its value is over {STEP_VALUE_BYTES} bytes: store it elsewhere, and return where")
}

pub(crate) fn steps_bytes_error() -> String {
    format!("the values of a job's steps may be at most {STEPS_BYTES} bytes in all")
}
