import fc from "fast-check";
import { expect, it } from "vitest";
import { createMask } from "../../src/base/secrets.js";

const GENERATED = "x9Kq2Lm7Zp4Rt8Vw";

it("masks a worker's key unless it is short or a plain word, and the longer of two first", () => {
  const mask = createMask({ A: "plain-word\n", B: "plain-word-more", C: "short", D: "anything" }, [
    "A",
    "B",
    "C",
    "D",
    "UNSET",
  ]);
  expect(mask("plain-word-more, plain-word, short, anything")).toBe("[masked B], [masked A], short, anything");
});

it.each([
  ["GITHUB_TOKEN", GENERATED, GENERATED],
  ["AWS_SECRET_ACCESS_KEY", `/${GENERATED}+${GENERATED}`, `/${GENERATED}+${GENERATED}`],
  ["DATABASE_URL", `postgres://app:${GENERATED}@db/app`, GENERATED],
  ["CLOUD_CREDENTIALS", JSON.stringify({ project: "p", private_key: GENERATED }), GENERATED],
])("masks the secret in %s", (name, value, secret) => {
  expect(createMask({ [name]: value }, [])(`a ${secret} b`)).toBe(`a [masked ${name}] b`);
});

it.each([
  ["POSTGRES_PASSWORD", "postgres"],
  ["DB_PASSWORD", "development"],
  ["TLS_KEY", "/etc/ssl/private/site2024/server"],
  ["APP_CREDENTIALS", "config/account-2024.json"],
  ["TOKEN_ENDPOINT", "https://example.com/oauth2/token"],
  ["TOKEN_LIMIT", "10000000000000000000000"],
  ["SIGNING_KEY_ID", GENERATED],
  ["GIT_COMMIT", GENERATED],
])("leaves %s=%s alone", (name, value) => {
  expect(createMask({ [name]: value }, [])(value)).toBe(value);
});

it("masks JSON inside JSON, and changes nothing around the secret", () => {
  const key = 'ab"cd\\ef\ngh';
  const record = (value) => `{ "big": 12345678901234567890, "stdout": ${JSON.stringify(JSON.stringify({ value }))} }`;
  expect(createMask({ K: key }, ["K"])(record(key))).toBe(record("[masked K]"));
});

it("keeps JSON valid even when a key matches across its syntax", () => {
  const part = fc.string({ unit: fc.constantFrom("n", "\n", "\\", '"', "1", ",", "\u0001"), minLength: 8 });
  fc.assert(
    fc.property(part, part, fc.nat(30), (a, b, from) => {
      const json = JSON.stringify([a, 1111111111, b]);
      const key = json.slice(from, from + 8).trim();
      fc.pre(key.length === 8);
      const [first, number, last] = JSON.parse(createMask({ K: key }, ["K"])(json));
      expect([first.includes(key), number, last.includes(key)]).toEqual([false, 1111111111, false]);
    }),
    { seed: 1, numRuns: 500 },
  );
});
