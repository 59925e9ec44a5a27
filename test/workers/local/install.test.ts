import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readGgufFileInfo } from "node-llama-cpp";
import { beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { quantize } from "../../../src/workers/local/gguf.js";
import { install, installedPath } from "../../../src/workers/local/install.js";
import { openLocalWorker, probeLocal } from "../../../src/workers/local/worker.js";
import { proxyTo } from "../../support/proxy.js";
import { checkpoint, pin, serve, WIDTH, weightAt } from "./checkpoint.js";

const files = checkpoint();
const model = pin(files);
const never = new AbortController().signal;
const quiet = () => {};
let folder = "";

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "belay-models-"));
  return () => rmSync(folder, { recursive: true });
});

const installFrom = ({ endpoint, env = {} }, notify = quiet, signal = never) =>
  install(model, { folder, endpoint, env }, notify, signal);
const kept = () => readdirSync(folder).filter((name) => !name.endsWith(".lock"));

function leavePart(bytes) {
  const parts = `${installedPath(model, { folder })}.parts`;
  mkdirSync(parts);
  writeFileSync(join(parts, "model.safetensors"), bytes);
}

function readBlock(bytes, at) {
  const bits = bytes.readUInt16LE(at);
  const scale = bits < 1024 ? bits * 2 ** -24 : (1 + (bits % 1024) / 1024) * 2 ** ((bits >> 10) - 15);
  return Array.from({ length: 32 }, (_, i) => bytes.readInt8(at + 2 + i) * scale);
}

describe("conversion", () => {
  it("writes a file that another reader understands, with the rows of each query head interleaved", async () => {
    const path = await installFrom(await serve(files));
    const { metadata, tensorInfo } = await readGgufFileInfo(path);
    expect(metadata.llama).toMatchObject({ block_count: 1, rope: { freq_base: 1000, dimension_count: 16 } });
    expect(metadata.tokenizer.ggml).toMatchObject({ tokens: ["<end>", "é", "7"], token_type: [3, 1, 1] });

    const bytes = readFileSync(path);
    const tensor = (name) => tensorInfo.find((info) => info.name === `${name}.weight`);
    const row = (name, n) => readBlock(bytes, Number(tensor(name).fileOffset) + n * 34).map((x) => Math.round(x) + 0);
    const source = (n) => Array.from({ length: WIDTH }, (_, column) => weightAt(n, column));
    expect(tensor("token_embd").dimensions).toEqual([WIDTH, 3]);
    expect([0, 1, 31].map((n) => row("blk.0.attn_v", n))).toEqual([0, 1, 31].map(source));
    expect([0, 1, 2, 16, 17].map((n) => row("blk.0.attn_q", n))).toEqual([0, 8, 1, 16, 24].map(source));
    expect(bytes.readFloatLE(Number(tensor("output_norm").fileOffset) + 4)).toBe(weightAt(0, 1));
  });

  it.each([0, 1e-3, 0.02, 1, 126.99, 3000])("keeps weights of size %d to within half a percent", (size) => {
    const weights = Float32Array.from({ length: 32 }, (_, i) => Math.cos(i) * size);
    const back = readBlock(Buffer.from(quantize(weights)), 0);
    expect(Math.max(...back.map((x, i) => Math.abs(x - weights[i])))).toBeLessThanOrEqual(size / 200 + 4e-6);
  });
});

