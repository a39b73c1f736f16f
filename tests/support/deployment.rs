use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
};

use d1q::{Queue, Settings, db::Database};

use super::{Host, Server, host::Log};

type Registration = Box<dyn Fn(Queue) -> Queue>;

/// The Worker's code and variables, from which each invocation is made.
pub struct Deployment {
    server: Rc<Server>,
    pub(super) variables: RefCell<BTreeMap<String, String>>,
    pub(super) registrations: RefCell<Vec<Registration>>,
    pub(super) random: RefCell<fastrand::Rng>,
    hosts: Cell<usize>,
    pub(super) log: Rc<Log>,
}

impl Deployment {
    pub fn new(server: Rc<Server>, random: fastrand::Rng) -> Rc<Self> {
        let (variables, registrations, hosts, log) = Default::default();
        Rc::new(Self { server, variables, registrations, random: random.into(), hosts, log })
    }

    pub fn settings(&self) -> Settings {
        Settings::read(|name| self.variables.borrow().get(name).cloned()).unwrap()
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
        let queue = Queue::on(database, host, self.settings());
        self.registrations.borrow().iter().fold(queue, |queue, register| register(queue))
    }
}
