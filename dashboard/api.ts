// Every request that the dashboard makes. URLs are relative, since the mount path is the user's.
import type { Counts, Databases, Filter, Firing, Job, JobEvents, JobSummary, Matching, Operation, Overview, Page, Queue } from "./types.ts";
import type { Queues, Relatives, Removal, Run, Schedule, Schedules, SentEvent, Slice, Step, Steps, Waking } from "./types.ts";

/** By path, so that two mounts on one origin are not sent each other's token. */
const TOKEN_KEY = `d1q-token:${location.pathname}`;

export class ApiError extends Error {
  /** 0 if no answer came. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }

  get isRefusal(): boolean {
    return this.status === 401 || this.status === 403;
  }

  /** Whether a change may have been made in spite of it. */
  get leavesDoubt(): boolean {
    return this.status < 400 || this.status >= 500;
  }
}

export const session = {
  token: () => sessionStorage.getItem(TOKEN_KEY),
  keep: (token: string) => sessionStorage.setItem(TOKEN_KEY, token),
  forget: () => sessionStorage.removeItem(TOKEN_KEY),
  onRefused: undefined as ((error: ApiError) => void) | undefined,
};

/** The choice is in the page's query, so every link on the page keeps it. */
export const databases = {
  names: [] as string[],
  chosen(): string | undefined {
    return new URLSearchParams(location.search).get("database") || (this.names.length > 1 ? this.names[0] : undefined);
  },
};

interface Options {
  query?: object;
  /** A string is JSON already. */
  body?: object | string;
  seen?: Seen;
}

async function request<T>(method: string, path: string, { query = {}, body, seen }: Options = {}): Promise<T> {
  const url = new URL(`api/${path}`, location.origin + location.pathname);
  const database = databases.chosen();
  for (const [name, value] of Object.entries({ ...query, database })) if (value) url.searchParams.set(name, value);

  const headers = new Headers();
  const token = session.token();
  if (token) headers.set("Authorization", `Bearer ${token}`);
  if (seen) headers.set("If-Match", `"${seen.version}:${seen.state}"`);
  if (method !== "GET") headers.set("Content-Type", "application/json");

  const json = typeof body === "object" ? JSON.stringify(body) : body;
  const response = await fetch(url, { method, headers, body: json, cache: "no-store" }).catch(() => {
    const doubt = method === "GET" ? "" : " The change may have been made: refresh to see.";
    throw new ApiError(0, `The Worker did not answer.${doubt}`);
  });
  const answer = await response.json().catch(() => undefined);
  if (response.ok && (answer || response.status === 202)) return answer;

  const error = new ApiError(response.status, answer?.message ?? `The answer (HTTP ${response.status}) was not from d1q.`);
  if (error.isRefusal) session.onRefused?.(error);
  throw error;
}

async function page<T>(name: string, query: object): Promise<Page<T>> {
  const answer = await request<Record<string, unknown>>("GET", name, { query });
  return { items: answer[name] as T[], next: answer.next_cursor as string | null };
}

/** `json` is one value, and goes as it was typed so that no number is rounded. */
function withJson(fields: object, name: string, json: string | undefined): object | string {
  return json === undefined ? fields : `${JSON.stringify(fields).slice(0, -1)},"${name}":${json}}`;
}

export type Verb = "retry" | "cancel";
type Cursor = string | null;
type Seen = Pick<Job, "id" | "version" | "state">;

export type Limits = Pick<Queue, "max_running" | "rate_limit" | "rate_period_ms">;
type Settings = Partial<Limits & Pick<Queue, "paused">>;

const definition = ({ cron, timezone, kind, queue }: Schedule) => ({ cron, timezone, kind, queue });

