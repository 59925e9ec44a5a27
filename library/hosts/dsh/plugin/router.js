// Shows a new session of the Router preset only a shell and an editor, until it has called one.
const FIRST_TOOLS = ["bash", "str_replace_editor"];

export const name = "belay-router";

export function apply(ctx) {
  ctx.on("system-prompt/assemble", async (_assembly, { agent }, next) => {
    const assembly = await next();
    const session = agent?.session;
    if (!session || session.header.origin === "subagent" || session.events.some(({ type }) => type === "tool/call")) return assembly;
    return {
      ...assembly,
      sections: assembly.sections.filter(({ name }) => !name.startsWith("tool:") || FIRST_TOOLS.includes(name.slice(5))),
      tools: assembly.tools.filter(({ name }) => FIRST_TOOLS.includes(name)),
    };
  });
}
