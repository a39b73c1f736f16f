use futures::{FutureExt, StreamExt, future::LocalBoxFuture};
use worker::Env;

use super::{Network, js};
use crate::{
    Error, Loopback,
    kinds::http::{FetchError, Request, Transport},
};

const BINDING: &str = "D1Q_SELF";

/// The service binding from a Worker to itself, as a [`Loopback`].
#[derive(Clone, Debug)]
pub struct SelfBinding(Env);

impl SelfBinding {
    /// The `D1Q_SELF`, `D1Q_ADMIN_TOKEN` and `D1Q_ADMIN_PATH` of `env`.
    pub fn new(env: &Env) -> Self {
        Self(env.clone())
    }

    fn variable(&self, name: &str) -> String {
        js::binding(&self.0, name).as_ref().and_then(js::scalar).unwrap_or_default().trim().into()
    }

    async fn send(&self, target: &str) -> Result<String, String> {
        let mount = crate::admin::mount(&self.variable("D1Q_ADMIN_PATH"));
        let mut request = Request {
            // A service binding ignores the host.
            url: format!("https://d1q.invalid{mount}{target}"),
            method: "POST".into(),
            service: Some(BINDING.into()),
            ..Request::default()
        };
        request.headers.insert("authorization".into(), format!("Bearer {}", self.variable("D1Q_ADMIN_TOKEN")));
        let response = Network::new(&self.0).fetch(&request).await.map_err(|error| match error {
            // The runtime's text could quote the token.
            FetchError::Invalid(_) => "D1Q_ADMIN_TOKEN cannot be sent in a header".into(),
            FetchError::NoService(text) | FetchError::Network(text) => text,
        })?;
        Ok(String::from_utf8_lossy(&response.body.concat().await).into())
    }
}

impl Loopback for SelfBinding {
    fn check(&self) -> Result<(), Error> {
        let missing = if !Network::new(&self.0).has_service(BINDING) {
            "D1Q_SELF, a service binding to this Worker: see [[services]]"
        } else if self.variable("D1Q_ADMIN_TOKEN").is_empty() {
            "D1Q_ADMIN_TOKEN"
        } else {
            return Ok(());
        };
        Err(Error::Configuration(format!("D1Q_MAX_RUNS above 1 needs {missing}")))
    }

    fn post<'a>(&'a self, target: &'a str) -> LocalBoxFuture<'a, Result<String, String>> {
        self.send(target).boxed_local()
    }
}
