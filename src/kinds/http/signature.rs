//! Signing by [Standard Webhooks](https://www.standardwebhooks.com).

use std::{fmt, str::FromStr};

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD},
};
use hmac::{Hmac, Mac};
use sha2::Sha256;

pub(super) const SECRET_PREFIX: &str = "whsec_";

/// A Standard Webhooks secret. Parse it from base64, with or without `whsec_` in front.
#[derive(Clone)]
pub struct SigningKey(Hmac<Sha256>);

/// It leaves out the secret.
impl fmt::Debug for SigningKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SigningKey").finish_non_exhaustive()
    }
}

impl SigningKey {
    pub(super) fn sign(&self, id: &str, timestamp: &str, body: &str) -> String {
        let mac = [id, ".", timestamp, ".", body].iter().fold(self.0.clone(), Mac::chain_update);
        format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()))
    }
}

impl FromStr for SigningKey {
    type Err = BadSecret;

    fn from_str(secret: &str) -> Result<Self, BadSecret> {
        let secret = secret.trim();
        let encoded = secret.strip_prefix(SECRET_PREFIX).unwrap_or(secret).trim_end_matches('=');
        let key = BASE64_STANDARD_NO_PAD.decode(encoded).ok().filter(|key| !key.is_empty()).ok_or(BadSecret)?;
        Hmac::new_from_slice(&key).map(Self).map_err(|_| BadSecret)
    }
}

/// Text that is not a [`SigningKey`]. It holds none of that text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BadSecret;

impl fmt::Display for BadSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a signing secret must be {SECRET_PREFIX} followed by base64")
    }
}

impl std::error::Error for BadSecret {}
