import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fill } from "../../src/plan/template.js";
import { SEED, stepsOf, told } from "./support.js";

const plan = (run) => ({ inputs: { v: "string" }, steps: { a: { run, with: { v: "inputs.v" } } } });

function execute(run, v: string) {
  const { argv, env } = stepsOf(plan(run)).a.action.command;
  const [program, ...args] = argv.map((word) => fill(word, { v }));
  const variables = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, fill(value, { v })]));
  return execFileSync(program, args, { env: { PATH: process.env.PATH, ...variables }, encoding: "utf8" });
}

const awkward = fc
  .array(fc.constantFrom(..."'\"`$\\ \n\t*?;&|<#(){}~é", "$(echo no)", "`echo no`", "$PATH", "-n", "{{ v }}"), {
    maxLength: 8,
  })
  .map((parts) => parts.join(""));

test.each([
  ["printf '<%s>' {{ v }}", "<V>"],
  ["printf '<%s>' a{{ v }}b{{v}}", "<aVbV>"],
  [`printf '<%s>' "it's {{ v }}x"`, "<it's Vx>"],
  [`printf '<%s>' 'say "{{ v }}" $x'`, '<say "V" $x>'],
  [`printf '<%s>' "$(printf '%s.' {{ v }} "{{ v }}" '{{ v }}') {{ v }}"`, "<V.V.V. V>"],
  [`printf '<%s>' \\' {{ v }} "\\"{{ v }}" "\\\${{ v }}" '\${{ v }}'`, `<'><V><"V><$V><$V>`],
  ["# it's {{ v }}\nprintf '<%s>' a#{{ v }} $# {{ v }}", "<a#V><0><V>"],
  ["cat <<'END'\nit's\nEND\nprintf '<%s>' {{ v }}", "it's\n<V>"],
  ["(printf '<%s>' $((1 << (1 + 1))) `echo a` {{ v }})", "<4><a><V>"],
  ["case a in a) printf '<%s>' {{ v }};; esac", "<V>"],
  [["printf", "<%s>", "{{ v }}", 2], "<V><2>"],
  [["sh", "-o", "noglob", "-ec", "printf '<%s>' {{ v }} \"$1\"", "sh", "{{ v }}"], "<V><V>"],
])("any value arrives unchanged in %j", (run, expected) => {
  fc.assert(
    fc.property(awkward, (v) => {
      expect(execute(run, v)).toBe(expected.replaceAll("V", () => v));
    }),
    { ...SEED, numRuns: 20 },
  );
});

test.each([
  ["cat <<END\n{{ v }}\nEND", "here-document"],
  ["echo $(( {{ v }} + 1 ))", "arithmetic"],
  ["echo `echo {{ v }}`", "backticks"],
  [`echo "\${x:-{{ v }}}"`, "parameter expansion"],
  [`echo \${{ v }}`, "dollar sign"],
  ["echo \\{{ v }}", "backslash"],
  ['echo "$(case a in a) echo {{ v }};; esac)"', "after a case"],
])("refuses the hole in %j", (run, words) => {
  expect(told(plan(run))).toEqual([expect.stringContaining(words)]);
});

test("the arguments of a script file are not taken for a shell line", () => {
  expect(stepsOf(plan(["sh", "tool.sh", "-c", "{{ v }}"])).a.action.command.argv[3]).toEqual([{ hole: "v" }]);
});

test("env and the holes of a line share the step's holes, and a gate has its own", () => {
  const { a } = stepsOf({
    steps: {
      a: {
        run: "echo {{ 1 }}",
        env: { A: "'x'", B: 2 },
        gates: [{ command: "test {{ output.stdout }}" }, { assert: true }],
      },
    },
  });
  expect(a.action.command).toEqual({
    written: "echo {{ 1 }}",
    argv: [["sh"], ["-c"], [`echo "\${BELAY_ARG_1}"`]],
    env: { A: [{ hole: "'x'" }], B: ["2"], BELAY_ARG_1: [{ hole: "1" }] },
  });
  expect(a.holes.source).toEqual({ "'x'": "'x'", 1: "1" });
  expect(a.gates).toMatchObject([{ kind: "assert" }, { kind: "command", holes: { names: ["output"] } }]);
});
