import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { branchOf } from "../../../src/workspace/git/names.js";
import { isSecretFile, openRepository } from "../../../src/workspace/git/repository.js";
import { folder, write } from "../../support/cli.js";
import { git } from "../../support/repository.js";
import { checkout, commitAll, filesOf, opened, project, sh, sideRefs, stateOf } from "./support.js";

describe("opening", () => {
  const env = { PATH: process.env.PATH };
  const refusal = (message) => ({ code: "BAD_INPUT", message: expect.stringMatching(message) });

  test("says what to do about no git, an old git, no repository and a bare one", async () => {
    const [dir, bin] = [folder(), folder({ git: "#!/bin/sh\necho git version 2.34.1" })];
    await expect(openRepository(dir, { PATH: dir })).rejects.toMatchObject(refusal(/not found\. Install/));
    chmodSync(join(bin, "git"), 0o755);
    await expect(openRepository(dir, { PATH: bin })).rejects.toMatchObject(refusal(/2\.38 or later.*2\.34\.1/));
    await expect(openRepository(dir, env)).rejects.toMatchObject(refusal(/"git init"/));
    git(dir, "init", "--bare");
    await expect(openRepository(dir, env)).rejects.toMatchObject(refusal(/bare repository/));
  });

  test("works before the first commit, with no identity, and under another repository's variables", async () => {
    const dir = folder({ "a.txt": "a" });
    git(dir, "init");
    const repository = await openRepository(dir, { ...env, GIT_DIR: "/nowhere", GIT_INDEX_FILE: "/nowhere/index" });
    const { commit } = await repository.snapshot();
    expect(await repository.list(commit)).toEqual(["a.txt"]);
    expect(git(dir, "log", "--format=%an %P", commit)).toBe("Belay");
  });

  test("works in a linked worktree of a shallow clone", async () => {
    const origin = checkout({ a: "1" });
    const base = commitAll(origin.dir, { a: "2" });
    const home = folder();
    git(home, "clone", "--depth=1", `file://${origin.dir}`, "clone");
    git(join(home, "clone"), "worktree", "add", "../linked");
    const { repository, take, change } = await opened({ ...origin, base, dir: join(home, "linked") });
    expect(git((await take()).dir, "log", "--format=%H")).toBe(base);
    const [one, two] = [await change("echo > b"), await change("echo > c")];
    const { commit } = await repository.merge(one.commit, two);
    expect(await repository.list(commit)).toEqual([".keep", "a", "b", "c"]);
  });
});

describe("a snapshot", () => {
  test("of a clean checkout is HEAD", async () => {
    const { repository, base } = await project({ a: "1" });
    expect(await repository.snapshot()).toEqual({ commit: base, leftOut: [] });
  });

  test("holds uncommitted work but no secret, and leaves the checkout as it was", async () => {
    const tracked = {
      ".gitignore": "*.log",
      edited: "1",
      gone: "1",
      staged: "1",
      "app.env": "blank",
      "local.ini": "1",
    };
    const { dir, repository, take } = await project(tracked);
    write(dir, {
      edited: "2",
      staged: "2",
      "new\n*.txt": "n",
      "credentials.ts": "c",
      ".env.example": "e",
      "x.log": "",
    });
    write(dir, {
      ".env": "KEY=1",
      id_rsa: "k",
      "app.env": "real",
      "local.ini": "2",
      "c++ (x)/db.ini": "",
      ".belay/j": "",
    });
    sh(dir, "rm gone; git add staged id_rsa; echo 3 > staged; git init -q inner");
    const before = stateOf(dir);
    const { commit, leftOut } = await repository.snapshot({ exclude: ["local.ini", "./c++ (x)"] });
    expect(stateOf(dir)).toEqual(before);
    expect(leftOut).toEqual([".env", "app.env", "id_rsa", "inner/"]);
    expect(filesOf((await take({ commit })).root)).toEqual({
      ...tracked,
      gone: undefined,
      edited: "2",
      staged: "3\n",
      "new\n*.txt": "n",
      "credentials.ts": "c",
      ".env.example": "e",
    });
    expect(await repository.read(commit, ".belay/j")).toBeUndefined();
    expect(() => git(dir, "cat-file", "-e", git(dir, "hash-object", ".env"))).toThrow();
  });

  test("of a sparse checkout deletes nothing, and its worktrees are whole", async () => {
    const made = checkout({ "in/a": "1", "out/b": "2" });
    git(made.dir, "sparse-checkout", "set", "--sparse-index", "in");
    const { repository, base, take } = await opened(made);
    expect((await repository.snapshot()).commit).toBe(base);
    expect(filesOf((await take()).root)).toEqual({ "in/a": "1", "out/b": "2" });
  });

  test("tells secret files from source and samples", () => {
    const secret = ".env a/.env.local .ENV prod.env k.pem credentials.json a/client_secret_1.json .aws/config .npmrc";
    const plain = "credentials.ts secrets.py .env.example env.ts id_rsa.pub keys.md secrets/index.ts secretary.json";
    expect(secret.split(" ").filter((path) => !isSecretFile(path))).toEqual([]);
    expect(plain.split(" ").filter(isSecretFile)).toEqual([]);
  });
});

