//! Who may use the private routes.

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::{Problem, Request};

#[derive(Clone)]
pub enum Access {
    Nobody,
    /// The token's digest, so that comparing does not give away its length.
    Bearer([u8; 32]),
    Trusted,
}

impl Access {
    pub fn token(token: &str) -> Self {
        match token.trim() {
            "" => Self::Nobody,
            token => Self::Bearer(Sha256::digest(token).into()),
        }
    }

    pub fn check(&self, request: &Request) -> Result<(), Problem> {
        match self {
            Self::Nobody => Err(Problem::new(403, "no_token", "set D1Q_ADMIN_TOKEN to use this route")),
            Self::Bearer(digest) if bool::from(Sha256::digest(bearer(request)).ct_eq(digest)) => Ok(()),
            Self::Bearer(_) => Err(Problem::new(401, "unauthorized", "send Authorization: Bearer <D1Q_ADMIN_TOKEN>")),
            Self::Trusted if request.only_reads() || !is_cross_site(request) => Ok(()),
            Self::Trusted => Err(Problem::new(403, "cross_site", "a change cannot be sent from another site")),
        }
    }
}

fn bearer(request: &Request) -> &str {
    let credentials = request.header("authorization").and_then(|value| value.split_once(' '));
    credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, token)| token.trim())
}

/// A browser adds cookies to another site's form, but it also says where the form was. Other clients send neither.
fn is_cross_site(request: &Request) -> bool {
    match (request.header("sec-fetch-site"), request.header("origin")) {
        (Some(site), _) => !["same-origin", "none"].contains(&site),
        (None, Some(origin)) => origin.split_once("://").is_none_or(|(_, host)| Some(host) != request.header("host")),
        (None, None) => false,
    }
}
