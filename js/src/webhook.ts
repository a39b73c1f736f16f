import type { JobContext } from "./context.ts";
import { callback, fields, json, listOf, optional, recordOf, type Rule, text } from "./input/rules.ts";
import {
  type ChildOf,
  type Eventually,
  Handler,
  type InputOf,
  KIND_RULES,
  type KindOptions,
  type Run,
  type Settled,
} from "./job.ts";
import type { CheckRead } from "./json-types.ts";
import type { Declaring, KindDefaults } from "./new-job.ts";
import { type Answer, Outcome } from "./outcome.ts";

/** Where a webhook goes, and how it is signed. */
export interface Endpoint {
  url: string;
  /** Standard Webhooks secrets: one, or two during a rotation. A null is passed over. Leave it out to send unsigned. */
  secrets?: string | readonly (string | null | undefined)[];
  /** POST by default. */
  method?: string;
  headers?: Record<string, string>;
  /** Headers whose values are masked in the job's result and error, should the receiver quote them. */
  secretHeaders?: Record<string, string>;
  /**
   * A string is sent as it is, and `URLSearchParams` as a form. Anything else is sent as JSON, or as a form if
   * `Content-Type` says so. The default is the payload, except for GET and HEAD.
   */
  body?: unknown;
  /** The name of a service binding to send through. */
  service?: string;
}

/** An endpoint as the engine reads it. */
export type Delivery = Omit<Endpoint, "secrets" | "body"> & {
  secrets?: string[];
  body?: string;
  /** What `body` was made from, unless it was a string. */
  bodyType?: "json" | "form";
};

export interface WebhookOptions<Env, Input, Payload, Returned, OnFailure>
  extends KindOptions<Env, Input, Payload, unknown, OnFailure> {
  /** Called before each attempt. To send nothing, return an outcome such as `done()` or `fail(..)`. */
  resolve: (payload: Payload, context: JobContext<Env>) => Returned;
}

const secrets: Rule<string[]> = (value, name) =>
  listOf((secret, place) => text(secret ?? "", place))(Array.isArray(value) ? value : [value], name).filter(Boolean);

const delivery = fields<Omit<Delivery, "bodyType">>({
  url: text,
  secrets,
  method: optional(text),
  headers: optional(recordOf(text)),
  secretHeaders: optional(recordOf(text)),
  body: optional((value, name) =>
    typeof value === "string" || value instanceof URLSearchParams ? value.toString() : json(value, name),
  ),
  service: optional(text),
});

/** A kind of job that is sent as the `http` kind sends, to an endpoint that is looked up each time. */
export function webhook<
  Returned extends Eventually<Endpoint | Outcome<unknown>>,
  Env = Cloudflare.Env,
  Input = never,
  Payload = object,
  OnFailure extends Settled = void,
  Defaults extends KindDefaults = Record<never, never>,
>(
  options: WebhookOptions<Env, Input, Payload, Returned, OnFailure> &
    Declaring<Defaults> &
    NoInfer<CheckRead<InputOf<Input, Payload>, "payload">>,
): Handler<Env, NoInfer<InputOf<Input, Payload>>, ChildOf<Awaited<Returned | OnFailure>>, unknown, unknown, NoInfer<Declaring<Defaults>>> {
  const { resolve, schema, ...kind } = fields({ ...KIND_RULES, resolve: callback<Run> })(options, "webhook");
  const run: Run = async (payload, context) => {
    const endpoint = await resolve(payload, context);
    return Outcome.is(endpoint) ? endpoint : new Outcome(() => send(endpoint));
  };
  return new Handler(run, schema, { ...kind, isWebhook: true });
}

function send(endpoint: unknown): Answer {
  const { secrets, ...request } = delivery(endpoint, "endpoint");
  const { body } = endpoint as Endpoint;
  const unsigned: Delivery =
    request.body === undefined || typeof body === "string"
      ? request
      : { ...request, bodyType: body instanceof URLSearchParams ? "form" : "json" };
  // `secrets: env.NOT_SET` goes on as an empty list, which the engine refuses to send.
  return { send: "secrets" in (endpoint as Endpoint) ? { ...unsigned, secrets } : unsigned };
}