test("changes are named from the working folder, with where links lead", async () => {
  const made = checkout({ "app/old": "text", "app/edit": "1", top: "1" });
  const { repository, change } = await opened({ ...made, dir: join(made.dir, "app") });
  const links = "ln -s ../top near; ln -s /etc far; ln -s .. up; ln -s up/.. sly; ln -s ../.git/config git";
  const { base, commit } = await change(`mv old new; echo 2 > edit; echo 2 > ../top; ${links}`);
  expect(await repository.changes(base, commit)).toEqual([
    { path: "edit", status: "modified" },
    { path: "far", status: "added", link: "/etc", outside: true },
    { path: "git", status: "added", link: "../.git/config", outside: true },
    { path: "near", status: "added", link: "../top" },
    { path: "new", status: "added" },
    { path: "old", status: "deleted" },
    { path: "sly", status: "added", link: "up/..", outside: true },
    { path: "up", status: "added", link: ".." },
    { path: "../top", status: "modified" },
  ]);
  expect(await repository.read(commit, "../top")).toBe("2\n");
  expect(await repository.diff(base, commit)).toContain("+++ b/app/edit\n");
  expect([await repository.contains(commit, base), await repository.contains(base, commit)]).toEqual([true, false]);
});

describe("refs", () => {
  test("any run id and any name make a ref, and a name used twice loses nothing", async () => {
    const { dir, base, repository, change } = await project({ a: "1" });
    const ids = ["a..b", "a...b", "x.lock", "end.", "v1.2"];
    for (const id of ids) await repository.createBranch(id, base);
    expect(new Set(ids.map(branchOf)).size).toBe(5);
    expect(branchOf("v1.2")).toBe("belay/v1.2");
    const names = fc.sample(fc.string({ unit: "binary", maxLength: 400, size: "max" }), { seed: 1, numRuns: 8 });
    for (const name of ["", "fix[a/b.lock]#2@{1}", ...names]) {
      expect(git(dir, "rev-parse", await repository.keep("x.lock", name, base))).toBe(base);
    }
    const first = await repository.keep("r", "same", base);
    await repository.keep("r", "same", (await change("echo > b")).commit);
    expect(git(dir, "rev-parse", first)).toBe(base);
  });

  test("a branch is not taken over, a stranger's commit is saved, and a checked-out branch stays", async () => {
    const { dir, base, repository, change } = await project({ a: "1" });
    await repository.createBranch("r", base);
    await expect(repository.createBranch("r", base)).rejects.toThrow(/belay\/r exists already/);
    const { commit } = await change("echo > b");
    git(dir, "switch", "belay/r");
    const theirs = commitAll(dir, { mine: "1" });
    expect(await repository.moveBranch("r", commit, base)).toBe(false);
    expect(git(dir, "rev-parse", "belay/r")).toBe(theirs);
    git(dir, "switch", "main");
    expect(await repository.moveBranch("r", commit, base)).toBe(true);
    expect(git(dir, "rev-parse", "belay/r")).toBe(commit);
    expect(git(dir, "for-each-ref", "--points-at", theirs)).toContain("refs/belay/r/displaced");
  });
});

describe("merging", () => {
  const lines = { a: "1\n2\n3\n4\n5\n" };

  test("replays a change as one commit, or names the conflicts", async () => {
    const { dir, base, repository, change } = await project(lines);
    const top = await change("printf 'one\\n2\\n3\\n4\\n5\\n' > a");
    const bottom = await change("printf '1\\n2\\n3\\n4\\nfive\\n' > a");
    expect(await repository.merge(base, top)).toEqual({ commit: top.commit });
    const { commit } = await repository.merge(top.commit, bottom);
    expect(await repository.read(commit, "a")).toBe("one\n2\n3\n4\nfive\n");
    expect(git(dir, "log", "-1", "--format=%P %B", commit)).toMatch(new RegExp(`^${top.commit} printf .*five.* > a$`));
    expect(await repository.merge(commit, await change("echo other > a"))).toEqual({ conflicts: ["a"] });
  });

  test("brings only the change itself from another line of history", async () => {
    const { base, repository, change } = await project(lines);
    const later = await change("echo > c", (await change("echo > b")).commit);
    expect(await repository.list((await repository.merge(base, later)).commit)).toEqual([".keep", "a", "c"]);
  });

  test("does not follow a rename to a file that the change never touched", async () => {
    const { repository, change } = await project(lines);
    const renamed = await change("mv a b");
    expect(await repository.merge(renamed.commit, await change("echo 6 >> a"))).toEqual({ conflicts: ["b"] });
  });
});

test("no hook, filter, driver or monitor runs on a model's files", async () => {
  const made = checkout({ a: "1\n2\n3\n4\n5\n", ".gitattributes": "a merge=own diff=own" });
  const mark = join(made.env.HOME, "ran");
  const spy = join(made.env.HOME, "hooks/reference-transaction");
  write(made.env.HOME, { "hooks/reference-transaction": `#!/bin/sh\ntouch '${mark}'` });
  chmodSync(spy, 0o755);
  const keys = "core.fsmonitor filter.own.clean filter.own.smudge merge.own.driver diff.external diff.own.textconv";
  for (const key of [...keys.split(" "), "gpg.program"]) git(made.dir, "config", key, spy);
  git(made.dir, "config", "core.hooksPath", join(spy, ".."));
  for (const key of ["commit.gpgSign", "filter.own.required"]) git(made.dir, "config", key, "true");
  const { repository, change, take } = await opened(made);
  const one = await change(`echo 6 >> a; echo '* filter=own' > .gitattributes; git config core.fsmonitor '${spy}'`);
  const { commit } = await repository.merge(one.commit, await change("printf '0\\n2\\n3\\n4\\n5\\n' > a"));
  expect(filesOf((await take({ commit })).root).a).toBe("0\n2\n3\n4\n5\n6\n");
  expect(await repository.diff(made.base, commit)).toContain("+6");
  expect(sideRefs(made.dir)).toHaveLength(2);
  expect(existsSync(mark)).toBe(false);
});
