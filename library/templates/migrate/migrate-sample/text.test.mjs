import assert from "node:assert/strict";
import { test } from "node:test";
import { extension } from "./src/extension.mjs";
import { month } from "./src/month.mjs";

test("extension", () => assert.equal(extension("notes.tar.gz"), "gz"));
test("month", () => assert.equal(month("2025-07-14"), "07"));
