//! The parts of [`Queue`] and [`Job`] that speak `worker`'s types.

use std::rc::Rc;

use worker::{AbortController, AbortSignal, Context, Env, js_sys::Reflect};

use super::{D1, Network, Workers, js, meter};
use crate::{
    Error, Job, Queue, Settings,
    api::databases::{DEFAULT_NAME, Named},
    model::settings,
};

impl Queue {
    /// A queue on the D1 binding `DB`, or on those in `D1Q_DATABASES`, with the `D1Q_` variables of `env` and no
    /// handlers. If `D1Q_RUNNERS` is bound, its ticks and wakes go to those [runners](crate::runner).
    pub fn new(env: &Env) -> Result<Self, Error> {
        let list = js::binding(env, "D1Q_DATABASES").as_ref().map(js::text);
        let names = list.as_deref().map_or(Ok(Vec::new()), settings::database_names)?;
        Self::with_bindings(env, if names.is_empty() { &[DEFAULT_NAME] } else { &names })
    }

    /// As [`new`](Self::new), on the D1 binding called `name` alone.
    pub fn with_binding(env: &Env, name: &str) -> Result<Self, Error> {
        Self::with_bindings(env, &[name])
    }

    fn with_bindings(env: &Env, names: &[&str]) -> Result<Self, Error> {
        let settings = Settings::read(|variable| js::binding(env, variable).as_ref().map(js::text))?;
        let mut databases: Vec<Named> = Vec::new();
        for &name in names {
            let database = js::binding(env, name)
                .filter(|binding| Reflect::get(binding, &"batch".into()).is_ok_and(|batch| batch.is_function()))
                .ok_or_else(|| Error::Configuration(format!("{name} must be a D1 binding: see [[d1_databases]]")))?;
            databases.push((name.into(), Rc::new(D1::new(database))));
        }
        let queue = Self::across(databases, Rc::new(Workers), settings)?;
        Ok(queue.identified_as(&names.join(",")).in_env(env))
    }

    /// Meters the bindings of `env`, and uses its runners. [`Queue::new`] has done so already.
    #[doc(hidden)]
    pub fn in_env(self, env: &Env) -> Self {
        meter::watch_env(env);
        self.with_runners_of(env)
    }

    /// Registers `http`, `sql` and `sleep`.
    pub fn with_builtin_kinds(self, env: &Env) -> Self {
        self.with_http_kind(env).with_sql_kind().with_sleep_kind()
    }

    /// Registers `http`, with the `D1Q_SECRET_` variables and `D1Q_SERVICE_` bindings of `env`.
    pub fn with_http_kind(self, env: &Env) -> Self {
        self.with_http_kind_on(Rc::new(Network::new(env)))
    }

    /// Starts a [brief run](Self::run_briefly) that outlives the response, so that new jobs need not wait for a tick.
    /// Wakes that come close together in one isolate share a run. If it fails, that is logged and the next tick takes over.
    pub fn wake(&self, context: &Context) {
        if let Some(work) = self.wake_work() {
            context.wait_until(work);
        }
    }
}

impl<P> Job<P> {
    /// A signal for the handler's fetches, aborted when the attempt is [stopped](Self::on_stop).
    pub fn signal(&self) -> AbortSignal {
        let controller = AbortController::default();
        let signal = controller.signal();
        self.on_stop(move || controller.abort());
        signal
    }
}

impl From<Error> for worker::Error {
    fn from(error: Error) -> Self {
        Self::RustError(error.to_string())
    }
}
