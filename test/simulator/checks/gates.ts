/** A task is accepted only with the output that was handed in, and only once that very output has passed every gate. */
import { books, type Check } from "../moment.js";
import { broken } from "../violation.js";

export function checkGates(): Check {
  const bookOf = books(() => ({ output: undefined, commandsPassed: 0, agreed: 0, wakeAt: undefined }));
  /** Of a vote or a `best_of`: the books of its accepted samples, by output. */
  const passed = books(() => new Map());
  return ({ event, at, subject, entries, text }) => {
    const answer = event.report?.kind === "answer" ? event.report : event.answer;
    if (answer)
      Object.assign(bookOf(subject), { output: answer.output, commandsPassed: 0, agreed: 0, wakeAt: event.wakeAt });
    if (event.report?.verdict?.result === "pass") bookOf(subject).commandsPassed++;
    for (const { entry, node } of entries) {
      if (node?.kind !== "task") continue;
      const book = bookOf(node);
      if (entry.status === "accepted") {
        const fault = faultOf(
          node.step,
          passed(node).get(entry.output.hash) ?? book,
          entry.output,
          text(entry.output),
          at,
        );
        if (fault) broken("gates", `${entry.path} was accepted, though ${fault}`);
      }
      if (entry.status === "accepted" && node.errand) {
        const owner = bookOf(node.parent);
        if (node.errand.role === "check" && agrees(text(entry.output))) owner.agreed++;
        if (node.errand.role === "sample") passed(node.parent).set(entry.output.hash, { ...book });
      }
      book.output = undefined;
    }
  };
}

/** A reviewer says "pass", and a cross-check "good". */
function agrees(text: string): boolean {
  return text.startsWith("{") ? JSON.parse(text).verdict === "pass" : text.includes("good");
}

/** Every generated `assert` asks for the word "good". */
function faultOf({ gates, schema }, book, output, text: string, at: number): string | undefined {
  const commands = gates.filter(({ kind }) => kind === "command").length;
  if (output.hash !== book.output?.hash) return "that output was not the one handed in";
  if (schema?.type === "object" && !text.startsWith("{")) return `${text} lacks its shape`;
  if (gates.some(({ kind }) => kind === "assert") && !text.includes("good")) return `${text} fails its assertion`;
  if (book.commandsPassed !== commands) return `it passed ${book.commandsPassed} of ${commands} commands`;
  const calls = gates.reduce((sum, { counts }) => sum + (counts?.[0] ?? 0), 0);
  if (book.agreed < calls) return `${book.agreed} of ${calls} checks agreed with it`;
  return book.wakeAt > at ? "its wait is not over" : undefined;
}
