//! Carries out what the engine decides: it sends batches, runs handlers, keeps the timer and writes the log.

pub mod around;
mod attempts;
pub mod handler;
pub mod job;
pub mod log;
mod payloads;
pub mod requests;
mod run;
pub mod runner;
pub mod runtime;
pub mod steps;
pub mod tick;
mod waiting;
pub mod wakes;
mod woken;

use std::rc::Rc;

use crate::{
    db::Database,
    engine::Limits,
    model::{Duties, Error, Kind, Settings, alert::AlertRoutes},
    store::schedule::Declaration,
};
use handler::{FailureHandler, Handler};
use requests::Runners;
use runtime::Runtime;

/// One database, with all that a run on it needs.
#[derive(Clone)]
pub struct DatabaseContext {
    /// The name of its binding.
    pub name: Rc<str>,
    /// Tells its queue's databases from others that go by the same names.
    pub identity: Option<Rc<str>>,
    pub db: Rc<dyn Database>,
    pub runtime: Rc<dyn Runtime>,
    pub runners: Option<Rc<dyn Runners>>,
    pub settings: Settings,
    pub handlers: Vec<Rc<Handler>>,
    pub failure_handlers: Vec<Rc<FailureHandler>>,
    pub alerts: AlertRoutes,
    pub declaration: Option<Declaration>,
}

impl DatabaseContext {
    pub fn duties(&self) -> Duties {
        Duties {
            identity: self.identity.as_deref().map(Into::into),
            kinds: self.handlers.iter().map(|handler| handler.kind.name.clone()).collect(),
            schedules: self.declaration.as_ref().map(|declaration| declaration.signature.clone()),
            alert_kind: self.alerts.kind.clone(),
        }
    }

    /// Refuses a kind that needs more than a run has.
    pub fn check(&self) -> Result<(), Error> {
        Limits::of(self.settings.plan).check(&self.kinds())
    }

    fn kinds(&self) -> Vec<Kind> {
        let kinds = self.handlers.iter().map(|handler| &handler.kind);
        kinds.map(|kind| Kind { has_on_failure: self.on_failure(kind).is_some(), ..kind.clone() }).collect()
    }

    fn on_failure(&self, kind: &Kind) -> Option<&Rc<FailureHandler>> {
        self.failure_handlers.iter().find(|handler| handler.kind.eq_ignore_ascii_case(&kind.name))
    }
}
