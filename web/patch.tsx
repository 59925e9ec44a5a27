/** A diff, file by file. */
import type { VNode } from "preact";
import { count } from "../src/base/words.js";
import type { Change } from "../src/core/records.js";
import { useView } from "./api.js";
import { Empty, Loaded } from "./parts.js";

const OPEN_FILES = 10;
const KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

/** Without a `change`, that of the whole run. `folded` lists only its first files. */
export function Patch({ run, change, folded }: { run: string; change?: Change; folded?: boolean }): VNode {
  return (
    <Loaded answer={useView(run, "patch", { ...change })}>
      {({ patch }) => {
        const files = patch.split(/^diff --git /m).slice(1);
        if (files.length === 0) return <Empty>No file has been changed.</Empty>;
        const listed = folded ? files.slice(0, OPEN_FILES) : files;
        return (
          <>
            {listed.map((file, at) => (
              <File key={at} text={file} open={!folded && at < OPEN_FILES} />
            ))}
            {listed.length < files.length && <Empty>and {count(files.length - listed.length, "more file")}</Empty>}
          </>
        );
      }}
    </Loaded>
  );
}

function File({ text, open }: { text: string; open: boolean }): VNode {
  const [names = "", ...lines] = text.replace(/\n$/, "").split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  // What only renames a file, or changes its mode, has nothing but its header to show.
  const body = lines.slice(Math.max(0, firstHunk));
  const total = (mark: string): number => body.filter((line) => line[0] === mark).length;
  return (
    <details class="file" open={open}>
      <summary>
        <span class="mono">{/^a\/(.*) b\/\1$/.exec(names)?.[1] ?? names}</span>{" "}
        <span class="good toned">+{total("+")}</span> <span class="bad toned">−{total("-")}</span>
      </summary>
      <pre>
        {body.map((line, at) => (
          <span key={at} class={KINDS[line[0] ?? ""]}>
            {`${line}\n`}
          </span>
        ))}
      </pre>
    </details>
  );
}
