import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

export interface Delivery {
  key: string;
  status: number;
}

/** A webhook endpoint on loopback that fails its first request and accepts the rest. */
export class FlakyReceiver {
  deliveries: Delivery[] = [];

  #server = createServer((request, response) => {
    const status = this.deliveries.length === 0 ? 503 : 200;
    this.deliveries.push({ key: String(request.headers["idempotency-key"]), status });
    response.writeHead(status).end(status === 200 ? "thanks" : "try again");
  });

  static async start(): Promise<FlakyReceiver> {
    const receiver = new FlakyReceiver();
    await once(receiver.#server.listen(0, "127.0.0.1"), "listening");
    return receiver;
  }

  get origin(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  stop(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }
}
