import type { Tool } from "../tool.js";
import { consume, publish } from "./blackboard.js";
import { blindReview } from "./blind.js";
import { capabilities, teamSync, teamView } from "./bridge.js";
import { check, complete, finalAudit } from "./close.js";
import { importMission } from "./import.js";
import { handOff, status } from "./look.js";
import { addTasks, replan, updateTask } from "./plan.js";
import { review } from "./review.js";
import { appendGoal, start } from "./start.js";
import { claim, heartbeat, ready, release, submit } from "./work.js";

/** In the order of a mission's life. Call `closeMissions` when the last of them has been served. */
export const MISSION_TOOLS: Tool[] = [
  start,
  importMission,
  status,
  appendGoal,
  addTasks,
  updateTask,
  ready,
  claim,
  heartbeat,
  release,
  submit,
  review,
  replan,
  publish,
  consume,
  handOff,
  blindReview,
  finalAudit,
  check,
  complete,
  capabilities,
  teamView,
  teamSync,
];
