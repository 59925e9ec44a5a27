import type { Command } from "commander";

export function addOrchestrateCommands(_program: Command): void {}
