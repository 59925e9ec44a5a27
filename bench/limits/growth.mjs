// Ordinary input at a size n. A case is [name, the usual n, (n) => { files, args }]; `plan` is p.yaml, and is run.
import { times } from "./measure.mjs";

const plan = (steps, files = {}) => ({ files: { "p.yaml": { steps }, ...files } });
const order = (i) => ({ id: `A-${i}`, customer: `Zoë ${i % 997}`, city: "北京", total: (i % 500) + 0.25 });
const lines = (n, make) => `${times(n, make).join("\n")}\n`;
const csv = (n) => `id,customer,city,total\n${lines(n, (i) => Object.values(order(i)).join(","))}`;
const jsonl = (n) => lines(n, (i) => JSON.stringify(order(i)));
const data = (as, content) => plan({ a: { read: "data", as } }, { data: content });
const over = (value) => (n) => plan({ rows: { read: "data", as: "jsonl" }, a: { value } }, { data: jsonl(n) });
const prose = (n) => lines(n, (i) => `Order A-${i} 🧗 came to ${i % 500}.25 euros, and was sent on time.`);
const overText = (value) => (n) =>
  plan({ f: { read: "data" }, t: { value: "f[0].text" }, a: { value } }, { data: prose(n) });

export const GROWTH = [
  [
    "Steps in a chain",
    1000,
    (n) => ({ files: { "p.yaml": `steps:\n${lines(n, (i) => `  s${i}:\n    value: ${i ? `s${i - 1} + 1` : 0}`)}` } }),
  ],
  [
    "Steps that one step names",
    1000,
    (n) =>
      plan({
        ...Object.fromEntries(times(n, (i) => [`s${i}`, { value: i }])),
        all: { value: times(n, (i) => `s${i}`) },
      }),
  ],
  ["Items of `each`", 10_000, (n) => plan({ a: { each: `range(${n})`, key: "string(item)", value: "item * 2" } })],
  [
    "Items that share a long list",
    3000,
    (n) =>
      plan({
        ids: { value: `range(${n})` },
        a: { each: "ids", value: "item in ids ? item / sum([size(ids), 0.5]) : 0" },
      }),
  ],
  ["Rounds of `repeat`", 10_000, (n) => plan({ a: { repeat: n, carry: 0, value: "previous + 1" } })],
  [
    "Files",
    1000,
    (n) => plan({ a: { read: "in/*.txt" } }, Object.fromEntries(times(n, (i) => [`in/${i}.txt`, prose(20)]))),
  ],
  ["Rows of CSV", 50_000, (n) => data("csv", csv(n))],
  [
    "Columns of CSV",
    1000,
    (n) =>
      data(
        "csv",
        lines(50, (row) => times(n, (i) => (row ? i : `c${i}`))),
      ),
  ],
  ["Lines of JSON", 50_000, (n) => data("jsonl", jsonl(n))],
  ["Records of JSON", 50_000, (n) => data("json", JSON.stringify(times(n, order), null, 2))],
  [
    "Records of YAML",
    2000,
    (n) =>
      data(
        "yaml",
        lines(n, (i) => `- ${JSON.stringify(order(i))}`),
      ),
  ],
  [
    "Keys of a YAML map",
    5000,
    (n) =>
      data(
        "yaml",
        lines(n, (i) => `key${i}: ${i}`),
      ),
  ],
  [
    "Aliases in YAML",
    2000,
    (n) => data("yaml", `- &usual { rate: 1 }\n${lines(n, (i) => `- { <<: *usual, id: ${i} }`)}`),
  ],
  [
    "Rows grouped and sorted",
    20_000,
    over("cel.bind(g, rows.groupBy(r, r.customer), keys(g).sortBy(k, sum(g[k].map(r, r.total))))"),
  ],
  ["Rows against their sum", 20_000, over("rows.map(r, r.total / sum(rows.map(s, s.total)))")],
  ["Rows looked up in a list", 20_000, over("rows.filter(r, !(r.id in rows.map(s, s.id)))")],
  ["Lines searched by a pattern", 10_000, overText("findAll(t, 'A-[0-9]+')")],
  [
    "Lines cut into pieces",
    10_000,
    overText("range(floor(size(t) / 100)).map(i, substring(t, i * 100, i * 100 + 100))"),
  ],
  [
    "Lines that `cite` searches",
    5000,
    (n) =>
      plan(
        { f: { read: "data" }, a: { value: `range(${n / 50}).map(i, 'A-' + string(i * 50))`, gates: [{ cite: "f" }] } },
        { data: prose(n) },
      ),
  ],
  [
    "Items under `uniqueItems`",
    5000,
    (n) => plan({ a: { read: "data", as: "jsonl", schema: { type: "array", uniqueItems: true } } }, { data: jsonl(n) }),
  ],
  ["Lines that a command prints", 200_000, (n) => plan({ a: { run: `seq ${n}` } })],
  [
    "Records in a reply",
    10_000,
    (n) =>
      plan({
        a: { ask: "List them.", worker: `openai/records-${n}`, schema: { type: "array", items: { type: "object" } } },
      }),
  ],
];
