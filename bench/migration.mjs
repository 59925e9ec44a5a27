// A migration of 200 files by scripted writers, with conflicts and a kill halfway. It fails unless all ends well.
//   npm run build && node bench/migration.mjs [FILES]
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { migrate } from "../test/workspace/git/migration.mjs";

const home = realpathSync(mkdtempSync(join(tmpdir(), "belay-migration-")));
console.log(`Working in ${home}, which stays if anything goes wrong.`);
const { commits, killedAt, conflicts } = await migrate(home, Number(process.argv[2] ?? 200));
rmSync(home, { recursive: true });
console.log(
  `${commits} commits on one branch, one for each file. Killed after ${killedAt}; ${conflicts} met a conflict.`,
);
console.log(`The checkout was unchanged until \`belay apply\`. It took ${Math.round(performance.now() / 1000)} s.`);
