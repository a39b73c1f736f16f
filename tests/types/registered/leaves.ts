import { done, job, type UndoContext } from "d1q";

export const assess = job({ run: ({ total }: { total: number }) => done({ result: { isRisky: total > 100, at: new Date() } }) });
export const refund = job({ run: (_: { order: number }, { undoes }: UndoContext<object>) => void undoes.key });
export const ping = job({ run() {} });

// The call is typed in the midst of inferring this handler's own result.
export const relay = job({
  run: async (_, { step }) => done({ result: await step.call("x", { kind: "assess", payload: { total: 1 } }) }),
});
