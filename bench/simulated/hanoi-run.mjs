// The process that hanoi.mjs starts and kills: an ordinary plan with a vote, on a simulated worker.
import { openEngine } from "../../dist/index.js";
import { chance, simulatedWorker } from "./simulation.mjs";

const { dir, disks, lead, errorRate, seed, killAt } = JSON.parse(process.argv[2]);

/** `pegs` has the peg of each disk, the smallest first. Every other move takes the smallest disk one peg round. */
function nextMove({ pegs, disk: last }, wrong) {
  const smallest = Number(pegs[0]);
  let [disk, to] = [0, (smallest + (disks % 2 === 0 ? 1 : 2)) % 3];
  if (last === 0) {
    disk = Math.max(
      0,
      [...pegs].findIndex((peg) => peg !== pegs[0]),
    );
    to = (6 - smallest - Number(pegs[disk])) % 3;
  }
  // There is one wrong answer a step, so wrong samples agree: the formula's worst case.
  if (wrong) to = (6 - to - Number(pegs[disk])) % 3;
  return { pegs: pegs.slice(0, disk) + to + pegs.slice(disk + 1), disk };
}

let announced = false;
const simulated = simulatedWorker(({ step, data }) => {
  if (!announced && killAt !== undefined && Number(/\d+/.exec(step)[0]) >= killAt) {
    announced = true;
    process.send("due");
  }
  return { output: nextMove(data.state, chance(seed, step) < errorRate) };
});

const plan = {
  name: "hanoi",
  steps: {
    moves: {
      repeat: 2 ** disks - 1,
      carry: { pegs: `"${"0".repeat(disks)}"`, disk: -1 },
      ask: "Make the next move in the Tower of Hanoi.",
      with: { state: "previous" },
      output: { pegs: "string", disk: "integer" },
      worker: "simulated",
      vote: lead,
    },
  },
  result: "moves",
};

const engine = await openEngine({ dir, durability: "process", workers: { simulated } });
const begun = (await engine.runs()).length > 0;
await (begun ? engine.resume("hanoi") : engine.run(plan, { id: "hanoi" }));
await engine.close();
process.disconnect();
