// Temporal bundles this apart. The activities are ordinary ones: a local one is not stored before the next begins.
import { proxyActivities } from "@temporalio/workflow";

const { work } = proxyActivities({ startToCloseTimeout: "30s" });

export async function steps(mode, n) {
  const results = [];
  for (let i = 0; i < n; i++) results.push(mode === "chain" ? await work(i) : work(i));
  return (await Promise.all(results)).length;
}
