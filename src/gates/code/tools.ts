/** The programs that checks are made of, and the settings through which each could be made to check less. */

export interface Tool {
  /** The words that start it. */
  names: string[];
  /** It runs tests. A script can start it unseen, so its settings are protected whenever tests are run. */
  runsTests?: true;
  /** Globs, which hold in any folder: its configuration, and what would be loaded in its place. */
  files?: string[];
  /** Its parts of files that serve other ends too, as dotted keys or as sections. */
  parts?: Partial<Record<SharedFile, string[]>>;
}

export type SharedFile = "package.json" | "pyproject.toml" | "cargo.toml" | "setup.cfg";

export const PACKAGE_MANAGERS: Tool = {
  names: ["npm", "npx", "pnpm", "yarn", "bun", "bunx", "turbo", "nx", "lerna", "run-s", "run-p", "npm-run-all"],
  files: [".npmrc", ".yarnrc{,.yml}", ".pnpmfile.*", "pnpm-workspace.yaml", "bunfig.toml", "{turbo,nx,lerna}.json"],
  parts: { "package.json": ["config", "workspaces", "wireit"] },
};

export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

export const TOOLS: Tool[] = [
  PACKAGE_MANAGERS,
  { names: ["make", "gmake"], files: [...MAKEFILES, "*.mk"] },
  { names: ["just"], files: ["{,.}justfile"] },
  { names: ["task"], files: ["taskfile.{yml,yaml}"] },

  { names: ["vitest"], runsTests: true, files: ["vitest.{config,workspace,projects,setup}.*", "vitest.*.config.*"] },
  { names: ["vitest"], files: ["vite.config.*"] },
  {
    names: ["jest"],
    runsTests: true,
    files: ["jest.{config,setup}.*", "jest.*.config.*", "setupTests.*", "test-setup.*"],
    parts: { "package.json": ["jest"] },
  },
  { names: ["jest"], files: ["babel.config.*", ".babelrc{,.*}"], parts: { "package.json": ["babel"] } },
  { names: ["mocha"], runsTests: true, files: [".mocharc{,.*}", "mocha.opts"], parts: { "package.json": ["mocha"] } },
  { names: ["ava"], runsTests: true, files: ["ava.config.*"], parts: { "package.json": ["ava"] } },
  { names: ["tap", "tape", "uvu"], runsTests: true, files: [".taprc"], parts: { "package.json": ["tap"] } },
  { names: ["jasmine", "karma"], runsTests: true, files: ["jasmine.{json,mjs}", "karma.conf.*"] },
  { names: ["playwright", "cypress"], runsTests: true, files: ["{playwright,cypress}.config.*"] },
  { names: ["c8", "nyc"], runsTests: true, files: [".{c8,nyc}rc{,.*}"], parts: { "package.json": ["c8", "nyc"] } },
  { names: ["--test"], runsTests: true, files: ["node.config.json"] },
  {
    names: ["pytest", "py.test", "unittest", "doctest", "tox", "nox"],
    runsTests: true,
    files: [
      "conftest.py",
      "{,.}pytest.{ini,toml}",
      "tox.{ini,toml}",
      "noxfile.py",
      ".coveragerc",
      "{site,user}customize{,.py}",
      "*.{dist,egg}-info/entry_points.txt",
      "{pytest,_pytest,pluggy,unittest,doctest}.{py,pyc}",
      "{pytest,_pytest,pluggy,unittest}/__{init,main}__.py",
    ],
    parts: {
      "pyproject.toml": ["tool.pytest", "tool.tox", "tool.coverage", "project.entry-points.pytest11"],
      "setup.cfg": ["tool:pytest", "tox:tox", "coverage:run", "coverage:report"],
    },
  },
  { names: ["go"], files: ["go.work"] },
  {
    names: ["cargo"],
    files: [".cargo/config{,.toml}", ".config/nextest.toml", "rust-toolchain{,.toml}"],
    parts: {
      "cargo.toml": [
        "test",
        "lib.test",
        "lib.doctest",
        "lib.harness",
        "package.autotests",
        "profile.test",
        "workspace.default-members",
      ],
    },
  },
  { names: ["rspec"], runsTests: true, files: [".rspec"] },
  { names: ["phpunit"], runsTests: true, files: ["phpunit.xml{,.dist}"] },
  { names: ["ctest", "bats", "gotestsum", "nextest"], runsTests: true },

  { names: ["tsc"], files: ["tsconfig{,.*}.json"] },
  {
    names: ["eslint"],
    files: ["eslint.config.*", ".eslintrc{,.*}", ".eslintignore"],
    parts: { "package.json": ["eslintConfig", "eslintIgnore"] },
  },
  { names: ["biome"], files: ["biome.{json,jsonc}"] },
  { names: ["ruff"], files: ["{,.}ruff.toml"], parts: { "pyproject.toml": ["tool.ruff"] } },
  { names: ["mypy"], files: ["{,.}mypy.ini"], parts: { "pyproject.toml": ["tool.mypy"], "setup.cfg": ["mypy"] } },
];