describe("fetching", () => {
  it("says what it will fetch before it does, keeps only the converted file, and fetches once", async () => {
    const server = await serve(files);
    const notices = [];
    await installFrom(server, (notice) => notices.push({ ...notice, requests: server.requests.length }));
    expect(notices[0]).toEqual({ requests: 0, message: expect.stringMatching(/GB download.*--worker openai/s) });
    expect(notices[0].message).toContain(folder);
    expect(notices.at(-1).progress.done).toBe(notices.at(-1).progress.total);
    expect(kept()).toEqual(["toy-01234567-q8_0.gguf"]);
    await installFrom(server);
    expect(server.starts()).toEqual([0]);
  });

  it("goes through the user's proxy", async () => {
    const { address, url, tunnels } = await proxyTo((await serve(files)).endpoint);
    await installFrom({ endpoint: url, env: { HTTP_PROXY: address } });
    expect([kept().length, tunnels.length > 0]).toEqual([1, true]);
  });

  it("goes on after a dropped connection", async () => {
    const server = await serve(files, (response, bytes, from) => {
      if (from === 0) response.write(bytes.subarray(0, 1000), () => setTimeout(() => response.destroy(), 300));
      return from === 0;
    });
    await installFrom(server);
    expect(server.starts()).toEqual([0, 1000]);
  });

  it("stops on abort, and goes on from there next time", async () => {
    const server = await serve(files, (response, bytes, from) => {
      if (from === 0) response.write(bytes.subarray(0, 1000));
      return from === 0;
    });
    const stop = new AbortController();
    const stopped = expect(installFrom(server, quiet, stop.signal)).rejects.toThrow(/abort/i);
    const part = `${installedPath(model, { folder })}.parts/model.safetensors`;
    await vi.waitFor(() => expect(readFileSync(part)).toHaveLength(1000), 10_000);
    stop.abort();
    await stopped;
    await installFrom(server);
    expect(server.starts()).toEqual([0, 1000]);
  });

  it("starts over when the server ignores the range", async () => {
    leavePart(files["model.safetensors"].subarray(0, 500));
    const server = await serve(files, (response, bytes) => Boolean(response.end(bytes)));
    await installFrom(server);
    expect(server.starts()).toEqual([500]);
  });

  it("starts over when what was left is damaged", async () => {
    leavePart(Buffer.alloc(500));
    const server = await serve(files);
    await installFrom(server);
    expect(server.starts()).toEqual([500, 0]);
  });

  it("refuses bytes that are not the pinned ones", async () => {
    const server = await serve(files, (response, bytes) => Boolean(response.end(Buffer.alloc(bytes.length))));
    await expect(installFrom(server)).rejects.toThrow(/SHA-256/);
    expect(readdirSync(`${installedPath(model, { folder })}.parts`)).not.toContain("model.safetensors");
  });

  it("fetches nothing that the disk has no room for", async () => {
    const { endpoint, requests } = await serve(files);
    const huge = { ...model, files: [{ name: "model.safetensors", bytes: 1e16, sha256: "" }] };
    await expect(install(huge, { folder, endpoint }, quiet, never)).rejects.toThrow(/needs .* GB of disk/);
    expect(requests).toEqual([]);
  });

  it("fetches once for two that start together", async () => {
    const server = await serve(files);
    const [one, two] = await Promise.all([installFrom(server), installFrom(server)]);
    expect(one).toBe(two);
    expect(server.starts()).toEqual([0]);
  });

  it("waits for another process, and takes over when that is killed", async () => {
    const hold = `globalThis.lock = new (require("@photostructure/sqlite").DatabaseSync)(process.argv[1]);
      lock.exec("BEGIN IMMEDIATE"); console.log("held"); setInterval(() => {}, 1000);`;
    const holder = spawn(process.execPath, ["-e", hold, `${installedPath(model, { folder })}.lock`]);
    onTestFinished(() => void holder.kill("SIGKILL"));
    await once(holder.stdout, "data");
    const messages = [];
    await installFrom(await serve(files), ({ message }) => messages.push(message) === 1 && holder.kill("SIGKILL"));
    expect(messages[0]).toMatch(/Another process/);
    expect(kept()).toHaveLength(1);
  });
});

describe("setting up a worker", () => {
  const options = (endpoint) => ({ dir: folder, env: { BELAY_MODELS: folder, HF_ENDPOINT: endpoint } });
  const refusal = (message) => ({ code: "BAD_SETUP", message: expect.stringMatching(message) });

  it("refuses an unknown name and a missing file", async () => {
    await expect(openLocalWorker("smal", options())).rejects.toMatchObject(refusal(/Did you mean "small"/));
    await expect(openLocalWorker("no.gguf", options())).rejects.toMatchObject(refusal(/no model file/));
    expect(await probeLocal("no.gguf", options())).toMatchObject({ ok: false });
  });

  it("tells the doctor how large the download is, and fetches nothing", async () => {
    expect(await probeLocal("large", options())).toEqual({ ok: true, detail: expect.stringContaining("3.4 GB") });
    expect(kept()).toEqual([]);
  });

  it("says what to do when the server does not have the model", async () => {
    const worker = await openLocalWorker("tiny", options((await serve({})).endpoint));
    await expect(worker.warm(quiet, never)).rejects.toMatchObject(refusal(/answered 404.*try again.*--worker/s));
  });

  it("fetches an hf: file, and says so when it is no model", async () => {
    const { endpoint } = await serve({ "toy.gguf": Buffer.alloc(5000, "not a model") });
    const worker = await openLocalWorker("hf:maker/toy/toy.gguf", options(endpoint));
    await expect(worker.warm(quiet, never)).rejects.toMatchObject(refusal(/toy\.gguf could not be loaded/));
    expect((await probeLocal("hf:maker/toy/toy.gguf", options(endpoint))).detail).toContain("the model is at");
  });
});
