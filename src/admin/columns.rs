//! Columns that an answer passes on. Plain SQL can put almost anything in them, and a list must still be given.

use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};

pub type Row = serde_json::Map<String, serde_json::Value>;

/// An integer of any size. D1 rounds the largest beyond what an `i64` holds.
#[derive(Deserialize, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "number"))]
pub struct Integer(serde_json::Number);

/// Reads a column of JSON text as the value that it spells, or as the default if it spells none.
pub fn nested<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(deserializer: D) -> Result<T, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?
        .and_then(|json| serde_json::from_str(&json).ok())
        .unwrap_or_default())
}
