// One of the processes that share a run. It starts on the runner's word, so that none gains by loading sooner.
import { once } from "node:events";
import { openEngine } from "../../dist/index.js";

const [dir, actor] = process.argv.slice(2);
const engine = await openEngine({ dir });
process.send("ready");
await once(process, "message");

const done = [];
for (;;) {
  const [claimed] = (await engine.claim("run", { actor, limit: 1 })).steps;
  if (!claimed) break;
  await engine.submit("run", claimed.step, { token: claimed.token, output: { n: 1 } });
  done.push(claimed.step);
}
await engine.close();
process.send(done);
// The runner takes any exit before it has heard from all for a failure.
await once(process, "disconnect");
