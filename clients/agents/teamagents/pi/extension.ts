/** Makes a pi session a member of its repository's team. In a folder with no team it adds nothing. */

import { type ChildProcess, execFile, spawn } from "node:child_process";
import { pathToFileURL } from "node:url";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { TSchema } from "typebox";
import { forModel } from "./quoting.ts";
import { withToolCalls } from "./remedies.ts";
import { type Params, Server } from "./server.ts";

interface Team {
  identity: string;
  server: string[];
  tool: { description: string; inputSchema: { properties: Params & { action: { enum: string[] } } } };
}

interface HookAnswer {
  systemMessage?: string;
  hookSpecificOutput?: { additionalContext?: string; permissionDecisionReason?: string };
  team?: Team;
  /** Why the hook gave no answer at all. */
  fault?: string;
}

const HOOK_MILLISECONDS = 15_000;
const LONGEST_RESULT = 50_000;

/** `program` is the `team` command. */
export function extension(program: string): (pi: ExtensionAPI) => void {
  return (pi) => new Member(pi, program).register();
}

export default extension("team");

class Member {
  private context!: ExtensionContext;
  private team?: Team;
  private server?: Server;
  private page?: { process: ChildProcess; said: string };
  private name = "";
  private unread = new Set<number>();
  private unlisted = 0;
  /** The message of the error that ended the agent's last run, if one did. */
  private failure?: string;
  private response: Params = {};
  private startFailed = false;

  constructor(
    private readonly pi: ExtensionAPI,
    private readonly program: string,
  ) {}

  register(): void {
    const pi = this.pi;
    pi.on("session_start", async (event, context) => {
      this.context = context;
      await this.begin(event.reason === "new" || event.reason === "fork" ? "clear" : "startup");
    });
    pi.on("session_compact", () => this.begin("compact"));
    pi.on("session_shutdown", (event) => this.end(event.reason === "quit" || event.reason === "resume"));
    pi.on("before_agent_start", async () => {
      const content = await this.report("prompt", { show: true });
      return content ? { message: { customType: "team", content, display: true } } : undefined;
    });
    pi.on("tool_call", async ({ toolName, input }) => {
      // Under `team run` the session is not made a member here, but its edits are still guarded.
      const isMember = Boolean(this.team ?? process.env.TEAM_RUN);
      if ((!isMember && !this.startFailed) || (toolName !== "write" && toolName !== "edit")) return undefined;
      const answer = await this.hook("PreToolUse", { tool_name: toolName, tool_input: input });
      const unchecked = answer.fault && `the team's board cannot say whether a peer holds this file: ${answer.fault}`;
      const reason = answer.hookSpecificOutput?.permissionDecisionReason ?? (isMember && unchecked);
      return reason ? { block: true, reason } : undefined;
    });
    pi.on("tool_result", async ({ content }) => {
      const text = await this.report("tool", { show: true });
      return text ? { content: [...content, { type: "text", text }] } : undefined;
    });
    // pi asks for no permission itself, but other extensions do.
    pi.on("ui_prompt_start", async ({ kind, title }) => {
      if (!this.context.isIdle()) await this.report("permission", { detail: title ?? kind });
    });
    pi.on("ui_prompt_end", async ({ kind, title }) => {
      await this.report("answered", { detail: title ?? kind });
    });
    pi.on("before_provider_request", () => {
      this.response = {};
    });
    pi.on("after_provider_response", ({ status, headers }) => {
      this.response = { status, retry_after: headers["retry-after"] };
    });
    pi.on("agent_end", ({ messages }) => {
      const last = messages.at(-1);
      const failed = last?.role === "assistant" && last.stopReason === "error";
      this.failure = failed ? last.errorMessage || "unknown error" : undefined;
    });
    pi.on("agent_settled", ({ aborted }) => this.settle(aborted));
  }

  private async settle(aborted: boolean): Promise<void> {
    if (this.team && this.failure && !aborted) {
      await this.hook("StopFailure", { error: this.failure, ...this.response });
      return;
    }
    const reminder = await this.report(aborted ? "halt" : "stop", { remind: this.context.hasUI });
    if (reminder) this.wake(reminder);
  }

  private wake(content: string): void {
    this.pi.sendMessage({ customType: "team", content, display: true }, { triggerTurn: true, deliverAs: "followUp" });
  }

  /** Events that need the briefing's wording, or a path made relative, go through `team hook`. */
  private async hook(name: string, fields: Params): Promise<HookAnswer> {
    const { cwd, sessionManager } = this.context;
    const event = { hook_event_name: name, session_id: sessionManager.getSessionId(), cwd, ...fields };
    try {
      const answer: HookAnswer = JSON.parse((await this.run(["hook", "pi"], JSON.stringify(event))) || "{}");
      if (answer.systemMessage) this.context.ui.notify(answer.systemMessage, "warning");
      return answer;
    } catch (fault) {
      this.warn(fault);
      return { fault: String(fault) };
    }
  }

  private run(words: string[], input = "", env = process.env): Promise<string> {
    return new Promise((resolve, reject) => {
      const options = { cwd: this.context.cwd, env, timeout: HOOK_MILLISECONDS };
      const child = execFile(this.program, words, options, (fault, out, err) =>
        fault ? reject(new Error(err.trim() || fault.message)) : resolve(out.trimEnd()),
      );
      child.stdin?.on("error", () => {}).end(input);
    });
  }

  private warn(fault: unknown): void {
    this.context.ui.notify(`team: ${fault instanceof Error ? fault.message : fault}`, "warning");
  }

