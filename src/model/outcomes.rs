use super::{Done, Failure, KindDefaults, Outcome};

/// What a [batch handler](crate::Queue::handle_batch) answers. It converts from an [`Outcome`], which is then every
/// job's, or from a `Vec` with one for each job, in their order.
///
/// The effects and children of one outcome for all commit with all of the jobs or with none.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcomes {
    /// By the job's place. A job with none here has the `shared` one.
    pub(crate) each: Vec<Option<Outcome>>,
    pub(crate) shared: Option<Outcome>,
}

impl Outcomes {
    /// The failures among them. One that all of the jobs share is given once.
    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.each.iter().flatten().chain(&self.shared).filter_map(|outcome| outcome.as_ref().err())
    }

    /// An outcome for each of `jobs`. Of those that share one, the first carries its effects and children.
    pub(crate) fn into_each(self, jobs: usize) -> Vec<Outcome> {
        let Self { mut each, mut shared } = self.for_count(jobs);
        each.resize(jobs, None);
        let mut share = || {
            let bare = |done| Done { effects: Vec::new(), children: Vec::new(), ..done };
            let next = shared.clone().map(|outcome| outcome.map(bare));
            std::mem::replace(&mut shared, next)
        };
        each.into_iter().filter_map(|own| own.or_else(&mut share)).collect()
    }

    /// For a handler that was given only some of the jobs. `refused` has an entry for every job: why it was left out,
    /// or `None` if the handler had it.
    #[doc(hidden)]
    pub fn among(self, refused: Vec<Option<Failure>>) -> Self {
        let given = refused.iter().filter(|failure| failure.is_none()).count();
        let Self { each, shared } = self.for_count(given);
        let mut answered = each.into_iter();
        let each = refused.into_iter().map(|failure| failure.map(Err).or_else(|| answered.next().flatten())).collect();
        Self { each, shared }
    }

    /// About what they take until they are written.
    pub(crate) fn bytes(&self) -> usize {
        self.each.iter().flatten().chain(&self.shared).flatten().map(Done::bytes).fold(0, usize::saturating_add)
    }

    pub(crate) fn fill_children(&mut self, defaults: &KindDefaults) {
        let outcomes = self.each.iter_mut().chain([&mut self.shared]).flatten();
        outcomes.flatten().for_each(|done| done.fill_children(defaults));
    }

    /// Fails every job if the handler has miscounted, since no outcome could be matched to its job.
    pub(crate) fn for_count(self, jobs: usize) -> Self {
        match self.each.len() {
            outcomes if outcomes == jobs || outcomes == 0 && self.shared.is_some() => self,
            outcomes => Self::from(Outcome::Err(Failure::Fatal(format!(
                "its batch handler gave {outcomes} outcomes for {jobs} jobs: give one for each, or one for all"
            )))),
        }
    }
}

impl From<Outcome> for Outcomes {
    fn from(shared: Outcome) -> Self {
        Self { each: Vec::new(), shared: Some(shared) }
    }
}

impl From<Vec<Outcome>> for Outcomes {
    fn from(each: Vec<Outcome>) -> Self {
        Self { each: each.into_iter().map(Some).collect(), shared: None }
    }
}

/// So that `?` works in a handler that answers for each job.
impl From<Result<Vec<Outcome>, Failure>> for Outcomes {
    fn from(each: Result<Vec<Outcome>, Failure>) -> Self {
        each.map_or_else(|failure| Outcome::Err(failure).into(), Self::from)
    }
}

/// Why a job is about to end, as [`on_failure`](crate::Queue::on_failure) is told.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobFailure {
    /// `failed` or `unknown`.
    pub state: &'static str,
    /// The job's `error`.
    pub error: String,
}
