/** The caller's stack trace, to a depth of `frames`. */
export function stack(frames: number): string {
  const errors = Error as { stackTraceLimit?: number };
  const usual = errors.stackTraceLimit;
  errors.stackTraceLimit = frames;
  const error = new Error();
  errors.stackTraceLimit = usual;
  return String(error.stack);
}
