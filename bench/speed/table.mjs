// A row is { work, belay, against, ratio, target, met }, and may have `peers`: each peer's figure, by name.

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function figure(value) {
  return value.toLocaleString("en-US", Number.isInteger(value) ? {} : { maximumSignificantDigits: 3 });
}

export function atMost(ratio, limit) {
  return { ratio: `${ratio.toFixed(2)}x`, target: `at most ${limit}x`, met: ratio <= limit };
}

export function faster(ratio, limit) {
  return { ratio: `${ratio.toFixed(2)}x as fast`, target: `${limit}x as fast`, met: ratio >= limit };
}

export function render(rows) {
  const targets = table(
    ["Work", "Belay", "Against", "Ratio", "Target", "Result"],
    rows.map(({ work, belay, against, ratio, target, met }) => [
      work,
      belay,
      against,
      ratio,
      target,
      met ? "met" : "MISSED",
    ]),
  );
  const races = rows.filter(({ peers }) => peers);
  if (races.length === 0) return targets;
  const names = [...new Set(races.flatMap(({ peers }) => Object.keys(peers)))];
  const peerRows = names.map((name) => [name, ...races.map(({ peers }) => peers[name])]);
  return `${targets}\n\n${table(["Peer", ...races.map(({ work }) => work)], peerRows)}`;
}

export function table(header, rows) {
  return [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
