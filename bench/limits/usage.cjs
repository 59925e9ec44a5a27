// Loaded before a measured program, to report what it used.
process.on("exit", () => require("node:fs").writeSync(3, JSON.stringify(process.resourceUsage())));
