import { BelayError } from "../../../base/errors.js";
import { EXIT, type JsonFlag, printJson, say } from "../../output.js";

/** The scripts around these commands know one code for all that goes wrong. */
export async function refusingWith1({ json }: JsonFlag, work: () => number | Promise<number>): Promise<number> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof BelayError)) throw error;
    const { code, message, faults } = error;
    say(message);
    if (json) printJson({ error: { code, message, faults } });
    return EXIT.failed;
  }
}
