// Written by "returnkit hook install --host pi", which replaces this file each time.
// It passes the subagent tool's calls and results to returnkit, and adds returnkit's notes to the results.
// No handler may throw: in tool_call, that would block the tool.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";

const SETTINGS = {};

const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
const TIMEOUT_MILLISECONDS = 20_000;

function run(payload) {
  const options = { env: { ...process.env, RETURNKIT_PROJECT_DIR: PROJECT }, timeout: TIMEOUT_MILLISECONDS };
  const [shell, ...flags] = SETTINGS.shell;
  return new Promise((resolve, reject) => {
    const child = execFile(shell, [...flags, SETTINGS.command], { ...options, maxBuffer: Infinity }, (error, output) =>
      error ? reject(error) : resolve(output),
    );
    child.stdin.on("error", () => {}); // a command that cannot start reads nothing
    child.stdin.end(JSON.stringify(payload));
  });
}

/** Returns returnkit's answer to an event. If there is none because it failed, the person is told. */
async function send(name, event, context) {
  let answer;
  try {
    const session = context.sessionManager.getSessionId();
    const output = await run({ ...event, hook_event_name: name, session_id: session, cwd: context.cwd });
    answer = output.trim() ? JSON.parse(output) : {};
  } catch (error) {
    const cause = error.killed ? "it timed out" : (error.code ?? error.name);
    answer = { systemMessage: `The returnkit hook cannot run (${cause}), so this return was not checked.` };
  }
  if (answer.systemMessage && name === "tool_result") {
    if (context.hasUI) context.ui.notify(answer.systemMessage, "warning");
    else console.error(answer.systemMessage);
  }
  return answer;
}

export default function (pi) {
  let hasDispatched = false;

  pi.on("tool_call", async (event, context) => {
    if (event.toolName !== SETTINGS.tool) return;
    hasDispatched = true;
    const { briefings = [] } = await send("tool_call", event, context);
    const { input } = event;
    const tasks = [input?.chain, input?.tasks].find((list) => Array.isArray(list) && list.length) ?? [input];
    briefings.forEach((briefing, index) => {
      const key = ["task", "prompt"].find((name) => typeof tasks[index]?.[name] === "string");
      if (briefing && key) tasks[index][key] += `\n\n${briefing}`;
    });
  });

  pi.on("tool_result", async (event, context) => {
    if (event.toolName !== SETTINGS.tool) return;
    const text = (await send("tool_result", event, context)).hookSpecificOutput?.additionalContext;
    if (text) return { content: [...event.content, { type: "text", text }] };
  });

  pi.on("session_shutdown", async (_event, context) => {
    if (hasDispatched) await send("session_shutdown", {}, context);
  });
}
