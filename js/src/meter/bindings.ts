// The methods by which a Worker makes requests.
import { FETCH, QUERY, SERVICE, type Sort } from "./meter.ts";

export interface Shape {
  readonly sort: Sort;
  readonly requests: readonly string[];
  /** The methods that give other objects with requests, whose classes cannot be reached in any other way. */
  readonly makes?: Readonly<Record<string, Shape>>;
}

export const GLOBAL_SCOPE: Shape = { sort: FETCH, requests: ["fetch"] };

const STATEMENT: Shape = { sort: QUERY, requests: ["all", "run", "first", "raw"] };
const SESSION: Shape = { sort: QUERY, requests: ["batch"], makes: { prepare: STATEMENT } };
const FETCHER: Shape = { sort: SERVICE, requests: ["fetch"] };
const UPLOAD: Shape = { sort: SERVICE, requests: ["uploadPart", "complete", "abort"] };

/** Each sort of binding, by a method that only it has. A class's name would not survive a wrapper. */
export const BINDINGS: Readonly<Record<string, Shape>> = {
  // D1
  prepare: { sort: QUERY, requests: ["batch", "exec"], makes: { prepare: STATEMENT, withSession: SESSION } },
  // KV
  getWithMetadata: { sort: SERVICE, requests: ["get", "getWithMetadata", "put", "delete", "list"] },
  // R2
  createMultipartUpload: {
    sort: SERVICE,
    requests: ["head", "get", "put", "delete", "list", "createMultipartUpload"],
    makes: { createMultipartUpload: UPLOAD, resumeMultipartUpload: UPLOAD },
  },
  // Durable Objects
  idFromName: { sort: SERVICE, requests: [], makes: { get: FETCHER, getByName: FETCHER } },
  // Queues
  sendBatch: { sort: SERVICE, requests: ["send", "sendBatch"] },
  // Workers AI
  gateway: { sort: SERVICE, requests: ["run"] },
  // A service binding
  fetch: FETCHER,
};
