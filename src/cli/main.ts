#!/usr/bin/env node
import { CommanderError } from "commander";
import { BelayError } from "../base/errors.js";
import { EXIT, printJson, say } from "./output.js";
import { createProgram } from "./program.js";

/** A host's commands print JSON whether or not they are asked to, so their errors do too. */
const HOST_COMMANDS = ["next", "submit", "renew", "release"];
const json = process.argv.includes("--json") || HOST_COMMANDS.includes(process.argv[2] ?? "");

createProgram(process.argv[2]).parseAsync().catch(explain);

function explain(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.badInput;
    if (json && error.exitCode !== 0)
      printJson({ error: { code: "BAD_INPUT", message: error.message.replace(/^error: /, ""), faults: [] } });
  } else if (error instanceof BelayError) {
    const { code, message, faults } = error;
    say(message);
    if (json) printJson({ error: { code, message, faults } });
    process.exitCode = code === "JOURNAL" || code === "STALE_LEASE" ? EXIT.failed : EXIT.badInput;
  } else {
    throw error;
  }
}
