// The little that the rig uses, since the whole of Workers' types would clash with Node's.
declare module "cloudflare:workers" {
  export const env: Record<string, unknown>;
  /** The class of service bindings, and the base of Durable Objects' stubs. */
  export const ServiceStub: { prototype: object };
}
