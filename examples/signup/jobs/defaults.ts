/** Both Workers import this, so it must import nothing of the queue. */
export const defaults = { welcome: { queue: "mail", maxAttempts: 5 } } as const;
