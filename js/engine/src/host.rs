//! From what `defineQueue` was given to a [`Queue`].

use std::{rc::Rc, time::Duration};

use d1q::{
    Kind, Queue, Schedule, Settings,
    cloudflare::{D1, Workers, charged_to},
    meter::Account,
};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use worker::{Env, js_sys::Promise};

use crate::{
    attempt::{self, Running},
    backoff::Waits,
    json::{self, Maybe, Verbatim},
    webhook,
};

#[wasm_bindgen]
extern "C" {
    /// A queue's definition, with one invocation's environment and database.
    #[derive(Clone)]
    pub type Host;
    #[wasm_bindgen(method, getter)]
    pub fn env(this: &Host) -> Env;
    #[wasm_bindgen(method, getter, js_name = ownDb)]
    fn own_db(this: &Host) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn name(this: &Host) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn identity(this: &Host) -> String;
    #[wasm_bindgen(method, getter)]
    fn declaration(this: &Host) -> String;
    #[wasm_bindgen(method, catch)]
    fn variable(this: &Host, name: &str) -> Result<Option<String>, JsValue>;
    #[wasm_bindgen(method, js_name = callersAccount)]
    pub fn callers_account(this: &Host) -> Option<f64>;
    #[wasm_bindgen(method, catch)]
    pub fn start(this: &Host, place: usize, payload: &str, facts: &str, account: f64) -> Result<Running, JsValue>;
    #[wasm_bindgen(method, catch, js_name = startBatch)]
    pub fn start_batch(
        this: &Host,
        place: usize,
        payloads: &str,
        facts: &str,
        account: f64,
    ) -> Result<Running, JsValue>;
}

#[derive(Deserialize)]
struct Declaration {
    kinds: Vec<DeclaredKind>,
    builtins: Vec<Builtin>,
    schedules: Vec<DeclaredSchedule>,
    alerts: Option<String>,
    runners: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "KindSettings", optional_fields))]
