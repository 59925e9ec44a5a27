import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { belay, folder } from "../support/cli.js";
import { startModelServer } from "../support/model-server.js";

const PLAN = {
  name: "p",
  steps: {
    facts: { each: [1], ask: "A private question.", gates: [{ assert: 'output == "second"' }] },
    sign: { approve: "Sure?", needs: "facts" },
  },
};

async function setUp() {
  const requests: { url?: string; type?: string; body: Buffer }[] = [];
  const collector = createServer(async (request, response) => {
    requests.push({ url: request.url, type: request.headers["content-type"], body: await buffer(request) });
    response.end();
  }).listen(0, "127.0.0.1");
  await once(collector, "listening");
  const model = await startModelServer(({ number }) => ({
    text: number === 1 ? "first" : "second",
    usage: { input: 100, cached: 40, output: 7 },
  }));
  onTestFinished(() => Promise.all([model.close(), collector.close()]));
  const dir = folder({ "plan.yaml": PLAN, "belay.yaml": "worker: openai/gpt-4o-mini" });
  const env = {
    ...model.env,
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(collector.address() as AddressInfo).port}`,
  };
  return { requests, run: (args: string[], more = {}) => belay(dir, args, { ...env, ...more }) };
}

test("two processes send one trace of run, steps, attempts and calls, with no prompt in it", async () => {
  const { requests, run } = await setUp();
  const json = { OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" };
  await run(["run", "plan.yaml", "--id", "r"], json);
  await run(["approve", "r", "sign"], json);
  const spans = requests.flatMap(({ body }) => JSON.parse(body.toString()).resourceSpans[0].scopeSpans[0].spans);
  const lineage = (span) =>
    span ? [...lineage(spans.find(({ spanId }) => spanId === span.parentSpanId)), span.name] : [];
  const calls = spans.filter(({ name }) => name.startsWith("chat"));
  expect(calls.map(lineage)).toEqual(
    Array(2).fill(["invoke_workflow p", "step facts", "step facts", "attempt facts", "chat gpt-4o-mini"]),
  );
  expect(Object.fromEntries(calls[0].attributes.map(({ key, value }) => [key, Object.values(value)[0]]))).toMatchObject(
    {
      "gen_ai.provider.name": "openai",
      "gen_ai.usage.input_tokens": 100,
      "gen_ai.usage.cache_read.input_tokens": 40,
      "gen_ai.usage.output_tokens": 7,
      "gen_ai.usage.cost": expect.closeTo(0.0000162, 7),
    },
  );
  expect(spans.filter(({ name }) => name === "attempt facts").map(({ status }) => status.code)).toEqual([2, 0]);
  expect([new Set(spans.map(({ traceId }) => traceId)).size, new Set(spans.map(({ spanId }) => spanId)).size]).toEqual([
    1,
    spans.length,
  ]);
  expect(JSON.stringify(spans)).not.toContain("private");
});

test("traces go as protobuf by default, and not at all when they are turned off", async () => {
  const { requests, run } = await setUp();
  await run(["run", "plan.yaml"], { OTEL_TRACES_EXPORTER: "none" });
  expect(requests).toEqual([]);
  expect((await run(["run", "plan.yaml"], { OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" })).stderr).toMatch(
    /cannot send traces by grpc/,
  );
  await run(["run", "plan.yaml"]);
  expect(requests[0]).toMatchObject({ url: "/v1/traces", type: "application/x-protobuf" });
});