  private async begin(source: string): Promise<void> {
    const answer = await this.hook("SessionStart", { source });
    this.startFailed = Boolean(answer.systemMessage ?? answer.fault);
    const content = answer.hookSpecificOutput?.additionalContext;
    if (!answer.team || !content) return;
    this.pi.sendMessage({ customType: "team", content, display: false });
    if (this.team) return;
    this.team = answer.team;
    this.offer(answer.team);
    await this.refreshChip().catch((fault) => this.warn(fault));
  }

  private async end(leaves: boolean): Promise<void> {
    if (!this.team) return;
    this.team = undefined;
    this.page?.process.kill();
    await this.server?.close();
    if (leaves) await this.hook("SessionEnd", {});
  }

  /** The server is started on first use, and again if it has ended. It takes requests in the order written. */
  private call<Result>(action: string, params: Params, signal?: AbortSignal): Promise<Result> {
    if (!this.team) return Promise.reject(new Error("the session has ended"));
    if (!this.server || this.server.ended) {
      const { cwd, hasUI } = this.context;
      const mode = process.env.TEAM_MODE?.trim().toLowerCase() === "plan" ? "plan" : "act";
      const initializationOptions = { identity: this.team.identity, mode };
      const hello = { processId: process.pid, rootUri: pathToFileURL(cwd).href, capabilities: {} };
      const server = new Server(this.team.server, cwd, (method, notice) => this.hear(method, notice));
      const greeted = server.request("initialize", { ...hello, initializationOptions });
      server.notify("initialized", {});
      // A run that prints one answer and exits is never idle, so it is not woken.
      // Any session in the repository has this extension. Only a seat is there to pull cards.
      const isSeat = process.env.TEAM_ID?.startsWith("seat:") ?? false;
      const listening = server.request("team/listen", { mode: hasUI ? "wake" : "on", cards: isSeat });
      Promise.all([greeted, listening]).catch((fault) => this.team && this.warn(fault));
      this.server = server;
    }
    return this.server.request(`team/${action}`, params, signal);
  }

  private hear(method: string, params: Params): void {
    if (!this.team) return;
    if (method === "team/mail") {
      this.unread.add((params.mail as { id: number }).id);
      this.drawChip();
    } else if (method === "team/wake") {
      this.wake(params.prompt as string);
    }
  }

  /** Report an event, and return the mail to show. A fault is only a warning, so it never stops the agent. */
  private async report(event: string, params: Params): Promise<string> {
    if (!this.team) return "";
    try {
      const { prompt } = await this.call<{ prompt: string }>("turn", { event, ...params });
      await this.refreshChip();
      return prompt;
    } catch (fault) {
      if (this.team) this.warn(fault);
      return "";
    }
  }

  private async refreshChip(): Promise<void> {
    const me = await this.call<{ name: string | null; unread: number; mail: { id: number }[] }>("me", {});
    this.name = me.name ?? "not on the team";
    this.unread = new Set(me.mail.map((mail) => mail.id));
    this.unlisted = me.unread - this.unread.size;
    this.drawChip();
  }

  private drawChip(): void {
    const unread = this.unread.size + this.unlisted;
    this.context.ui.setStatus("team", `team: ${this.name}${unread ? ` ✉ ${unread}` : ""}`);
  }

  private offer({ identity, tool }: Team): void {
    const env = { ...process.env, TEAM_ID: identity };
    const { properties } = tool.inputSchema;
    this.pi.registerTool({
      name: "team",
      label: "Team",
      description: tool.description,
      parameters: tool.inputSchema as TSchema,
      execute: async (_id, given, signal) => {
        const { action, ...params } = given as { action: string };
        const stray = Object.keys(params).find((field) => !Object.hasOwn(properties, field));
        if (stray) throw new Error(`${action} does not take ${stray}`);
        const text = compact(await this.call(action, params, signal));
        return { content: [{ type: "text", text }], details: undefined };
      },
    });
    this.pi.registerCommand("team", {
      description: "The team's round; or `/team join NAME`, or any other team command",
      handler: async (words, { ui }) => {
        try {
          ui.notify(await this.run(split(words), "", env), "info");
          await this.refreshChip();
        } catch (fault) {
          ui.notify((fault as Error).message, "error");
        }
      },
    });
    this.pi.registerCommand("board", {
      description: "Open the team's board in a browser",
      handler: async () => this.openPage(env),
    });
  }

  private openPage(env: NodeJS.ProcessEnv): void {
    const { cwd, ui } = this.context;
    if (this.page) {
      ui.notify(this.page.said, "info");
      return;
    }
    const page = { process: spawn(this.program, ["board"], { cwd, env, stdio: ["ignore", "pipe", "pipe"] }), said: "" };
    for (const stream of [page.process.stdout, page.process.stderr]) {
      stream.on("data", (data: Buffer) => {
        page.said = `${page.said}\n${data}`.trim().slice(0, 2000);
        if (this.team) ui.notify(page.said, "info");
      });
    }
    page.process.on("error", (fault) => this.warn(fault));
    page.process.on("close", () => {
      this.page = undefined;
    });
    this.page = page;
  }
}

/** A command's words, where quotes keep several together. */
function split(line: string): string[] {
  return [...line.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map((word) => word[1] ?? word[2] ?? word[0]);
}

/** JSON for the model: with remedies as tool calls, and without the empty fields, which are most of a card's. */
function compact(result: unknown): string {
  const json = JSON.stringify(result, (_key, value) => {
    if (value === null || value?.length === 0) return undefined;
    return typeof value === "object" && !Array.isArray(value) ? withToolCalls(value) : value;
  });
  const text = forModel(json);
  return text.length > LONGEST_RESULT ? `${text.slice(0, LONGEST_RESULT)}\n(cut short; ask for less with limit)` : text;
}
