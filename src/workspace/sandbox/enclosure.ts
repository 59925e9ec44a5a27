import type { Gateway } from "./gateway.js";
import type { Toolchains } from "./toolchains.js";

/** What one command may touch, in terms that suit every system. Of two paths that overlap, the deeper decides. */
export interface Confines {
  dir: string;
  hidden: string[];
  readable: string[];
  writable: string[];
  homeLinks: Toolchains["homeLinks"];
  network: boolean | Gateway;
}

/** A sandbox that is ready to start. */
export interface Enclosure {
  /** Runs the arguments that follow it, inside. */
  argv: string[];
  /** HOME, TMPDIR and the way to the proxy. */
  env: Record<string, string>;
}

/** `scratch` makes a folder that is removed when the command has ended. */
export type Enclose = (confines: Confines, scratch: () => string) => Promise<Enclosure>;
