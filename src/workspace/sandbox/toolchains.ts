/** Finds the user's compilers and interpreters, so that a sandbox can show them and nothing that lies beside them. */
import { existsSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { orUndefined } from "../../base/errors.js";
import type { Walls } from "../room.js";
import { realPath, realPaths, within } from "./paths.js";

/** A folder that tools look for under HOME, unless `variable` moves it. Only its `parts` are free of keys. */
interface Store {
  place: string;
  variable?: string;
  parts?: string[];
}

const MANAGERS: Store[] = [
  { place: ".rustup", variable: "RUSTUP_HOME" },
  { place: ".pyenv", variable: "PYENV_ROOT" },
  { place: ".rbenv", variable: "RBENV_ROOT" },
  { place: ".nvm", variable: "NVM_DIR", parts: ["versions", "alias", "nvm.sh"] },
  { place: ".volta", variable: "VOLTA_HOME", parts: ["bin", "tools", "layout.v3", "layout.v4"] },
  { place: ".asdf", variable: "ASDF_DATA_DIR" },
  { place: ".tool-versions" },
  { place: ".sdkman", variable: "SDKMAN_DIR", parts: ["candidates"] },
  { place: ".local/share/mise", variable: "MISE_DATA_DIR", parts: ["installs", "shims"] },
  { place: ".local/share/uv/python", variable: "UV_PYTHON_INSTALL_DIR" },
  { place: ".local/lib" },
  { place: ".cache/node/corepack", variable: "COREPACK_HOME" },
];

/** Packages that the user has downloaded. */
const CACHES: Store[] = [
  { place: ".cargo", variable: "CARGO_HOME", parts: ["registry", "git"] },
  { place: "go", variable: "GOPATH", parts: ["pkg/mod"] },
  { place: ".m2/repository" },
  { place: ".nuget/packages", variable: "NUGET_PACKAGES" },
  { place: ".cache/ms-playwright", variable: "PLAYWRIGHT_BROWSERS_PATH" },
];

/** What only the top of a toolchain holds: a Python or conda environment, a JDK, Go, Homebrew. */
const MARKS = ["pyvenv.cfg", "conda-meta", "lib/jrt-fs.jar", "pkg/tool", "Cellar"];

export interface Toolchains {
  paths: string[];
  /** What to link into a private home, by its place there. */
  homeLinks: [place: string, target: string][];
}

export function homeOf(env: Walls["env"]): string {
  return resolve(env.HOME || homedir());
}

export function searchPath(env: Walls["env"]): string[] {
  return (env.PATH ?? "/usr/local/bin:/usr/bin:/bin")
    .split(":")
    .filter(isAbsolute)
    .map((folder) => resolve(folder));
}

/** Caches are shown only `offline`: a tool that can download would fail on one that it cannot write. */
export function toolchainsOf(env: Walls["env"], offline: boolean): Toolchains {
  const home = homeOf(env);
  const homeLinks = [...MANAGERS, ...(offline ? CACHES : [])]
    .flatMap(({ place, variable, parts = [""] }) => {
      const top = resolve(home, (variable && env[variable]) || place);
      return parts.map((part): [string, string] => [join(place, part), join(top, part)]);
    })
    .filter(([, target]) => existsSync(target));
  const paths = [...searchPath(env).flatMap((folder) => programsIn(folder, home)), ...homeLinks.map(([, to]) => to)];
  const tooWide = realPaths([home, tmpdir()]);
  return {
    paths: [...new Set(paths)].filter((path) => !tooWide.some((folder) => within(folder, realPath(path) ?? "/"))),
    homeLinks,
  };
}

/** What a program needs in order to run from where it is installed. */
export function installationOf(program: string, home: string): string[] {
  const real = realPath(program);
  if (!real) return [];
  const packages = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
  return [program, ...(packages ? [packages] : besides(dirname(real), home))];
}

const known = new Map<string, { changedMs: number; paths: string[] }>();

/** A folder on PATH, and the installations that its links lead to. */
function programsIn(folder: string, home: string): string[] {
  const changedMs = orUndefined(() => statSync(folder).mtimeMs);
  if (changedMs === undefined) return [];
  const key = `${folder}\0${home}`;
  const cached = known.get(key);
  if (cached?.changedMs === changedMs) return cached.paths;

  const real = realPath(folder) ?? folder;
  const targets = (orUndefined(() => readdirSync(real, { withFileTypes: true })) ?? [])
    .filter((entry) => entry.isSymbolicLink())
    .flatMap(({ name }) => orUndefined(() => resolve(real, readlinkSync(join(real, name)))) ?? [])
    .filter((target) => isProgram(target) && !realPath(target)?.startsWith("/usr/"));
  const paths = [folder, ...besides(real, home), ...targets.flatMap((target) => installationOf(target, home))];
  known.set(key, { changedMs, paths });
  return paths;
}

/** The parent of a `bin` is not shown whole unless it is plainly a toolchain: ~/.cargo and ~/.docker hold tokens. */
function besides(folder: string, home: string): string[] {
  if (!["bin", "sbin"].includes(basename(folder))) return [];
  const top = dirname(folder);
  if (MARKS.some((mark) => existsSync(join(top, mark)))) return [top];
  // ~/.local/share is where programs keep their logins.
  const personal = realPaths([home, join(home, ".local")]).includes(top);
  const parts = personal ? [] : ["lib", "lib64", "libexec", "include", "share"];
  return [folder, ...parts.map((part) => join(top, part)).filter((path) => existsSync(path))];
}

export function isProgram(path: string): boolean {
  const facts = orUndefined(() => statSync(path));
  return facts?.isFile() === true && (facts.mode & 0o111) !== 0;
}
