/** Apart from the code that runs git, which `belay status` should not have to load. */

/** Names the git remote through which the machines of a fleet exchange commits. */
export const REMOTE_VARIABLE = "BELAY_GIT_REMOTE";

/** `belay/RUN`, with the dots that git would refuse written as `%2E`. */
export function branchOf(run: string): string {
  return `belay/${run.replace(/\.(?=\.|lock$|$)/g, "%2E")}`;
}
