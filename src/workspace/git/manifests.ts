import { posix } from "node:path";
import type { Layout } from "./git.js";
import { fromTop } from "./paths.js";

const MANIFEST = new RegExp(
  `(^|/)(${[
    String.raw`package\.json|package-lock\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|\.pnpmfile\.cjs`,
    String.raw`bun\.lockb?|deno\.jsonc?|\.npmrc|\.yarnrc(\.yml)?|patches/[^/]+\.patch`,
    String.raw`pyproject\.toml|setup\.cfg|Pipfile|(requirements|constraints)[^/]*\.(txt|in)|requirements/[^/]+\.txt`,
    String.raw`environment\.ya?ml|Cargo\.toml|go\.(mod|sum|work)|Gemfile|[^/]+\.gemspec|composer\.json|mix\.exs`,
    String.raw`pom\.xml|(build|settings)\.gradle(\.kts)?|libs\.versions\.toml|[^/]+\.(csproj|fsproj)|Package\.(swift|resolved)`,
    String.raw`pubspec\.yaml|[^/]+\.lock|\.(nvmrc|node-version|python-version|tool-versions)`,
  ].join("|")})$|^setup\\.py$`,
);

/** Tests for the files that decide what a setup makes: manifests, lock files, and those that its command names. */
export function manifestsOf(layout: Layout, setup: string[]): (path: string) => boolean {
  const words = setup.flatMap((argument) => argument.split(/[\s;&|<>()"'=]+/)).filter(Boolean);
  if (words.some((word) => posix.basename(word) === "make")) words.push("Makefile");
  const named = new Set(words.map((word) => fromTop(layout, word)));
  return (path) => named.has(path) || MANIFEST.test(path);
}
