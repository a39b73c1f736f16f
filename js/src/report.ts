/** What a run did, by the names in its log line. */
export interface Report {
  claimed: number;
  /** Of those, jobs taken over from a run whose lease had lapsed. */
  reclaimed: number;
  succeeded: number;
  /** Checkpoints committed. */
  continued: number;
  retried: number;
  failed: number;
  unknown: number;
  /** Jobs given back with no attempt spent. */
  handed_back: number;
  lost_leases: number;
  /** Batches whose outcome had to be looked up. */
  uncertain_writes: number;
  /** Calls to D1, apart from the handlers' own. */
  calls: number;
  rows_read: number;
  rows_written: number;
}
