//! Carries out what the engine decides: it sends batches, runs handlers, keeps the timer and writes the log.

pub mod around;
mod attempts;
pub mod error_log;
pub mod fleet;
pub mod handler;
mod isolate;
pub mod job;
pub mod log;
mod run;
pub mod runtime;
pub mod state;
pub mod steps;
pub mod tick;
mod waiting;
pub mod wakes;
mod woken;

use std::rc::Rc;

use crate::{
    db::Database,
    engine::Limits,
    fleet::{Build, Duties},
    model::{Error, Kind, MIGRATION_NAMES, Settings, alert::AlertRoutes, run_id},
    store::schedule::Declaration,
};
use fleet::Runners;
use handler::{FailureHandler, Handler};
use runtime::Runtime;
use state::SharedState;

/// One database, with all that a run on it needs.
#[derive(Clone)]
pub struct DatabaseContext {
    /// The name of its binding.
    pub name: Rc<str>,
    /// Tells its queue's databases from others that go by the same names.
    pub identity: Option<Rc<str>>,
    /// Of the Worker, if that is known.
    pub version: Option<Rc<str>>,
    /// A handler is asking, whose run may be from before the last deploy.
    pub is_in_handler: bool,
    pub db: Rc<dyn Database>,
    pub runtime: Rc<dyn Runtime>,
    pub runners: Option<Rc<dyn Runners>>,
    pub settings: Settings,
    pub handlers: Vec<Rc<Handler>>,
    pub failure_handlers: Vec<Rc<FailureHandler>>,
    pub state: SharedState,
    /// Nothing else reports the errors that handlers return.
    pub logs_handler_errors: bool,
    pub alerts: AlertRoutes,
    pub declaration: Option<Declaration>,
}

impl DatabaseContext {
    fn build(&self) -> Build {
        let duties = Duties {
            identity: self.identity.as_deref().map(Into::into),
            kinds: self.handlers.iter().map(|handler| handler.kind.name.clone()).collect(),
            schedules: self.declaration.as_ref().map(|declaration| declaration.signature.clone()),
            alert_kind: self.alerts.kind.clone(),
        };
        let version = self.version.as_deref().map(Into::into);
        Build {
            version,
            schema: MIGRATION_NAMES.len(),
            duties,
            runners: self.settings.max_runs,
            is_paused: self.settings.paused,
        }
    }

    fn new_run_id(&self) -> String {
        run_id(self.runtime.now_ms(), self.runtime.random())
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
