// A loopback TCP proxy that delays each direction. It has a thread of its own, so that a busy peer does not hold it up.
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { parentPort, workerData } from "node:worker_threads";
import { DELAY_MS } from "../subject.ts";

const { port, roundTrips } = workerData as { port: number; roundTrips: Int32Array };

/** Timers of one length fire in order, so the bytes stay in order. */
function forward(from: Socket, to: Socket): void {
  from.on("data", (chunk) => setTimeout(() => to.write(chunk), DELAY_MS / 2));
  from.on("close", () => setTimeout(() => to.end(), DELAY_MS / 2));
  // A close follows, and the client reports it.
  from.on("error", () => {});
}

const server = createServer({ noDelay: true }, (client) => {
  const postgres = connect({ host: "127.0.0.1", port, noDelay: true });
  let answered = true;
  postgres.on("data", () => (answered = true));
  client.on("data", () => {
    if (answered) Atomics.add(roundTrips, 0, 1);
    answered = false;
  });
  forward(client, postgres);
  forward(postgres, client);
});
server.listen(0, "127.0.0.1", () => parentPort?.postMessage((server.address() as AddressInfo).port));
