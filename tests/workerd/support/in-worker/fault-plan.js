/**
 * What goes wrong with one invocation's D1 calls.
 * @typedef {object} Plan
 * @property {number} [latencyMs] added to every call
 * @property {Rule[]} [faults] a call meets the first rule that matches it
 * @property {number} [seed] for rules with a `rate`
 *
 * @typedef {object} Rule
 * @property {"drop" | "lostReply" | "lateCommit" | "kill" | "stall" | "hang"} fault see fault-injector.js
 * @property {number} [call] matches only this call, counting from 1
 * @property {number} [fromCall] matches this call and those after it
 * @property {string} [database] matches only calls to the binding of this name
 * @property {string} [sql] matches calls with a statement that contains this text
 * @property {number} [rate] matches this share of calls, at random
 * @property {number} [times] stops matching after this many
 * @property {string} [error] the whole text of the error that the caller gets
 * @property {number} [afterCalls] how many later calls overtake a `lateCommit` (1)
 */

/** Returns a function that gives the rule, if any, for a call's number, statements and database. */
export function ruleFinder({ faults = [], seed = 0 }) {
  const random = seededRandom(seed);
  const rules = faults.map((rule) => ({ fromCall: 1, rate: 1, times: Infinity, ...rule }));
  return (call, statements, database) => {
    const found = rules.find(
      (rule) =>
        rule.times > 0 &&
        call >= rule.fromCall &&
        (rule.call === undefined || call === rule.call) &&
        (rule.database === undefined || database === rule.database) &&
        (rule.sql === undefined || statements.some((sql) => sql.includes(rule.sql))) &&
        random() < rule.rate,
    );
    if (found) found.times--;
    return found;
  };
}

/** Mulberry32. */
function seededRandom(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
}
