// The Worker under test, whose modules the rig mounts beside these.

export interface Handlers {
  scheduled(event: object, env: object, context: object): Promise<unknown>;
  fetch(request: Request, env: object, context: object): Promise<Response>;
}

declare const Worker: Handlers | (new (context: object, env: object) => Handlers);
export default Worker;

/** It is missing from a Worker that has no runners. */
export declare const D1qRunner: import("./enforcement.ts").ObjectClass;
