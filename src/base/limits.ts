const MB = 1024 * 1024;

/** Every ceiling that input can reach. docs/limits.md gives them to users. */
export const LIMITS = {
  planBytes: 16 * MB,
  planSteps: 100_000,
  /** Of one YAML file: each key, value, mark and gap. The parser takes some 300 bytes for one. */
  yamlTokens: 3_000_000,
  /** Plans inside plans. */
  planDepth: 16,
  /** Of one `each` or `repeat`. */
  items: 10_000_000,
  /** One step's or item's output, and one step's inputs, as JSON. */
  artifactBytes: 256 * MB,
  /** The lines, cells or JSON values of one `read`. Each takes memory however short it is. */
  dataValues: 20_000_000,
  /** Lists and maps inside each other in one value. */
  valueDepth: 200,
  /** Of one evaluation of one expression. */
  expressionOperations: 100_000_000,
  expressionBytes: 512 * MB,
  expressionSeconds: 10,
  /** Of a regular expression: its characters, and the instructions that it compiles to. */
  patternSize: 10_000,
  /** Of stdout, and of stderr. */
  commandOutputBytes: 16 * MB,
  replyBytes: 16 * MB,
  /** Of a recorded reason for a refusal or a failure. */
  reasonCharacters: 4_000,
} as const;

/** About 25 days. A timer that is set for longer fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;
