export interface Template {
  next: string[];
  /** What a belay.yaml that is already there must be given. */
  needs?: string;
}

/** The folders of library/templates. */
export const TEMPLATES = {
  starter: {
    next: [
      "Try it with scripted answers: belay run plan.yaml --worker mock/replies.yaml",
      "Or on a real model:           belay run plan.yaml",
    ],
  },
  extract: {
    next: [
      "Try it on the sample: belay run extract.yaml --worker mock/extract-sample/replies.yaml",
      "Take the rows away:   belay export last rows --out rows.csv",
      "Then edit extract.yaml for your own documents.",
    ],
  },
  migrate: {
    next: [
      "Try it on the sample, in a git repository: belay run migrate.yaml --worker mock/migrate-sample/replies.yaml",
      "Then edit migrate.yaml for your own change.",
    ],
  },
  research: {
    needs: "mcp:\n  notes: { command: node, args: [research-sample/server.mjs] }",
    next: [
      "Try it on the sample: belay run research.yaml --worker mock/research-sample/replies.yaml",
      "Then put your own search in belay.yaml, and name its tools in research.yaml.",
    ],
  },
  ci: {
    next: [
      "Set the setup and test commands in gates.yaml, and commit both files to your default branch.",
      "On GitHub, set the repository variable BELAY_PACKAGE to a tarball of Belay, and require the check `gates`.",
    ],
  },
} satisfies Record<string, Template>;
