/** A task is accepted only with the output that was handed in, and only once that very output has passed every gate. */
import { books, type Check } from "../moment.js";
import { broken } from "../violation.js";

export function checkGates(): Check {
  const bookOf = books(() => ({ output: undefined, commandsPassed: 0, wakeAt: undefined }));
  return ({ event, at, subject, entries, text }) => {
    const answer = event.report?.kind === "answer" ? event.report : event.answer;
    if (answer) Object.assign(bookOf(subject), { output: answer.output, commandsPassed: 0, wakeAt: event.wakeAt });
    if (event.report?.verdict?.result === "pass") bookOf(subject).commandsPassed++;
    for (const { entry, node } of entries) {
      if (node?.kind !== "task") continue;
      const book = bookOf(node);
      if (entry.status === "accepted") {
        const fault = faultOf(node.step, book, entry.output, text(entry.output), at);
        if (fault) broken("gates", `${entry.path} was accepted, though ${fault}`);
      }
      book.output = undefined;
    }
  };
}

/** Every generated `assert` asks for the word "good", and every shape for a map. */
function faultOf({ gates, schema }, book, output, text: string, at: number): string | undefined {
  const commands = gates.filter(({ kind }) => kind === "command").length;
  if (output.hash !== book.output?.hash) return "that output was not the one handed in";
  if (schema && !text.startsWith("{")) return `${text} lacks its shape`;
  if (gates.length > commands && !text.includes("good")) return `${text} fails its assertion`;
  if (book.commandsPassed !== commands) return `it passed ${book.commandsPassed} of ${commands} commands`;
  return book.wakeAt > at ? "its wait is not over" : undefined;
}
