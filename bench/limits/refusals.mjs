// Input past each limit. A case is [name, what the refusal must say, () => { files, args }]; `plan` is p.yaml, and is run.
import { truncateSync, writeFileSync } from "node:fs";
import { times } from "./measure.mjs";

const MB = 2 ** 20;
const plan = (steps, files = {}) => ({ files: { "p.yaml": { steps }, ...files } });
const text = (yaml) => ({ files: { "p.yaml": yaml } });
const value = (cel) => () => plan({ a: { value: cel } });
const data = (as, content) => plan({ a: { read: "data", as } }, { data: content });
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const aliases = times(30, (i) => `a${i}: &a${i} [${times(9, () => (i ? `*a${i - 1}` : "x"))}]`).join("\n");
const doubled = (first, twice) => `cel.bind(a, ${first}, ${`cel.bind(a, ${twice}, `.repeat(50)}a${")".repeat(51)}`;
const sparse = (bytes) => (path) => {
  writeFileSync(path, "");
  truncateSync(path, bytes);
};
const printing = (script) => [process.execPath, "-e", script];

export const REFUSALS = [
  ["A plan of 1 GB", /over 16 MB/, () => text(sparse(1024 * MB))],
  ["A plan's aliases multiply", /aliases expand/, () => text(aliases)],
  ["A plan nests 100,000 deep", /200 deep/, () => text(`steps: { a: { value: ${nested(100_000)} } }`)],
  ["A plan of 8 million brackets", /200 deep/, () => text(nested(4 * MB))],
  [
    "A plan of 7 million values",
    /3,000,000 YAML tokens/,
    () => text(`steps: { a: { value: [${"1,".repeat(7 * MB)}] } }`),
  ],
  [
    "100,001 steps",
    /100,000 steps/,
    () => text(`steps:\n${times(100_001, (i) => `  s${i}: { value: 1 }\n`).join("")}`),
  ],
  ["A plan uses itself", /itself|16 deep/, () => plan({ a: { use: "p.yaml" } })],
  [
    "15 files each use the next nine times",
    /100,000 steps/,
    () => {
      const using = (i) => Object.fromEntries(times(9, (n) => [`s${n}`, i < 15 ? { use: `${i}.yaml` } : { value: 1 }]));
      return plan(using(0), Object.fromEntries(times(15, (i) => [`${i}.yaml`, { steps: using(i + 1) }])));
    },
  ],
  ["belay.yaml's aliases multiply", /aliases expand/, () => plan({ a: { value: 1 } }, { "belay.yaml": aliases })],
  ["`repeat` a billion times", /10,?000,?000/, () => plan({ a: { repeat: 1e9, value: 1 } })],
  ["`each` over 12 million", /10,000,000 items/, () => plan({ a: { each: "range(6e6) + range(6e6)", value: 1 } })],

  ["An expression in 50,000 brackets", /deep|depth/i, value(`${"(".repeat(50_000)}1${")".repeat(50_000)}`)],
  ["A sum of 40,000 terms", /deep|depth|long/i, value(times(40_000, () => "1").join(" + "))],
  [
    "Three loops in each other",
    /operations/,
    value("range(9999).all(a, range(9999).all(b, range(9999).all(c, a + b + c >= 0)))"),
  ],
  ["A loop of errors", /operations|seconds/, value("range(9999).exists(a, range(9999).exists(b, dyn(a + b).x == 1))")],
  ["A list of long lists", /memory/, value("range(9999).map(a, range(a, 1e6))")],
  ["Ten million maps", /memory/, value("range(1e7).map(a, {'a': a, 'b': a})")],
  ["A text that doubles", /256 MB|memory/, value(doubled("'ab'", "a + a"))],
  ["A list that holds itself twice", /256 MB/, value(doubled("[1]", "[a, a]"))],
  ["Two such lists compared", /operations/, value(`${doubled("[1]", "[a, a]")} == ${doubled("[1]", "[a, a]")}`)],
  ["`replace` that multiplies", /256 MB/, value("cel.bind(t, join(range(1e5)), replace(t, '1', t))")],
  [
    "A text that doubles with each round",
    /256 MB/,
    () => plan({ a: { repeat: 50, carry: "'ab'", value: "previous + previous" } }),
  ],
  [
    "A list that nests with each round",
    /200 deep/,
    () => plan({ a: { repeat: 1e5, carry: "[]", value: "[previous]" } }),
  ],
  [
    "A large text in 2,000 holes",
    /256 MB/,
    () => plan({ t: { value: "join(range(2e5))" }, a: { worker: "mock", ask: "{{ t }}".repeat(2000) } }),
  ],
  [
    "A large text in 2,000 fields",
    /256 MB/,
    () => plan({ t: { value: "join(range(2e5))" }, a: { value: times(2000, () => "t") } }),
  ],
  [
    "A pattern that backtracks",
    /must be true/,
    () => plan({ a: { value: `'${"a".repeat(9999)}!'`, gates: [{ assert: "output.matches('^(a+)+$')" }] } }),
  ],
  [
    "The same in a schema",
    /pattern/,
    () => plan({ a: { value: `'${"a".repeat(9999)}!'`, schema: { type: "string", pattern: "^(a+)+$" } } }),
  ],
  [
    "The same as a `url`",
    /url/,
    () => plan({ a: { value: `'http://${"a".repeat(200_000)} '`, schema: { type: "string", format: "url" } } }),
  ],
  [
    "A pattern that reads on after each match",
    /seconds/,
    value("size(findAll(join(range(1e6).map(i, 'a')) + '!b', 'a+b|a'))"),
  ],

  ["A command prints without end", /16 MB/, () => plan({ a: { run: "yes" } })],
  ["The same on stderr", /16 MB/, () => plan({ a: { run: "yes >&2" } })],
  [
    "A command prints JSON 100,000 deep",
    /200 deep/,
    () => plan({ a: { run: printing("console.log('['.repeat(1e5) + ']'.repeat(1e5))"), schema: { type: "array" } } }),
  ],
  ["A reply without end", /16 MB/, () => plan({ a: { ask: "Go on.", worker: "openai/endless", attempts: 1 } })],
  ["A stream without end", /16 MB/, () => plan({ a: { ask: "Go on.", worker: "openai/stream", attempts: 1 } })],
  [
    "A reply of 4 million open brackets",
    /JSON/,
    () => plan({ a: { ask: "Go on.", worker: "openai/brackets", attempts: 1, output: { n: "number" } } }),
  ],

  ["A data file of 10 GB", /256 MB/, () => data("csv", sparse(10_240 * MB))],
  ["A data file of 100 million lines", /20,000,000/, () => data("lines", "a\n".repeat(100 * MB))],
  ["The same as JSON Lines", /20,000,000/, () => data("jsonl", "1\n".repeat(100 * MB))],
  ["A CSV file of 50 million rows", /20,000,000/, () => data("csv", `a,b\n${"1,2\n".repeat(50 * MB)}`)],
  [
    "A CSV file that is 1 GB as records",
    /256 MB/,
    () => data("csv", `${times(2, (i) => `${"long ".repeat(999)}${i}`)}\n${"1,2\n".repeat(1e5)}`),
  ],
  ["A CSV row of 100 million cells", /20,000,000/, () => data("csv", `a,b\n${",".repeat(100 * MB)}`)],
  ["JSON of 60 million empty lists", /20,000,000/, () => data("json", `[${"[],".repeat(60 * MB)}[]]`)],
  ["JSON 100,000 deep", /200 deep/, () => data("json", nested(100_000))],
  ["YAML data whose aliases multiply", /alias/, () => data("yaml", aliases)],
  ["YAML data 100,000 deep", /200 deep/, () => data("yaml", nested(100_000))],
  ["YAML data of 100 MB", /16 MB/, () => data("yaml", "- a: 1\n".repeat(15 * MB))],
  [
    "A device as a file to judge",
    /16 MB/,
    () => ({ args: ["judge", "compare", "/dev/zero", "/dev/zero", "--task", "x", "--worker", "mock"] }),
  ],
];
