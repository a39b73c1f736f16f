import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { until } from "./until.mjs";

/** Return this from `respond` to leave a request open until the test calls its `reply`. */
export const HOLD = Symbol("hold");

/** An HTTP server on loopback for jobs to call. */
export class Receiver {
  /** Each is `{ method, path, headers, body, aborted, reply({ status, headers, body }) }`. */
  requests = [];

  /** Replace it to script the replies. It gets the request, and how many its path has had, this one included. */
  respond = () => ({});

  #server = createServer((incoming, response) => this.#serve(incoming, response));

  static async start() {
    const receiver = new Receiver();
    await once(receiver.#server.listen(0, "127.0.0.1"), "listening");
    return receiver;
  }

  url(path) {
    return `http://127.0.0.1:${this.#server.address().port}${path}`;
  }

  requestsTo(path) {
    return this.requests.filter((request) => request.path === path);
  }

  /** Waits for the `nth` request to `path`, and gives it. */
  received(path, nth = 1) {
    return until(`request ${nth} to ${path}`, () => this.requestsTo(path)[nth - 1]);
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #serve(incoming, response) {
    const request = {
      method: incoming.method,
      path: incoming.url,
      headers: incoming.headers,
      aborted: false,
      reply: ({ status = 200, headers = {}, body = "ok" } = {}) => void response.writeHead(status, headers).end(body),
    };
    response.on("close", () => (request.aborted = !response.writableEnded));
    // Reading fails only if the sender hangs up, which `aborted` records.
    request.body = await text(incoming).catch(() => undefined);
    this.requests.push(request);
    const reply = await this.respond(request, this.requestsTo(request.path).length);
    if (reply !== HOLD) request.reply(reply);
  }
}
