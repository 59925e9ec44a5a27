import { sandboxProblem } from "../../src/workspace/sandbox/sandbox.js";

/** Tests that need the sandbox are skipped for a user who has none, and fail in CI. */
export const NO_SANDBOX = !process.env.CI && Boolean(await sandboxProblem());
