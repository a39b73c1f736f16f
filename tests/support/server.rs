use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::atomic::Ordering::Relaxed,
};

use d1q::{Statement, db::Reply};
use futures::channel::oneshot;

use super::{Delivery, Executor, Sqlite, die};

/// One batch, as it was sent.
pub struct Call {
    /// Its place among all calls, from 1.
    pub number: usize,
    /// The [`Host`](super::Host) that sent it.
    pub host: usize,
    pub sent_at: u64,
    pub statements: Vec<Statement>,
}

impl Call {
    pub fn mentions(&self, sql: &str) -> bool {
        self.statements.iter().any(|statement| statement.sql().contains(sql))
    }
}

type Answer = Result<Reply, String>;
type Script = Box<dyn FnMut(&Call) -> Delivery>;
type Observer = Box<dyn FnMut(&Call, &Answer)>;

/// SQLite at the far end of a network that can fail.
pub struct Server {
    pub sqlite: Rc<Sqlite>,
    pub executor: Rc<Executor>,
    /// The time that a call takes in each direction.
    pub latency_ms: Cell<u64>,
    /// How long the database works on each row that a batch writes, and on each ten that it reads. At first, no time.
    pub row_ms: Cell<f64>,
    /// It works on one batch at a time.
    busy_until: Cell<u64>,
    pub(super) calls: RefCell<Vec<Rc<Call>>>,
    pub(super) scripts: RefCell<Vec<Script>>,
    pub(super) observers: RefCell<Vec<Observer>>,
}

impl Server {
    pub fn new(sqlite: Rc<Sqlite>, executor: Rc<Executor>) -> Rc<Self> {
        let (row_ms, busy_until, calls, scripts, observers) = Default::default();
        Rc::new(Self { sqlite, executor, latency_ms: 1.into(), row_ms, busy_until, calls, scripts, observers })
    }

    /// Calls `observer` each time a call has reached the database, with what the database said.
    pub fn after_batch(&self, observer: impl FnMut(&Call, &Answer) + 'static) {
        self.observers.borrow_mut().push(Box::new(observer));
    }

    /// Runs a batch now, without faults and apart from the calls.
    pub fn execute(&self, statements: &[Statement]) -> Answer {
        // Of several databases, only the first has the clock's own time.
        self.sqlite.now.store(self.executor.clock.now(), Relaxed);
        let mut reply = self.sqlite.batch(statements)?;
        reply.duration_ms = self.row_ms.get() * (reply.rows_written + reply.rows_read / 10) as f64;
        Ok(reply)
    }

    pub async fn call(self: &Rc<Self>, host: usize, statements: &[Statement]) -> Answer {
        let answer = self.deliver(host, statements).await;
        self.executor.cpu().catch_up();
        answer
    }

    async fn deliver(self: &Rc<Self>, host: usize, statements: &[Statement]) -> Answer {
        let (clock, latency_ms) = (&self.executor.clock, self.latency_ms.get());
        let number = self.calls.borrow().len() + 1;
        let call = Rc::new(Call { number, host, sent_at: clock.now(), statements: statements.to_vec() });
        self.calls.borrow_mut().push(call.clone());
        let scripted =
            self.scripts.borrow_mut().iter_mut().map(|script| script(&call)).find(|d| *d != Delivery::Normal);
        let delivery = scripted.unwrap_or(Delivery::Normal);

        let (there_ms, back_ms) = match delivery {
            Delivery::Slow { there_ms, back_ms } => (there_ms, back_ms),
            Delivery::Late { after_ms, .. } => (latency_ms + after_ms, 0),
            _ => (0, 0),
        };
        let landing = (!matches!(delivery, Delivery::Dropped(_))).then(|| self.land(call, latency_ms + there_ms));
        if let Delivery::Dropped(error) | Delivery::ReplyLost(error) | Delivery::Late { error, .. } = delivery {
            clock.sleep(2 * latency_ms).await;
            return Err(error.into());
        }
        let answer = landing.unwrap().await.unwrap();
        clock.sleep(latency_ms + back_ms).await;
        match delivery {
            Delivery::Unanswered => std::future::pending().await,
            Delivery::KillsCaller => die(),
            _ => answer,
        }
    }

    /// A call cannot be cancelled, so it travels in a task that outlives its caller.
    fn land(self: &Rc<Self>, call: Rc<Call>, after_ms: u64) -> oneshot::Receiver<Answer> {
        let (server, arrival, (reply, landing)) =
            (self.clone(), self.executor.clock.sleep(after_ms), oneshot::channel());
        self.executor.spawn(async move {
            arrival.await;
            let answer = server.execute(&call.statements);
            server.observers.borrow_mut().iter_mut().for_each(|observer| observer(&call, &answer));
            let (clock, duration_ms) = (&server.executor.clock, answer.as_ref().map_or(0.0, |it| it.duration_ms));
            server.busy_until.update(|until| until.max(clock.now()) + duration_ms.round() as u64);
            clock.sleep(server.busy_until.get() - clock.now()).await;
            let _ = reply.send(answer);
        });
        landing
    }
}
