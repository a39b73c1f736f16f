//! Calls and fetches: the two kinds of request that Cloudflare counts in an invocation.

use serde::{Deserialize, Serialize};

/// So many calls and fetches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub calls: u32,
    pub fetches: u32,
}

impl Usage {
    pub const NONE: Self = Self { calls: 0, fetches: 0 };
    pub const CALL: Self = Self { calls: 1, fetches: 0 };
    pub const FETCH: Self = Self { calls: 0, fetches: 1 };

    pub const fn calls(calls: u32) -> Self {
        Self { calls, fetches: 0 }
    }

    pub fn map(self, change: impl Fn(u32) -> u32) -> Self {
        Self { calls: change(self.calls), fetches: change(self.fetches) }
    }

    pub fn zip(self, other: Self, combine: impl Fn(u32, u32) -> u32) -> Self {
        Self { calls: combine(self.calls, other.calls), fetches: combine(self.fetches, other.fetches) }
    }

    pub fn plus(self, other: Self) -> Self {
        self.zip(other, u32::saturating_add)
    }

    pub fn minus(self, other: Self) -> Self {
        self.zip(other, u32::saturating_sub)
    }

    pub fn times(self, factor: u32) -> Self {
        self.map(|count| count.saturating_mul(factor))
    }

    pub fn max(self, other: Self) -> Self {
        self.zip(other, u32::max)
    }

    pub fn min(self, other: Self) -> Self {
        self.zip(other, u32::min)
    }

    pub fn covers(self, other: Self) -> bool {
        other.minus(self) == Self::NONE
    }

    /// How many times `each` fits in it.
    pub fn fits(self, each: Self) -> u32 {
        let times = self.zip(each, |all, each| all.checked_div(each).unwrap_or(u32::MAX));
        times.calls.min(times.fetches)
    }
}

/// Why a handler's request was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shortage {
    /// It lacked a fetch, and not a call.
    pub is_of_fetches: bool,
    /// What the attempt had used, or each of the steps that were at work.
    pub used: Usage,
    /// The most that one attempt or step can have.
    pub most: Usage,
    /// It has had that much, so no run could give it more.
    pub is_greedy: bool,
}

impl Shortage {
    /// What to reserve when the job starts again. It doubles each time, so the job soon fits or is found to be greedy.
    pub fn next_reservation(self) -> Usage {
        let more = if self.is_of_fetches {
            Usage::FETCH.times(self.used.fetches.max(1))
        } else {
            Usage::calls(self.used.calls.max(1))
        };
        self.used.plus(more).min(self.most)
    }

    #[inline(never)]
    pub fn text(self) -> String {
        let (what, used, most) = match self.is_of_fetches {
            true => ("fetches", self.used.fetches, self.most.fetches),
            false => ("calls", self.used.calls, self.most.calls),
        };
        if self.is_greedy {
            format!(
                "stopped after {used} {what}, because Cloudflare's limit leaves one attempt or step only {most}: \
                 split the work into steps, checkpoints or children, or give a batch handler a smaller size"
            )
        } else {
            format!("stopped after {used} {what}, because other work had taken the rest of its run's {what}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::db::Fault;

    #[test]
    fn a_call_that_the_meter_refuses_is_known_not_to_have_been_sent() {
        for is_greedy in [false, true] {
            let shortage = Shortage { is_greedy, is_of_fetches: false, used: Usage::NONE, most: Usage::NONE };
            assert_eq!(Fault::of(&shortage.text()), Fault::Spent);
        }
    }
}
