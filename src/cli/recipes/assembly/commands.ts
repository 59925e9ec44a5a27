import type { Command } from "commander";

export function addAssemblyCommands(_program: Command): void {}
