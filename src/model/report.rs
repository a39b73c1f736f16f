//! A run's counts.

use serde::Serialize;

use super::{Ending, Verdict};

macro_rules! report {
    ($($(#[$doc:meta])* $count:ident,)*) => {
        /// What a run did.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
        #[non_exhaustive]
        #[cfg_attr(test, derive(ts_rs::TS))]
        pub struct Report {
            $($(#[$doc])* pub $count: u64,)*
        }

        impl Report {
            /// What has been counted since `earlier`.
            pub(crate) fn since(&self, earlier: &Self) -> Self {
                Self { $($count: self.$count.saturating_sub(earlier.$count),)* }
            }

            pub(crate) fn plus(&self, other: &Self) -> Self {
                Self { $($count: self.$count.saturating_add(other.$count),)* }
            }
        }
    };
}

report! {
    /// Jobs claimed.
    claimed,
    /// Of those, jobs taken over from a run whose lease had lapsed.
    reclaimed,
    /// Jobs that succeeded.
    succeeded,
    /// Checkpoints committed.
    continued,
    /// Jobs that will be tried again.
    retried,
    /// Jobs that failed for good.
    failed,
    /// Jobs that ended `unknown`.
    unknown,
    /// Jobs that were cancelled because they had expired.
    expired,
    /// Jobs given back with no attempt spent, lost ones included.
    handed_back,
    /// Jobs that were reclaimed, cancelled, edited or deleted while this run held them.
    lost_leases,
    /// Batches whose outcome had to be looked up.
    uncertain_writes,
    /// Calls to D1, apart from the handlers' own.
    calls,
    /// Rows read by those calls.
    rows_read,
    /// Rows written by those calls.
    rows_written,
}

pub fn add(count: &mut u64, more: usize) {
    *count = count.saturating_add(more as u64);
}

impl Report {
    pub(crate) fn add_rows(&mut self, read: u64, written: u64) {
        (self.rows_read, self.rows_written) =
            (self.rows_read.saturating_add(read), self.rows_written.saturating_add(written));
    }

    pub(crate) fn count(&mut self, verdict: &Verdict) {
        let count = match verdict {
            Verdict::Succeed { .. } => &mut self.succeeded,
            Verdict::Steps { .. } if !verdict.keeps_claim() => &mut self.continued,
            Verdict::Checkpoint { .. } => &mut self.continued,
            Verdict::Retry { .. } | Verdict::CountCrash { .. } => &mut self.retried,
            Verdict::AwaitOnFailure { .. } | Verdict::Steps { .. } | Verdict::StepsRefused(_) => return,
            // Upkeep cancels most such children, and counts none.
            Verdict::End { state: Ending::Cancelled, error, .. } if error == Ending::WITH_ITS_PARENT => return,
            Verdict::End { state: Ending::Cancelled, .. } => &mut self.expired,
            Verdict::End { state: Ending::Failed, .. } => &mut self.failed,
            Verdict::End { state: Ending::Unknown, .. } => &mut self.unknown,
        };
        add(count, 1);
    }
}
