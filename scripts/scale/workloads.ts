export interface Workload {
  /** What its size counts. */
  unit: string;
  usualSize: number;
  enqueue(size: number): string[];
}

const NO_WAIT = "json_object('ms', 0)";
const NO_WAIT_IN_1_MB = `'{"ms": 0' || replace(hex(zeroblob(499995)), '0', ' ') || '}'`;

/** Inserts `count` jobs. `value` is the SQL for `column`, and may use the job's number, `n`. */
function jobs(count: number, column: string, value: string, payload = NO_WAIT): string {
  return `WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${count})
    INSERT INTO d1q_jobs (kind, payload, ${column}) SELECT 'sleep', ${payload}, ${value} FROM numbers`;
}

export const WORKLOADS: Record<string, Workload> = {
  group: {
    unit: "members of a group",
    usualSize: 10_000,
    enqueue: (size) => [jobs(size, "group_key", "'all'"), jobs(1, "after_group", "'all'")],
  },
  serial: {
    unit: "serial keys",
    usualSize: 2000,
    enqueue: (size) => [jobs(size * 3, "serial_key", `'key-' || (n % ${size})`)],
  },
  queues: {
    unit: "queues",
    usualSize: 200,
    enqueue: (size) => [jobs(size * 10, "queue", `'queue-' || (n % ${size})`)],
  },
  limited: {
    unit: "queues with max_running",
    usualSize: 200,
    enqueue: (size) => [
      jobs(size, "queue", "'queue-' || n"),
      "INSERT INTO d1q_queues (name, max_running) SELECT queue, 2 FROM d1q_jobs",
    ],
  },
  payloads: {
    unit: "payloads of 1 MB",
    usualSize: 50,
    enqueue: (size) => Array(size / 10).fill(jobs(10, "queue", "'large'", NO_WAIT_IN_1_MB)),
  },
};
