//! What names a run and its batches. It does without `format!`, which a cold idle tick would compile only for this.

/// What began a run, which decides how long it may live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Cron,
    Wake,
    Runner,
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cron => "cron",
            Self::Wake => "wake",
            Self::Runner => "runner",
        }
    }
}

/// Who made a run, as its row in the ledger says.
#[derive(Clone)]
pub struct Origin {
    pub source: Source,
    /// The runner's number.
    pub runner: Option<u32>,
    /// Why a tick or a wake made it although runners are bound.
    pub runner_error: Option<String>,
}

/// An earlier run of a runner, which did not end well.
#[derive(Clone)]
pub struct DeadRun {
    pub id: String,
    /// The runner now has another version of its Worker, so no job is to blame.
    pub was_deployed: bool,
}

/// One batch of one run: the run's id, a dot and the batch's number.
#[derive(Clone, Debug)]
pub struct OperationId(String);

/// Ids sort by the time at which their runs began.
pub fn run_id(began_at: u64, random: u64) -> String {
    let [_, _, time @ ..] = began_at.to_be_bytes();
    hex::encode(time) + &hex::encode(random.to_be_bytes())
}

impl OperationId {
    pub fn new(run: &str, seq: u32) -> Self {
        Self([run, ".", itoa::Buffer::new().format(seq)].concat())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn run(&self) -> &str {
        self.0.split_once('.').unwrap_or_default().0
    }

    /// The text that this batch's guard called `name` raises. It holds a random id, so no user's SQL can forge it.
    pub fn label(&self, name: &str) -> String {
        ["d1q ", &self.0, " ", name, " "].concat()
    }
}
