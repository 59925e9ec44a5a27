import { join, resolve } from "node:path";
import { userCache } from "../../workspace/cache.js";

export interface PinnedFile {
  name: string;
  bytes: number;
  sha256: string;
}

/** A Llama-family model on Hugging Face, fixed down to the byte. */
export interface PinnedModel {
  repository: string;
  revision: string;
  files: PinnedFile[];
}

function smolLm2(size: string, revision: string, config: [number, string], weights: [number, string]): PinnedModel {
  const files: [string, number, string][] = [
    ["config.json", ...config],
    ["tokenizer_config.json", 3_764, "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df"],
    ["tokenizer.json", 2_104_556, "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"],
    ["model.safetensors", ...weights],
  ];
  return {
    repository: `HuggingFaceTB/SmolLM2-${size}-Instruct`,
    revision,
    files: files.map(([name, bytes, sha256]) => ({ name, bytes, sha256 })),
  };
}

export const CATALOG: ReadonlyMap<string, PinnedModel> = new Map(
  Object.entries({
    tiny: smolLm2(
      "135M",
      "12fd25f77366fa6b3b4b768ec3050bf629380bac",
      [861, "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a"],
      [269_060_552, "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"],
    ),
    small: smolLm2(
      "360M",
      "a10cc1512eabd3dde888204e902eca88bddb4951",
      [846, "224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee"],
      [723_674_912, "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e"],
    ),
    large: smolLm2(
      "1.7B",
      "31b70e2e869a7173562077fd711b654946d38674",
      [908, "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea"],
      [3_422_777_952, "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8"],
    ),
  }),
);

/** Where models come from and where they are kept. */
export interface Store {
  folder: string;
  endpoint: string;
  /** For its proxy settings. */
  env: NodeJS.ProcessEnv;
}

export function storeOf(dir: string, env: NodeJS.ProcessEnv): Store {
  return {
    folder: env.BELAY_MODELS ? resolve(dir, env.BELAY_MODELS) : join(userCache(env), "belay", "models"),
    endpoint: (env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, ""),
    env,
  };
}

export function downloadBytes(model: PinnedModel): number {
  return model.files.reduce((sum, file) => sum + file.bytes, 0);
}

export function gigabytes(bytes: number): string {
  return `${(bytes / 1e9).toFixed(bytes < 1e9 ? 2 : 1)} GB`;
}