export const api = {
  /** Makes no D1 call, so a database that hangs does not keep anyone from the others. */
  async checkAccess() {
    databases.names = (await request<Databases>("GET", "databases")).databases;
  },
  overview: () => request<Overview>("GET", "overview"),
  counts: () => request<Counts>("GET", "counts"),
  wake: () => request<Waking>("POST", "wake", { query: { check: true } }),

  jobs: (filter: Filter, cursor: Cursor) => page<JobSummary>("jobs", { ...filter, cursor }),
  countJobs: (filter: Filter) => request<Matching>("GET", "jobs/count", { query: { ...filter, thorough: true } }),
  /** An id that is no number, such as `count`, could name another route. */
  job: (id: string) => (/^-?\d+$/.test(id) ? request<Job>("GET", `jobs/${id}`) : Promise.reject(new ApiError(404, "No job has this id."))),
  changeJob: (verb: Verb, seen: Seen) => request<Job>("POST", `jobs/${seen.id}/${verb}`, { seen }),
  resolveJob: (state: "succeeded" | "failed", seen: Seen) => request<Job>("POST", `jobs/${seen.id}/resolve`, { seen, body: { state } }),
  retryFrom: (from: string, seen: Seen) => request<Job>("POST", `jobs/${seen.id}/retry`, { seen, body: { from } }),
  settleStep: (step: number, value: string | undefined, seen: Seen) =>
    request<Job>("POST", `jobs/${seen.id}/resolve`, { seen, body: withJson({ state: "succeeded", step }, "value", value) }),
  correctPayload: (payload: string, seen: Job) => request<Job>("PATCH", `jobs/${seen.id}`, { seen, body: { payload, replaces: seen.payload } }),
  relatives: (id: number) => request<Relatives>("GET", `jobs/${id}/relatives`),
  async steps(id: number, cursor: Cursor): Promise<Page<Step>> {
    const { steps, next_cursor } = await request<Steps>("GET", `jobs/${id}/steps`, { query: { cursor } });
    return { items: steps, next: next_cursor };
  },
  step: (id: number, seq: number) => request<Step>("GET", `jobs/${id}/steps/${seq}`),
  events: (id: number) => request<JobEvents>("GET", `jobs/${id}/events`),
  sendEvent: (id: number, event: { type: string; wait: string; idempotency_key: string }, payload: string) =>
    request<SentEvent>("POST", `jobs/${id}/events`, { body: withJson(event, "payload", payload) }),
  changeSlice: (verb: Verb, filter: Filter, cursor: Cursor) =>
    request<Slice>("POST", `jobs/${verb}`, {
      body: { ...filter, cursor: cursor ?? undefined },
    }),

  queues: (query: { search: string; exact: boolean; cursor: Cursor }) => request<Queues>("GET", "queues", { query: { ...query, thorough: true } }),
  queue: (name: string) => request<Queue>("GET", `queues/${encodeURIComponent(name)}`),
  removeQueue: ({ name, paused, max_running, rate_limit, rate_period_ms }: Queue) =>
    request<Removal>("DELETE", `queues/${encodeURIComponent(name)}`, { body: { seen: { paused, max_running, rate_limit, rate_period_ms } } }),
  /** It is refused unless the settings in `seen` still hold. */
  changeQueue: (name: string, change: Settings, seen?: Settings) =>
    request<Queue>("PATCH", `queues/${encodeURIComponent(name)}`, { body: { ...change, seen } }),

  schedules: (cursor: Cursor) => request<Schedules>("GET", "schedules", { query: { cursor } }),
  schedule: (name: string) => request<Schedule>("GET", `schedules/${encodeURIComponent(name)}`),
  /** A pause starts nothing, so it is never refused for an edit that was not seen. */
  pauseSchedule: (schedule: Schedule, paused: boolean) =>
    request<Schedule>("PATCH", `schedules/${encodeURIComponent(schedule.name)}`, { body: { paused, seen: paused ? undefined : definition(schedule) } }),
  runSchedule: (schedule: Schedule) =>
    request<Firing>("POST", `schedules/${encodeURIComponent(schedule.name)}/run`, { body: { seen: definition(schedule) } }),
  runs: (cursor: Cursor) => page<Run>("runs", { cursor }),
  operation: (id: string) => request<Operation>("GET", `operations/${encodeURIComponent(id)}`),
};
