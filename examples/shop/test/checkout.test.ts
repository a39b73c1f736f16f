import { drain } from "d1q/testing";
import { beforeEach, describe, expect, test } from "vitest";
import { queue } from "../src/queue";
import { emptyDatabase, env, fakePartners, request } from "./support";

const PAID = ["PUT stock 1", "PUT bank 2"];
const TAKEN_BACK = ["DELETE bank 2", "DELETE stock 1"];

let suppliers: ReturnType<typeof fakePartners>["suppliers"];

const get = async (path: string) => (await request("GET", path)).json();
const post = async (action: string) => (await request("POST", `/orders/a1/checkout/${action}`)).status;

beforeEach(async () => {
  await emptyDatabase();
  ({ suppliers } = fakePartners());
  await request("PUT", "/orders/a1", { email: "ada@example.com", item: "teapot", quantity: 2 });
});

describe("a checkout", () => {
  test("reserves, charges and ships once, however often it is asked for", async () => {
    for (let sent = 0; sent < 2; sent++) expect((await request("PUT", "/orders/a1/checkout")).status).toBe(202);
    expect(await get("/orders/a1")).toMatchObject({ stage: "paid" });
    await drain(queue, env);

    expect([await post("cancel"), await post("retry")]).toEqual([409, 409]);
    expect(suppliers.requests).toEqual([...PAID, "PUT carrier 3"]);
    expect(await get("/orders/a1")).toMatchObject({ stage: "shipped" });
    expect(await get("/orders/a1/checkout")).toEqual({ state: "succeeded", parcel: "carrier-3", error: null });
  });

  test("needs an order", async () => {
    expect((await request("PUT", "/orders/b2/checkout")).status).toBe(404);
    expect((await request("GET", "/orders/a1/checkout")).status).toBe(404);
  });

  test("is refunded and released if the carrier refuses it, and is then no sale", async () => {
    suppliers.statuses.carrier = 422;
    await request("PUT", "/orders/a1/checkout");
    await drain(queue, env);

    expect(suppliers.requests).toEqual([...PAID, "PUT carrier 3", "DELETE carrier 3", ...TAKEN_BACK]);
    expect(await get("/orders/a1")).toMatchObject({ stage: "released" });
    expect(await get("/orders/a1/checkout")).toEqual({ state: "failed", error: 'step "ship": the carrier says no' });
    expect(await (await request("POST", "/reports")).json()).toMatchObject({ result: { unitsSold: 0 } });
  });

  test("is refunded and released if it is cancelled after the charge", async () => {
    await request("PUT", "/orders/a1/checkout");
    expect(await post("cancel")).toBe(202);
    await drain(queue, env);

    expect(suppliers.requests).toEqual([...PAID, ...TAKEN_BACK]);
    expect(await get("/orders/a1")).toMatchObject({ stage: "released" });
  });

  test("reserves and charges under new keys if it is retried after the refund", async () => {
    await request("PUT", "/orders/a1/checkout");
    await post("cancel");
    await drain(queue, env);
    expect(await post("retry")).toBe(202);
    await drain(queue, env);

    expect(suppliers.requests).toEqual([...PAID, ...TAKEN_BACK, "PUT stock 3", "PUT bank 4", "PUT carrier 5"]);
    expect(await get("/orders/a1")).toMatchObject({ stage: "shipped" });
  });

  test("is not charged again while the bank owes the refund", async () => {
    await request("PUT", "/orders/a1/checkout");
    suppliers.statuses.bank = 503;
    await post("cancel");
    await post("retry");
    await drain(queue, env, { advance: "1m" });
    expect(new Set(suppliers.requests)).toEqual(new Set([...PAID, "DELETE bank 2"]));

    suppliers.statuses.bank = 200;
    await drain(queue, env);
    expect(suppliers.requests.slice(-5)).toEqual([...TAKEN_BACK, "PUT stock 3", "PUT bank 4", "PUT carrier 5"]);
  });
});
