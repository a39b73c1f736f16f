// What js/engine exports. Every string but a name, a path or an id is JSON.
declare module "#engine/glue" {
  type Host = import("./host.ts").Host;
  type Background = import("../input/background.ts").Background;

  export interface Glue {
    initSync(options: { module: WebAssembly.Module }): void;
    setSchedule(schedule: string): string;
    add(host: Host, job: string): Promise<string>;
    limits(): string;
    cutResult(start: string, bytes: number): string;
    cutProgress(start: string, bytes: number): string;
    tick(host: Host): Promise<string>;
    drain(host: Host, advanceMs: number | undefined): Promise<string>;
    runSteps(
      supplies: string,
      test: { start(): import("../attempt.ts").Attempt; answer(kind: string, payload: string): string },
    ): Promise<string>;
    fatalErrors(answer: string): string;
    wake(host: Host, context: Background): void;
    runner(host: Host, state: DurableObjectState, request: Request): Promise<Response>;
    runner(host: Host, state: DurableObjectState): Promise<void>;
    once(host: Host, write: string): Promise<string>;
    lookUp(host: Host, id: string): Promise<string>;
    covers(mount: string, path: string): boolean;
    serve(
      host: Host,
      mount: string,
      isTrusted: boolean,
      request: Request,
      context: Background,
    ): Promise<Response>;
  }

  /** Glue for one more instance. It calls these in place of `WebAssembly.Instance`, `queueMicrotask` and the crate's interceptor. */
  export function createGlue(
    WatchedInstance: new (module: WebAssembly.Module, imports: WebAssembly.Imports) => { exports: object },
    queueMicrotask: (task: () => void) => void,
    interceptor: typeof import("../meter/crate.ts"),
  ): Glue;
}

declare module "#engine/loader" {
  /** What the package uses of `cloudflare:workers`. */
  export interface Workers {
    env: Record<PropertyKey, unknown>;
    withEnv<T>(env: object, work: () => T): T;
    RpcPromise?: { prototype: object };
    ServiceStub?: { prototype: object };
  }

  /** Node has none. */
  export const workers: Workers | undefined;
  /** Only Node has one. */
  export const storage: { run<T>(value: object, work: () => T): T; getStore(): unknown } | undefined;
  export function load(): WebAssembly.Module;
  /** Resolves once no microtask is left. */
  export function nextTask(): Promise<void>;
}
