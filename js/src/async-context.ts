/** The async context in which it was made. */
export class AsyncContext {
  #ring: ((task: () => void) => void) | undefined;

  constructor() {
    this.#listen();
  }

  /** Queues a microtask in this context, from any other. It takes one at a time, and drops the others. */
  relay(task: () => void): void {
    this.#ring?.(task);
  }

  #listen(): void {
    void new Promise<() => void>((resolve) => (this.#ring = resolve)).then((task) => {
      this.#listen();
      task();
    });
  }
}
