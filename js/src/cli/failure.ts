/** Its message says all there is to say, so it is shown without a stack. */
export class Failure extends Error {}