pub struct DeclaredKind {
    #[cfg_attr(test, ts(skip))]
    name: String,
    #[cfg_attr(test, ts(skip))]
    is_webhook: bool,
    #[cfg_attr(test, ts(skip))]
    has_on_failure: bool,
    #[cfg_attr(test, ts(skip))]
    size: Option<usize>,
    /// How long an attempt may run: five minutes, or 20 seconds for a webhook.
    #[cfg_attr(test, ts(optional, type = "Duration"))]
    timeout: Option<u64>,
    /// The waits before its retries, in place of `D1Q_BACKOFF_MS`. A duration is the first of waits that double.
    #[cfg_attr(test, ts(optional, type = "Duration | Backoff"))]
    backoff: Option<Waits>,
    /// Fetches to set aside for each attempt. d1q counts them itself, so this is only for a very costly job, or for
    /// requests that it cannot see.
    fetches: Option<u32>,
    /// As `fetches`, for the handler's own calls to D1, KV, R2 or Durable Objects. Effects are free.
    calls: Option<u32>,
    #[cfg_attr(test, ts(skip))]
    database_only: Option<bool>,
    /// `false` keeps its jobs out of the 30 seconds that a `wake` has, for work that takes longer.
    wake: Option<bool>,
    /// The queue of its jobs, unless an enqueue names another.
    queue: Option<String>,
    /// The priority of its jobs, unless an enqueue gives another.
    priority: Option<i32>,
    /// How many attempts its jobs get, unless an enqueue says otherwise.
    max_attempts: Option<u32>,
    /// How long after they are due its jobs expire, unless an enqueue says otherwise.
    #[cfg_attr(test, ts(optional, type = "Duration"))]
    expires_in: Option<u64>,
    #[cfg_attr(test, ts(skip))]
    max_wait: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Builtin {
    Http,
    Sql,
    Sleep,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ScheduleSettings", optional_fields))]
pub struct DeclaredSchedule {
    #[cfg_attr(test, ts(skip))]
    name: String,
    cron: String,
    #[cfg_attr(test, ts(skip))]
    kind: String,
    #[cfg_attr(test, ts(skip))]
    payload: Verbatim,
    /// An IANA name. The default is UTC.
    timezone: Option<String>,
    queue: Option<String>,
    /// Makes no job for a slot while the schedule's last job is pending.
    skip_if_pending: Option<bool>,
    /// With several databases, makes a job in each of them. The default is in the first alone.
    in_every_database: Option<bool>,
}

impl Host {
    /// The queue without its handlers.
    pub fn bare_queue(&self) -> Result<Queue, d1q::Error> {
        let queue = if self.own_db().is_undefined() {
            Queue::new(&self.env())?
        } else {
            let settings = Settings::read(|name| self.variable(name).ok().flatten())?;
            Queue::on(Rc::new(D1::new(self.own_db())), Rc::new(Workers), settings)
                .identified_as(&self.identity())
                .in_env(&self.env())
        };
        match self.name() {
            Some(name) => queue.in_database(&name),
            None => Ok(queue),
        }
    }

    /// As `bare_queue`, for work that belongs in one database.
    pub fn single_queue(&self) -> Result<Queue, JsError> {
        let unchosen = || JsError::new("d1q: choose one of D1Q_DATABASES first, with forKey or inDatabase");
        Some(self.bare_queue()?).filter(|queue| !queue.spans_databases()).ok_or_else(unchosen)
    }

    /// As `json::promise`, for work that a handler may have asked for, and then pays for.
    pub fn promise<T: Serialize + 'static>(&self, work: impl Future<Output = Result<T, JsError>> + 'static) -> Promise {
        json::promise(charged_to(self.callers_account().map(Account::from_number), work))
    }

    pub fn queue(&self) -> Result<Queue, JsError> {
        self.with_handlers(self.bare_queue()?)
    }

    pub fn with_handlers(&self, bare: Queue) -> Result<Queue, JsError> {
        let Declaration { kinds, builtins, schedules, alerts, runners } = json::read(&self.declaration())?;
        let host = Rc::new(self.clone());
        let queue = kinds.into_iter().enumerate().fold(bare.whose_handlers_log_errors(), |queue, (place, kind)| {
            let (host, for_failure) = (host.clone(), kind.has_on_failure.then(|| host.clone()));
            let queue = queue.maybe(for_failure, |queue, host| {
                queue.on_failure(&*kind.name, move |job, failure| attempt::run(host.clone(), place, job, Some(failure)))
            });
            match kind.size {
                Some(size) => queue.handle_batch(kind, size, move |jobs| attempt::run_batch(host.clone(), place, jobs)),
                None => queue.handle(kind, move |job| attempt::run(host.clone(), place, job, None)),
            }
        });
        let queue = if runners == Some(false) { queue.without_runners() } else { queue };
        let queue = builtins.into_iter().fold(queue, |queue, builtin| match builtin {
            Builtin::Http => queue.with_http_kind(&self.env()),
            Builtin::Sql => queue.with_sql_kind(),
            Builtin::Sleep => queue.with_sleep_kind(),
        });
        Ok(schedules.into_iter().map(Schedule::from).fold(queue, Queue::schedule).maybe(alerts, Queue::alert_with))
    }
}

impl From<DeclaredKind> for Kind {
    fn from(declared: DeclaredKind) -> Self {
        Self::new(declared.name)
            .maybe(declared.is_webhook.then_some(webhook::TIMEOUT), Self::timeout)
            .maybe(declared.timeout.map(Duration::from_millis), Self::timeout)
            .maybe(declared.backoff, Self::backoff)
            .maybe(declared.database_only.filter(|&on| on), |kind, _| kind.database_only())
            .maybe(declared.wake.filter(|&on| !on), |kind, _| kind.without_wake())
            .maybe(declared.fetches, Self::fetches)
            .maybe(declared.calls, Self::calls)
            .maybe(declared.queue.as_deref(), Self::queue)
            .maybe(declared.priority, Self::priority)
            .maybe(declared.max_attempts, Self::max_attempts)
            .maybe(declared.expires_in.map(Duration::from_millis), Self::expires_in)
            .maybe(declared.max_wait.map(Duration::from_millis), Self::max_wait)
    }
}

impl From<DeclaredSchedule> for Schedule {
    fn from(declared: DeclaredSchedule) -> Self {
        Self::new(&declared.name, &declared.cron, &declared.kind, &declared.payload)
            .maybe(declared.timezone.as_deref(), Self::timezone)
            .maybe(declared.queue.as_deref(), Self::queue)
            .maybe(declared.skip_if_pending.filter(|&on| on), |schedule, _| schedule.skip_if_pending())
            .maybe(declared.in_every_database.filter(|&on| on), |schedule, _| schedule.in_every_database())
    }
}
