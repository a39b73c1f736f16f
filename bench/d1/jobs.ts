import type { Workload } from "../workloads.ts";

/** One INSERT of jobs numbered from 0. */
export function insertJobs(workload: Workload, jobs: number, webhookUrl = ""): string {
  const kindAndPayload = {
    noop: "'sleep', json_object('ms', 0)",
    effect: `'sql', json_object('statements', json_array(
      json_object('sql', 'INSERT INTO effects (n) VALUES (?)', 'params', json_array(n))))`,
    webhook: `'http', json_object('url', '${webhookUrl}', 'body', json_object('n', n))`,
  }[workload];
  return `WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < ${jobs})
    INSERT INTO d1q_jobs (kind, payload) SELECT ${kindAndPayload} FROM numbers`;
}
