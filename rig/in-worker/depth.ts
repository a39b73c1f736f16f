// A request to a Durable Object carries its depth in a header, since nothing else goes with it.
const HEADER = "x-rig-depth";

/** The arguments of `fetch`, for a request that code at `depth` makes. */
export function oneDeeper(depth: number, args: unknown[]): [Request] {
  const request = new Request(...(args as ConstructorParameters<typeof Request>));
  request.headers.set(HEADER, String(depth + 1));
  return [request];
}

export function depthOf(request: Request): number {
  return Number(request.headers.get(HEADER) ?? 1);
}
