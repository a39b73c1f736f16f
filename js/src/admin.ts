import { relay } from "./engine/background.ts";
import type { Background } from "./input/background.ts";
import type { Host } from "./engine/host.ts";
import { engine, runAsync } from "./engine/instance.ts";
import { callback, fields, optional, refuse, text } from "./input/rules.ts";

export interface AdminOptions<Env> {
  /** Where the routes are mounted, such as `/admin/jobs`. The default is the root. */
  path?: string;
  /** Your own check. `true` lets the caller in, a `Response` is sent as it is, and `false` leaves it to `D1Q_ADMIN_TOKEN`. */
  authorize?: (request: Request, env: Env) => boolean | Response | Promise<boolean | Response>;
}

/** Health, metrics, the API and the dashboard. */
export interface Admin<Env> {
  /** Whether the request is under the mount. */
  covers(request: Request): boolean;
  fetch(request: Request, env: Env, ctx: Background): Promise<Response>;
}

export function admin<Env>(connect: (env: Env) => Host, options: AdminOptions<Env> = {}): Admin<Env> {
  const rules = { path: optional(text), authorize: optional(callback<NonNullable<typeof options.authorize>>) };
  const { path = "", authorize } = fields(rules)(options, "admin");
  return {
    covers: (request) => engine().covers(path, new URL(request.url).pathname),
    async fetch(request, env, ctx) {
      if (!(request instanceof Request)) refuse("request", "a Request", request);
      const verdict = authorize ? await authorize(request, env) : false;
      if (verdict instanceof Response) return verdict;
      if (typeof verdict !== "boolean") refuse("what authorize returns", "true, false or a Response", verdict);
      const background = relay(ctx);
      const response = await runAsync((engine) => engine.serve(connect(env), path, verdict, request, background));
      background.pending.forEach((work) => ctx.waitUntil(work));
      return response;
    },
  };
}
