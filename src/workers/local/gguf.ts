/** The parts of GGUF version 3, llama.cpp's file format, that a converted model needs. All is little-endian. */

export type Metadatum =
  string | boolean | { u32: number } | { f32: number } | { strings: string[] } | { i32s: number[] };

export interface TensorInfo {
  name: string;
  /** Outermost first, as in safetensors. A matrix is stored as Q8_0 and a vector as F32. */
  shape: number[];
}

const ALIGNMENT = 32;
const VALUE_TYPE = { u32: 4, i32: 5, f32: 6, bool: 7, string: 8, array: 9 };
const TENSOR_TYPE = { f32: 0, q8: 8 };
/** A Q8_0 block is one 16-bit scale and 32 signed bytes. */
const BLOCK_WEIGHTS = 32;
const BLOCK_BYTES = 34;
export const Q8_BYTES_PER_WEIGHT = BLOCK_BYTES / BLOCK_WEIGHTS;

export const isMatrix = ({ shape }: TensorInfo): boolean => shape.length > 1;
export const weightCount = ({ shape }: TensorInfo): number => shape.reduce((product, size) => product * size, 1);
export const storedBytes = (tensor: TensorInfo): number =>
  weightCount(tensor) * (isMatrix(tensor) ? Q8_BYTES_PER_WEIGHT : 4);

/** What must follow so many bytes of header or tensor. */
export const padding = (bytes: number): Buffer => Buffer.alloc((ALIGNMENT - (bytes % ALIGNMENT)) % ALIGNMENT);

export function header(metadata: Record<string, Metadatum>, tensors: TensorInfo[]): Buffer {
  const entries = Object.entries(metadata);
  const parts: Buffer[] = [Buffer.from("GGUF"), u32(3), u64(tensors.length), u64(entries.length)];
  for (const [key, value] of entries) parts.push(text(key), encode(value));
  let offset = 0;
  for (const tensor of tensors) {
    const type = isMatrix(tensor) ? TENSOR_TYPE.q8 : TENSOR_TYPE.f32;
    parts.push(text(tensor.name), u32(tensor.shape.length), ...tensor.shape.toReversed().map(u64));
    parts.push(u32(type), u64(offset));
    offset += storedBytes(tensor) + padding(storedBytes(tensor)).length;
  }
  const bytes = Buffer.concat(parts);
  return Buffer.concat([bytes, padding(bytes.length)]);
}

function encode(value: Metadatum): Buffer {
  const list = (type: number, items: Buffer[]): Buffer =>
    Buffer.concat([u32(VALUE_TYPE.array), u32(type), u64(items.length), Buffer.concat(items)]);
  if (typeof value === "string") return Buffer.concat([u32(VALUE_TYPE.string), text(value)]);
  if (typeof value === "boolean") return Buffer.concat([u32(VALUE_TYPE.bool), Buffer.of(Number(value))]);
  if ("u32" in value) return Buffer.concat([u32(VALUE_TYPE.u32), u32(value.u32)]);
  if ("f32" in value) return Buffer.concat([u32(VALUE_TYPE.f32), Buffer.from(Float32Array.of(value.f32).buffer)]);
  if ("strings" in value) return list(VALUE_TYPE.string, value.strings.map(text));
  return list(VALUE_TYPE.i32, value.i32s.map(u32));
}

const u32 = (value: number): Buffer => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value: number): Buffer => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const text = (value: string): Buffer => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);

export function quantize(weights: Float32Array): Uint8Array {
  const bytes = new Uint8Array(weights.length * Q8_BYTES_PER_WEIGHT);
  const scales = new Uint16Array(bytes.buffer);
  for (let from = 0, to = 0; from < weights.length; from += BLOCK_WEIGHTS, to += BLOCK_BYTES) {
    let largest = 0;
    for (let i = 0; i < BLOCK_WEIGHTS; i++) largest = Math.max(largest, Math.abs(weights[from + i] as number));
    scales[to / 2] = halfFloat(largest / 127);
    const factor = largest === 0 ? 0 : 127 / largest;
    // Rounds by truncating a positive number, which is several times faster than Math.round.
    for (let i = 0; i < BLOCK_WEIGHTS; i++) {
      bytes[to + 2 + i] = (((weights[from + i] as number) * factor + 128.5) | 0) - 128;
    }
  }
  return bytes;
}

/** The bits of the nearest 16-bit float to a number that is not negative. */
function halfFloat(value: number): number {
  const units = value * 2 ** 24;
  const exponent = Math.max(0, 21 - Math.clz32(units));
  // A fraction that rounds up to the next power of two carries into the exponent by itself.
  return exponent * 1024 + Math.round(units / (1 << exponent));
}
