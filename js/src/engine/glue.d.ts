// What js/engine exports. Every string but a name, a path or an id is JSON.
declare module "#engine/glue" {
  type Host = import("./host.ts").Host;
  type Background = import("./background.ts").Background;

  export function initSync(options: { module: WebAssembly.Module }): void;
  export function enqueue(jobs: string): string;
  export function database(host: Host): string;
  export function tick(host: Host): Promise<string>;
  export function drain(host: Host): Promise<string>;
  export function wake(host: Host, context: Background): void;
  export function once(host: Host, write: string): Promise<string>;
  export function lookUp(host: Host, id: string): Promise<string>;
  export function covers(mount: string, path: string): boolean;
  export function serve(
    host: Host,
    mount: string,
    isTrusted: boolean,
    request: Request,
    context: Background,
  ): Promise<Response>;
}

declare module "#engine/loader" {
  export function load(): WebAssembly.Module;
}
