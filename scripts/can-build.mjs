// For a global install from git, npm runs `prepare` without the packages that it needs, and then links to a folder that
// it deletes. This stops it, and says what works.
import { existsSync } from "node:fs";

if (!existsSync("node_modules/rolldown")) {
  console.error(`Belay cannot be built here, because its development packages are not installed.
In a clone, run \`npm ci\` first. For a global install from a git URL, pack it on the way:
  npm install --global "./$(npm pack --silent git+URL)"`);
  process.exit(1);
}
