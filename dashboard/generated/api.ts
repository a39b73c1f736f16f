// Generated from Rust by `npm run types`. Times are Unix milliseconds.
import type { JobState, Report } from "../../js/src/generated/model.ts";

/**
 * Counting stops at a cap.
 */
export type Count = { count: number, 
/**
 * Whether there are more than `count`.
 */
more: boolean, };
