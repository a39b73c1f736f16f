//! Races and maps. Each of their branches has steps of its own.

use std::{
    fmt::{self, Display},
    future::{IntoFuture, poll_fn},
    pin::pin,
};

use futures::{
    FutureExt, StreamExt, TryStreamExt,
    future::{Either, LocalBoxFuture, select},
    stream::{self, FuturesUnordered},
};

use super::{
    Begun, Step, Steps,
    step::{ended, failure, parse},
};
use crate::{
    engine::replay::Order,
    model::{Failure, step},
};

/// One branch of a [race](Step::race) or a [map](Step::map). The names of its steps are its own.
#[derive(Clone)]
pub struct Branch {
    steps: Result<Steps, Failure>,
    path: step::Branch,
}

impl fmt::Debug for Branch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Branch").field(&self.path.path()).finish()
    }
}

impl Branch {
    /// The handler's own.
    pub(crate) fn outermost(steps: Result<Steps, Failure>) -> Self {
        Self { steps, path: step::Branch::default() }
    }

    /// Runs the branch of `group` that has this key.
    async fn run<F: Future>(group: &Begun, key: &str, start: impl FnOnce(Self) -> F) -> F::Output {
        let (path, polled) = (group.name().branch_for(key), &group.steps.0.polled_branch);
        let mut branch = pin!(start(Self { steps: Ok(group.steps.clone()), path: path.clone() }));
        poll_fn(|context| {
            let outer = polled.replace(path.clone());
            let output = branch.as_mut().poll(context);
            polled.replace(outer);
            output
        })
        .await
    }

    /// As [`Job::step`](crate::Job::step).
    pub fn step(&self, name: impl Into<String>) -> Step {
        Step::new(self.clone(), name.into())
    }

    pub(super) fn begin(&self, name: &str, order: Order) -> Result<Begun, Failure> {
        Ok(self.steps.as_ref().map_err(Failure::clone)?.begin(&self.path, name, order))
    }
}

impl Step {
    /// Runs [branches](Race::branch) until one ends, and gives what that gave. The others begin no more steps and take
    /// no event, their children are cancelled, and their steps are [undone](Self::undo).
    ///
    /// ```
    /// # async fn handler(job: d1q::Job<()>) -> Result<(), d1q::Failure> {
    /// let answer = (job.step("answer").race())
    ///     .branch("person", async |it| it.step("approval").wait_for_event::<bool>().await)
    ///     .branch("clock", async |it| it.step("limit").sleep(std::time::Duration::from_secs(60)).await.map(|()| None))
    ///     .await?;
    /// let is_approved = answer.winner == "person" && answer.value == Some(true);
    /// # Ok(()) }
    /// ```
    pub fn race<'a, T>(self) -> Race<'a, T> {
        Race { step: self, keys: Vec::new(), starts: Vec::new() }
    }

    /// Runs a branch for each item, up to [`concurrency`](Self::concurrency) at once, and gives their values in the
    /// items' order. No two items may have the same key. The first error ends the map, and its other branches.
    ///
    /// ```
    /// # async fn handler(job: d1q::Job<()>) -> Result<(), d1q::Failure> {
    /// let resize = async |id, it: d1q::Branch| it.step("one").call(d1q::NewJob::new("resize", &serde_json::json!({ "id": id }))).await;
    /// let sizes: Vec<u64> = job.step("resize").concurrency(20).map([7, 8, 9], |id| *id, resize).await?;
    /// # Ok(()) }
    /// ```
    pub async fn map<I, K, T>(
        self,
        items: impl IntoIterator<Item = I>,
        mut key: impl FnMut(&I) -> K,
        each: impl AsyncFn(I, Branch) -> Result<T, Failure>,
    ) -> Result<Vec<T>, Failure>
    where
        K: Display,
    {
        let (keys, items): (Vec<_>, Vec<_>) = items.into_iter().map(|item| (key(&item).to_string(), item)).unzip();
        let map = self.begin(Order::Map(keys.clone()))?;
        let concurrency = self.concurrency.unwrap_or(usize::MAX);
        if concurrency == 0 {
            return Err(failure(&map, "concurrency must be at least 1"));
        }
        let start = async |(place, (item, key)): (usize, (I, String))| {
            Ok((place, Branch::run(&map, &key, |branch| each(item, branch)).await?))
        };
        let branches = stream::iter(items.into_iter().zip(keys).enumerate()).map(start);
        let mut values: Vec<(usize, T)> =
            branches.buffer_unordered(concurrency).try_collect().await.inspect_err(|_: &Failure| map.map_failed())?;
        values.sort_unstable_by_key(|(place, _)| *place);
        Ok(values.into_iter().map(|(_, value)| value).collect())
    }
}

type Start<'a, T> = Box<dyn FnOnce(Branch) -> LocalBoxFuture<'a, Result<T, Failure>> + 'a>;

/// The branches of a [race](Step::race). Await it to run them.
#[must_use = "a race does nothing until it is awaited"]
pub struct Race<'a, T> {
    step: Step,
    keys: Vec<String>,
    starts: Vec<Start<'a, T>>,
}

impl<T> fmt::Debug for Race<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Race").field("step", &self.step).field("branches", &self.keys).finish()
    }
}

/// How a [race](Step::race) ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Won<T> {
    /// The name of the branch that ended first. It is the same in every replay.
    pub winner: String,
    /// What that branch gave.
    pub value: T,
}

impl<'a, T: 'a> Race<'a, T> {
    /// Adds a branch.
    pub fn branch<F>(mut self, name: impl Into<String>, run: impl FnOnce(Branch) -> F + 'a) -> Self
    where
        F: Future<Output = Result<T, Failure>> + 'a,
    {
        self.keys.push(name.into());
        self.starts.push(Box::new(|branch| run(branch).boxed_local()));
        self
    }

    async fn run(self) -> Result<Won<T>, Failure> {
        let Self { step, keys, starts } = self;
        let race = step.begin(Order::Race(keys.clone()))?;
        let start = async |(key, start): (String, Start<'a, T>)| {
            let value = Branch::run(&race, &key, start).await;
            (key, value)
        };
        let mut running: FuturesUnordered<_> = keys.into_iter().zip(starts).map(start).collect();
        let (mut decision, mut over) = (pin!(ended(&race)), Vec::new());
        // In a replay another branch may end first, and the stored winner still stands.
        let stored = loop {
            match select(decision.as_mut(), running.next()).await {
                Either::Left((stored, _)) => break stored,
                Either::Right((None, decision)) => break decision.await,
                Either::Right((Some((key, value)), _)) => {
                    race.branch_ended(&key);
                    over.push((key, value));
                }
            }
        };
        let winner: String = parse(&race, stored?)?;
        let mut won = stream::iter(over).chain(running).filter(|(key, _)| std::future::ready(*key == winner));
        let (winner, value) = won.next().await.ok_or_else(|| failure(&race, "the branch that won it is gone"))?;
        Ok(Won { winner, value: value? })
    }
}

impl<'a, T: 'a> IntoFuture for Race<'a, T> {
    type Output = Result<Won<T>, Failure>;
    type IntoFuture = LocalBoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        self.run().boxed_local()
    }
}
