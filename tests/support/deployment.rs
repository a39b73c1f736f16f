use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
};

use d1q::{Queue, Settings, db::Database};

use super::{Host, Server, host::Log};

type Registration = Box<dyn Fn(Queue) -> Queue>;

/// What an object keeps of a version that has been replaced: its first so many registrations, and its `D1Q_PAUSED`.
type Replaced = (usize, Option<String>);

/// The Worker's code and variables, from which each invocation is made.
pub struct Deployment {
    server: Rc<Server>,
    pub(super) variables: RefCell<BTreeMap<String, String>>,
    pub(super) registrations: RefCell<Vec<Registration>>,
    pub(super) random: RefCell<fastrand::Rng>,
    hosts: Cell<usize>,
    /// By version. The present one comes after the last of these.
    replaced: RefCell<Vec<Replaced>>,
    /// The version that queues are being made of, if that is not the present one.
    acting_as: Cell<Option<usize>>,
    /// Whether the Worker has a binding that tells it its version.
    pub knows_version: Cell<bool>,
    pub(super) log: Rc<Log>,
}

impl Deployment {
    pub fn new(server: Rc<Server>, random: fastrand::Rng) -> Rc<Self> {
        let (variables, registrations, hosts, log, replaced, acting_as) = Default::default();
        Rc::new(Self {
            server,
            variables,
            registrations,
            random: random.into(),
            hosts,
            log,
            replaced,
            acting_as,
            knows_version: true.into(),
        })
    }

    pub fn settings(&self) -> Settings {
        let variable = |name: &str| match self.acting() {
            Some((_, paused)) if name == "D1Q_PAUSED" => paused,
            _ => self.variables.borrow().get(name).cloned(),
        };
        Settings::read(variable).unwrap()
    }

    pub fn version(&self) -> usize {
        self.replaced.borrow().len()
    }

    /// Later registrations, and `D1Q_PAUSED`, are of a new version.
    pub fn begin_version(&self) {
        let present = (self.registrations.borrow().len(), self.variables.borrow().get("D1Q_PAUSED").cloned());
        self.replaced.borrow_mut().push(present);
    }

    /// Has `make` make its queue of `version`.
    pub fn as_version<T>(&self, version: usize, make: impl FnOnce() -> T) -> T {
        self.acting_as.set(Some(version));
        let made = make();
        self.acting_as.set(None);
        made
    }

    fn acting(&self) -> Option<Replaced> {
        self.replaced.borrow().get(self.acting_as.get()?).cloned()
    }

    /// A new invocation.
    pub fn host(&self) -> Rc<Host> {
        let (id, random) = (self.hosts.replace(self.hosts.get() + 1), self.random.borrow_mut().fork().into());
        let (skew_ms, last_line) = Default::default();
        Rc::new(Host { id, skew_ms, last_line, server: self.server.clone(), random, log: self.log.clone() })
    }

    pub fn queue_on(&self, host: Rc<Host>) -> Queue {
        self.queue_through(host.clone(), host)
    }

    /// The same, with something else in place of the host's own way to the database.
    pub fn queue_through(&self, database: Rc<dyn Database>, host: Rc<Host>) -> Queue {
        let version = self.knows_version.get().then(|| self.acting_as.get().unwrap_or(self.version()).to_string());
        let queue = Queue::on(database, host, self.settings()).of_version(version.as_deref());
        let registered = self.acting().map_or(usize::MAX, |(registered, _)| registered);
        self.registrations.borrow().iter().take(registered).fold(queue, |queue, register| register(queue))
    }
}
