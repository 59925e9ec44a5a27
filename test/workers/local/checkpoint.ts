import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { basename } from "node:path";
import { onTestFinished } from "vitest";

export const WIDTH = 32;

/** Small whole numbers, which BF16 holds exactly. Each row is told apart by its first column. */
export const weightAt = (row, column) => (column === 0 ? row + 1 : ((row * 7 + column * 3) % 21) - 10);

/** A made-up model of one layer and two heads, as the files that Hugging Face would hold. */
export function checkpoint() {
  const shapes = {
    "model.embed_tokens.weight": [3, WIDTH],
    "model.layers.0.self_attn.q_proj.weight": [WIDTH, WIDTH],
    "model.layers.0.self_attn.v_proj.weight": [WIDTH, WIDTH],
    "model.norm.weight": [WIDTH],
  };
  const index = { __metadata__: { format: "pt" } };
  const halves = [];
  for (const [name, shape] of Object.entries(shapes)) {
    const start = halves.length * 2;
    for (let i = 0; i < shape.reduce((a, b) => a * b); i++) {
      halves.push(new Uint32Array(Float32Array.of(weightAt(Math.floor(i / WIDTH), i % WIDTH)).buffer)[0] >>> 16);
    }
    index[name] = { dtype: "BF16", shape, data_offsets: [start, halves.length * 2] };
  }
  const json = (value) => Buffer.from(JSON.stringify(value));
  const length = Buffer.from(BigUint64Array.of(BigInt(json(index).length)).buffer);
  return {
    "config.json": json({
      hidden_size: WIDTH,
      intermediate_size: 64,
      max_position_embeddings: 128,
      num_attention_heads: 2,
      num_hidden_layers: 1,
      num_key_value_heads: 2,
      rms_norm_eps: 1e-5,
      rope_theta: 1000,
      bos_token_id: 0,
      eos_token_id: 0,
    }),
    "tokenizer_config.json": json({ chat_template: "{{ messages }}" }),
    "tokenizer.json": json({
      added_tokens: [{ id: 0, special: true }],
      model: { vocab: { "<end>": 0, é: 1, 7: 2 }, merges: ["é 7"] },
    }),
    "model.safetensors": Buffer.concat([length, json(index), Buffer.from(Uint16Array.from(halves).buffer)]),
  };
}

export function pin(files) {
  return {
    repository: "maker/toy",
    revision: "0123456789abcdef",
    files: Object.entries(files).map(([name, bytes]) => ({
      name,
      bytes: bytes.length,
      sha256: createHash("sha256").update(bytes).digest("hex"),
    })),
  };
}

/** Serves `files` on loopback for one test. `interfere` answers a request for the weights itself by returning true. */
export async function serve(files, interfere = () => false) {
  const requests = [];
  const server = createServer((request, response) => {
    const name = basename(new URL(request.url, "http://localhost").pathname);
    const [, from, to] = /bytes=(\d+)-(\d*)/.exec(request.headers.range ?? "") ?? [];
    const bytes = files[name];
    requests.push({ name, from: Number(from ?? 0) });
    if (name === "model.safetensors" && interfere(response, bytes, Number(from ?? 0))) return;
    if (!bytes) return response.writeHead(404).end();
    const part = bytes.subarray(Number(from ?? 0), to ? Number(to) + 1 : undefined);
    const range = from ? { "content-range": `bytes ${from}-${Number(from) + part.length - 1}/${bytes.length}` } : {};
    response.writeHead(from ? 206 : 200, { "accept-ranges": "bytes", "content-length": part.length, ...range });
    response.end(part);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const starts = () => requests.filter(({ name }) => name === "model.safetensors").map(({ from }) => from);
  return { endpoint: `http://127.0.0.1:${server.address().port}`, requests, starts };
}
