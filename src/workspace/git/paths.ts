/** Git names files from the top of the repository. Plans and people name them from the working folder. */
import { posix } from "node:path";
import type { Layout } from "./git.js";

export const fromWorkingFolder = ({ prefix }: Layout, path: string): string =>
  prefix === "" ? path : posix.relative(`/${prefix}`, `/${path}`);

export const fromTop = ({ prefix }: Layout, path: string): string => posix.join(prefix, path);

export const isState = ({ prefix }: Layout, path: string): boolean => path.startsWith(`${prefix}.belay/`);
