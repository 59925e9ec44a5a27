import assert from "node:assert/strict";
import { test } from "node:test";
import { action } from "../src/index.mjs";

const given = (result) => action({ prompt: "pins", recursiveAgent: { executePrompt: async () => ({ result }) } });

test("what is wanted less what there is", async () => {
  assert.deepEqual(await given({ have: 3, want: 10 }), { item: "pins", missing: 7 });
});

test("a surplus is no shortfall", async () => {
  assert.equal((await given({ have: 11, want: 10 })).missing, 0);
});
