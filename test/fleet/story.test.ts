/** In a file of its own, so that the other tests go on while it waits for a lease to run out. */
import { expect, onTestFinished, test } from "vitest";
import { POSTGRES, startPostgres } from "./server.mjs";
import { story } from "./story.mjs";

test.skipIf(!POSTGRES && process.env.CI !== "true")(
  "three workers finish 10,000 items through a spent budget, kill -9, a crash of Postgres and a freeze (needs postgres)",
  { timeout: 480_000 },
  async () => {
    const postgres = await startPostgres();
    onTestFinished(postgres.remove);
    expect(await story(postgres, 10_000)).toMatchObject({ items: 10_000, mostAtOnce: 10 });
  },
);
