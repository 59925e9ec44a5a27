/** Turns a SmolLM2 checkpoint (BF16 safetensors) into the GGUF file that llama.cpp loads, a few megabytes at a time. */
import { type FileHandle, open, readFile } from "node:fs/promises";
import { join } from "node:path";
import { invariant } from "../../base/errors.js";
import type { Watch } from "./download.js";
import {
  header,
  isMatrix,
  type Metadatum,
  padding,
  quantize,
  storedBytes,
  type TensorInfo,
  weightCount,
} from "./gguf.js";

interface Config {
  hidden_size: number;
  intermediate_size: number;
  max_position_embeddings: number;
  num_attention_heads: number;
  num_hidden_layers: number;
  num_key_value_heads: number;
  rms_norm_eps: number;
  rope_theta: number;
  bos_token_id: number;
  eos_token_id: number;
}

interface Tokenizer {
  added_tokens: { id: number; special: boolean }[];
  model: { vocab: Record<string, number>; merges: string[] };
}

interface Tensor extends TensorInfo {
  /** Of its first byte in the safetensors file. */
  position: number;
}

const PIECE_WEIGHTS = 1 << 20;
const MOSTLY_Q8_0 = 7;
const TOKEN_TYPE = { normal: 1, control: 3 };
const TENSOR_NAMES: Record<string, string> = {
  embed_tokens: "token_embd",
  norm: "output_norm",
  input_layernorm: "attn_norm",
  "self_attn.q_proj": "attn_q",
  "self_attn.k_proj": "attn_k",
  "self_attn.v_proj": "attn_v",
  "self_attn.o_proj": "attn_output",
  post_attention_layernorm: "ffn_norm",
  "mlp.gate_proj": "ffn_gate",
  "mlp.up_proj": "ffn_up",
  "mlp.down_proj": "ffn_down",
};

/** Progress is in bytes of the checkpoint. */
export async function convert(folder: string, path: string, watch: Watch): Promise<void> {
  const json = async <T>(name: string): Promise<T> => JSON.parse(await readFile(join(folder, name), "utf8"));
  const config = await json<Config>("config.json");
  const { chat_template } = await json<{ chat_template: string }>("tokenizer_config.json");
  const metadata = { ...describeModel(config), ...describeTokens(await json("tokenizer.json"), config, chat_template) };

  const source = await open(join(folder, "model.safetensors"));
  let target: FileHandle | undefined;
  try {
    target = await open(path, "w");
    const tensors = await listTensors(source);
    await target.writeFile(header(metadata, tensors));
    let done = 0;
    for (const tensor of tensors) {
      for await (const weights of piecesOf(source, tensor, config)) {
        watch.signal.throwIfAborted();
        await target.writeFile(isMatrix(tensor) ? quantize(weights) : new Uint8Array(weights.buffer));
        done += weights.length * 2;
        watch.onProgress(done);
      }
      await target.writeFile(padding(storedBytes(tensor)));
    }
    await target.sync();
  } finally {
    await Promise.all([source.close(), target?.close()]);
  }
}

function describeModel(config: Config): Record<string, Metadatum> {
  return {
    "general.architecture": "llama",
    "general.file_type": { u32: MOSTLY_Q8_0 },
    "general.quantization_version": { u32: 2 },
    "llama.block_count": { u32: config.num_hidden_layers },
    "llama.context_length": { u32: config.max_position_embeddings },
    "llama.embedding_length": { u32: config.hidden_size },
    "llama.feed_forward_length": { u32: config.intermediate_size },
    "llama.attention.head_count": { u32: config.num_attention_heads },
    "llama.attention.head_count_kv": { u32: config.num_key_value_heads },
    "llama.attention.layer_norm_rms_epsilon": { f32: config.rms_norm_eps },
    "llama.rope.freq_base": { f32: config.rope_theta },
    "llama.rope.dimension_count": { u32: config.hidden_size / config.num_attention_heads },
  };
}

function describeTokens(tokenizer: Tokenizer, config: Config, template: string): Record<string, Metadatum> {
  const tokens: string[] = [];
  for (const [token, id] of Object.entries(tokenizer.model.vocab)) tokens[id] = token;
  const types = tokens.map(() => TOKEN_TYPE.normal);
  for (const { id, special } of tokenizer.added_tokens) if (special) types[id] = TOKEN_TYPE.control;
  return {
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": "smollm",
    "tokenizer.ggml.tokens": { strings: tokens },
    "tokenizer.ggml.token_type": { i32s: types },
    "tokenizer.ggml.merges": { strings: tokenizer.model.merges },
    "tokenizer.ggml.bos_token_id": { u32: config.bos_token_id },
    "tokenizer.ggml.eos_token_id": { u32: config.eos_token_id },
    "tokenizer.ggml.add_bos_token": false,
    "tokenizer.ggml.add_space_prefix": false,
    "tokenizer.chat_template": template,
  };
}

async function listTensors(source: FileHandle): Promise<Tensor[]> {
  const length = Number((await readBytes(source, 0, 8)).readBigUInt64LE());
  const index: Record<string, { dtype: string; shape: number[]; data_offsets: [number, number] }> = JSON.parse(
    (await readBytes(source, 8, length)).toString(),
  );
  delete index.__metadata__;
  return Object.entries(index).map(([key, { dtype, shape, data_offsets }]) => {
    const [, layer, part = ""] = /^model\.(?:layers\.(\d+)\.)?(.+)\.weight$/.exec(key) ?? [];
    invariant(TENSOR_NAMES[part] && dtype === "BF16", `${key} is a BF16 tensor of a Llama model`);
    const name = `${layer === undefined ? "" : `blk.${layer}.`}${TENSOR_NAMES[part]}.weight`;
    return { name, shape, position: 8 + length + data_offsets[0] };
  });
}

async function* piecesOf(source: FileHandle, tensor: Tensor, config: Config): AsyncGenerator<Float32Array> {
  const rotary = /attn_[qk]\./.test(tensor.name);
  const columns = config.hidden_size;
  const step = rotary ? (columns / config.num_attention_heads) * columns : PIECE_WEIGHTS;
  const total = weightCount(tensor);
  for (let at = 0; at < total; at += step) {
    const weights = widen(await readBytes(source, tensor.position + at * 2, Math.min(step, total - at) * 2));
    yield rotary ? interleaveHalves(weights, columns) : weights;
  }
}

/** A BF16 number is the upper half of a 32-bit float. */
function widen(bytes: Buffer): Float32Array {
  const halves = new Uint16Array(bytes.buffer, bytes.byteOffset, bytes.length / 2);
  const bits = new Uint32Array(halves.length);
  for (let i = 0; i < halves.length; i++) bits[i] = (halves[i] as number) << 16;
  return new Float32Array(bits.buffer);
}

/** Within a head, transformers rotates row i with row i + half, and llama.cpp rotates neighbours. */
function interleaveHalves(head: Float32Array, columns: number): Float32Array {
  const half = head.length / columns / 2;
  const result = new Float32Array(head.length);
  for (let row = 0; row < half * 2; row++) {
    const place = row < half ? row * 2 : (row - half) * 2 + 1;
    result.set(head.subarray(row * columns, (row + 1) * columns), place * columns);
  }
  return result;
}

async function readBytes(source: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await source.read(Buffer.alloc(length), 0, length, position);
  invariant(bytesRead === length, "a checkpoint holds all that its index lists");
  return buffer;
}
