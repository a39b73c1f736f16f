//! A job's payload is a JSON object. Serde writes a unit struct as `null`, so here it is `{}`.

use serde::{
    Serialize,
    de::{DeserializeOwned, IgnoredAny, value},
};

use super::json;

pub(crate) fn encode<P: Serialize>(payload: &P) -> Result<String, String> {
    let json = json::encode("payload", payload)?;
    Ok(if size_of::<P>() == 0 && json == "null" { "{}".into() } else { json })
}

/// A `P`, if that is a unit struct. Like a struct with no fields, it ignores those of `json`.
pub(crate) fn as_unit<P: DeserializeOwned>(json: &str) -> Option<P> {
    let fits = size_of::<P>() == 0 && serde_json::from_str::<IgnoredAny>(json).is_ok();
    fits.then(|| P::deserialize(value::UnitDeserializer::<value::Error>::new()).ok())?
}
