//! The `seen` of a change to a queue or a schedule. Those have no versions, so it gives the values that must still hold.

use super::{Problem, Request, columns::Row};
use crate::{store::raised, text};

/// What a guard raises, before the name of a field that has changed.
pub const LABEL: &str = "d1q-unseen-change:";

/// The JSON object that the request's guard compares, whose keys are all among `names`.
pub fn read(request: &Request, names: &[&str]) -> Result<Option<String>, Problem> {
    // Some of these changes need no body.
    if matches!(request.body.trim(), "" | "null") {
        return Ok(None);
    }
    let Some(json) = request.exact_field("seen")? else { return Ok(None) };
    let is_value = |value: &serde_json::Value| !value.is_array() && !value.is_object();
    let seen = serde_json::from_str::<Row>(json).ok();
    let seen = seen.filter(|seen| seen.iter().all(|(name, value)| names.contains(&name.as_str()) && is_value(value)));
    let refuse = || Problem::invalid(format!("seen must be an object with values for any of {}", names.join(", ")));
    Ok(Some(text::json(&seen.ok_or_else(refuse)?)))
}

/// The refusal, if a guard caused this error of the database.
pub fn refusal(cause: &str) -> Option<Problem> {
    let name = raised(cause, LABEL)?;
    Some(Problem::new(412, "changed", format!("nothing was changed: {name} is no longer what was seen")))
}
