/** A promise that the engine did not keep. `check` names the check that saw it. */
export class Violation extends Error {
  readonly check: string;

  constructor(check: string, message: string) {
    super(message);
    this.check = check;
  }
}

export function broken(check: string, message: string): never {
  throw new Violation(check, message);
}
