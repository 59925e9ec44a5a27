/**
 * The built-in functions that reach the working folder or the journal, and so are kept from plans that a model wrote.
 * Journaled plans name them, so the names are fixed. The engine supplies them.
 */
export const SITE_FUNCTIONS = ["belay.draft", "belay.trouble", "belay.lesson"] as const;

/** Those of skills, which are kept from such plans too. */
export const SKILL_FUNCTIONS = [
  "belay.skill.apply",
  "belay.skill.code",
  "belay.skill.compile",
  "belay.skill.conclude",
  "belay.skill.fail",
  "belay.skill.install",
  "belay.skill.report",
  "belay.skill.resource",
  "belay.skill.review",
  "belay.skill.script",
  "belay.skill.snippet",
] as const;
