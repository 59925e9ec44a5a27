import { expect, test } from "vitest";
import { clip } from "../../src/recipes/mission/words.js";

test("a title is never cut in the middle of a character, which providers refuse", () => {
  expect(clip("ab😀😀", 4)).toBe("ab…");
  expect(clip("ab😀😀😀", 5)).toBe("ab😀…");
});
