import { fail } from "d1q";

/** The stockroom, the bank and the carrier file what they do under our key, so a repeated request does nothing new. */
const recordAt = (url: string, key: string) => `${url}/${encodeURIComponent(key)}`;

/** Asks a partner to do something, and gives its reference. A 422 is its final no, and any other error is retried. */
export async function ask(url: string, body: object, { key, signal }: { key: string; signal: AbortSignal }): Promise<string> {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(recordAt(url, key), { method: "PUT", headers, body: JSON.stringify(body), signal });
  const text = await response.text();
  if (response.status === 422) throw fail(text);
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${text}`);
  return text;
}

/** Takes back whatever was done under a key. A step is undone if it began, so the partner may have nothing. */
export async function takeBack(url: string, key: string, signal: AbortSignal): Promise<void> {
  const response = await fetch(recordAt(url, key), { method: "DELETE", signal });
  const text = await response.text();
  if (!response.ok && response.status !== 404) throw new Error(`${url} answered ${response.status}: ${text}`);
}
