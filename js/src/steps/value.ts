import { jsonOrLoss, type Rule } from "../input/rules.ts";
import { findLoss } from "../input/json.ts";
import { isStatement } from "../sql.ts";

/** A step has returned a write in place of `done({ effects })`. As JSON it would be stored, and never run. */
export class StatementInValue extends TypeError {
  readonly path: string;

  constructor(path: string) {
    super(`${path} is a statement`);
    this.path = path;
  }
}

export const stepValue: Rule<string> = (value) => {
  const loss = findLoss(value, isStatement);
  if (loss && "value" in loss && isStatement(loss.value)) throw new StatementInValue(`its value${loss.path}`);
  return jsonOrLoss(value, "value", loss);
};
