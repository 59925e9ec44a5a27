/** What a brief says of the protections that come with a command gate, so that no attempt is spent finding them out. */
export function protectionRules(commands: readonly { written: string }[]): string[] {
  if (commands.length === 0) return [];
  return [
    `Your work is checked on a clean checkout, without ignored files, by ${commands.map(({ written }) => `\`${written}\``).join(" and ")}.`,
    "Do not change what the check rests on: existing tests, their fixtures and snapshots, its scripts and its configuration. You may add new test files.",
  ];
}

/** Agents that are offered a way to give up game the checks far less often. */
export const WAY_OUT = 'If it cannot be done honestly, answer {"blocked": "the reason"}.';
