//! The client that the handlers share, and what each of its errors means for a job.

use std::{rc::Rc, time::Duration};

use d1q::{
    Classify, Done, Failure, Job,
    cloudflare::Network,
    kinds::http::{BadSecret, Transport, Webhook},
};
use worker::Env;

/// Long enough for someone to mend a variable.
const WAIT_FOR_A_DEPLOY: Duration = Duration::from_secs(600);

pub struct Mailer {
    pub url: Option<String>,
    pub secret: Option<String>,
    /// The network, or a test's stand-in for it.
    pub transport: Rc<dyn Transport>,
}

impl Mailer {
    pub fn new(env: &Env) -> Self {
        let variable = |name| env.var(name).ok().map(|value| value.to_string());
        Self { url: variable("MAIL_URL"), secret: variable("MAIL_SECRET"), transport: Rc::new(Network::new(env)) }
    }

    /// Posts the job's payload, under the job's idempotency key.
    pub async fn send<P>(&self, recipient: &str, job: &Job<P>) -> Result<Done, MailError> {
        if recipient.trim().is_empty() {
            return Err(MailError::NoRecipient);
        }
        let mut mail = Webhook::new(self.url.as_ref().ok_or(MailError::NoUrl)?).body(job.raw_payload());
        if let Some(secret) = &self.secret {
            mail = mail.sign(secret.parse()?);
        }
        Ok(mail.send(job, &*self.transport).await?)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum MailError {
    #[error("the mail has no recipient")]
    NoRecipient,
    #[error("MAIL_URL is not set")]
    NoUrl,
    #[error("MAIL_SECRET cannot sign the mail")]
    BadSecret(#[from] BadSecret),
    /// What d1q has classified already, such as the mailer's status.
    #[error("{0}")]
    Classified(Failure),
}

impl From<Failure> for MailError {
    fn from(failure: Failure) -> Self {
        Self::Classified(failure)
    }
}

impl Classify for MailError {
    fn classify(&self, message: String) -> Failure {
        match self {
            Self::NoRecipient => Failure::fatal(message),
            Self::NoUrl | Self::BadSecret(_) => Failure::retry_after(WAIT_FOR_A_DEPLOY, message),
            Self::Classified(failure) => failure.clone(),
        }
    }
}
