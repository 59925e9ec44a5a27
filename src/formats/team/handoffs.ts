/** What each kind of role hands on, and the gates that hold a finding to the code. */
import type { JsonObject } from "../../base/json.js";
import type { GateSource } from "../../plan/source.js";

export interface Finding {
  file: string | null;
  line: number | null;
  quote: string;
  problem: string;
  severity: "critical" | "major" | "minor";
}

/** The parts of the three shapes. */
export interface Handoff {
  summary: string;
  steps?: { action: string; files: string[] }[];
  risks?: string[];
  tests?: string;
  findings?: Finding[];
  verdict?: "pass" | "fail";
}

const text = (maxLength: number): JsonObject => ({ type: "string", maxLength });
const list = (items: JsonObject, maxItems: number): JsonObject => ({ type: "array", items, maxItems });
const map = (properties: JsonObject, optional: string[] = []): JsonObject => ({
  type: "object",
  properties,
  required: Object.keys(properties).filter((key) => !optional.includes(key)),
  additionalProperties: false,
});

export const ADVICE = map({
  summary: text(2000),
  steps: list(map({ action: text(600), files: list(text(300), 20) }), 20),
  risks: list(text(400), 10),
});

export const ACCOUNT = map({
  summary: { ...text(2000), description: "What you changed." },
  tests: { ...text(1000), description: "What you ran, and what it showed." },
});

export const REVIEW = map({
  summary: text(2000),
  findings: list(
    map(
      {
        file: { ...text(300), type: ["string", "null"], description: "Null for something asked for that is missing." },
        line: { type: ["integer", "null"] },
        quote: { ...text(400), description: "The line at fault, word for word. With no file, the objective's words." },
        problem: text(800),
        severity: { type: "string", enum: ["critical", "major", "minor"] },
      },
      ["file", "line"],
    ),
    15,
  ),
  verdict: { type: "string", enum: ["pass", "fail"] },
});

/** Of a finding `f`. */
export const BLOCKS = "f.severity != 'minor'";

const ASKED = "[inputs.objective, inputs.constraints, inputs.done]";

const VERDICT_FITS: GateSource = {
  assert: `(output.verdict == 'fail') == output.findings.exists(f, ${BLOCKS})`,
  message: "The verdict is fail if a finding is critical or major, and otherwise pass.",
};

export const FOUND_IN_DIFF: GateSource[] = [
  VERDICT_FITS,
  {
    assert: "output.findings.all(f, f.file == null || f.file in branch.files)",
    message: "A finding names one of the changed files, and quotes the diff.",
  },
  {
    evidence: {
      field: "quote",
      in: ["branch.diff", String.raw`branch.diff.replace('\n+', '\n').replace('\n-', '\n')`, ASKED],
    },
  },
];

const QUOTED_LINES = String.raw`flatten(output.findings.map(f, f.file != null, f.quote.split('\n').map(l, f.file + '\n' + l))).join('\n')`;

/** Where there is no diff, as in an audit. */
export const FOUND_IN_FILES: GateSource[] = [
  VERDICT_FITS,
  {
    assert: `output.findings.all(f, size(f.quote.trim()) > 3 && (f.file != null || ${ASKED}.exists(a, a.contains(f.quote))))`,
    message: "A finding names a file, and quotes a line of it.",
  },
  {
    command: String.raw`printf '%s\n' {{ ${QUOTED_LINES} }} | while read -r file && read -r line; do grep -qF -e "$line" "./$file" || { echo "$file has no line with: $line"; exit 1; }; done`,
  },
];
