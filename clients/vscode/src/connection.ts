// The server for the workspace, and the board as it last stood.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { LanguageClient, RevealOutputChannelOn, type StaticFeature } from "vscode-languageclient/node";
import type { Hold, Inbox, Mail, Method, Params, Result, Round } from "./shapes";

const DEBOUNCE = 100;
/** A round also changes with time alone: a lease runs out, a hold's holder stops. */
const REFRESH_EVERY = 15_000;
const ROWS = 50;
/** The server takes no frame over 4 MiB, and JSON makes text longer. */
const LARGEST_DOCUMENT = 3 * 1024 * 1024;
/** The side view shows the round. The others are for agent hosts, and would block or silence the extension. */
const NOT_FOR_PEOPLE = ["listen", "mode", "wait", "round"];

export interface Board {
  round: Round;
  inbox: Inbox;
  holds: Hold[];
}

export function settings() {
  const given = vscode.workspace.getConfiguration("teamrpc");
  return {
    server: given.get("server", "teamrpc"),
    member: given.get("member", ""),
    notices: given.get("notices", true),
  };
}

const takesNotifications: StaticFeature = {
  fillClientCapabilities(capabilities) {
    capabilities.experimental = { teamNotifications: true };
  },
  initialize() {},
  getState: () => ({ kind: "static" }),
  clear() {},
};

export class Connection {
  board?: Board;
  private client?: LanguageClient;
  private timer?: NodeJS.Timeout;
  private refreshDue = false;
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly mailed = new vscode.EventEmitter<Mail>();
  private readonly log = vscode.window.createOutputChannel("teamrpc", { log: true });
  readonly onChange = this.changed.event;
  readonly onMail = this.mailed.event;

  constructor(readonly folder: vscode.WorkspaceFolder) {}

  async start(): Promise<void> {
    await this.stop();
    const { server, member } = settings();
    // The language client would report a missing program itself, with no word of the way out.
    await promisify(execFile)(server, ["--version"]);
    const client = new LanguageClient(
      "teamrpc",
      { command: server, args: ["--editor"], options: { cwd: this.folder.uri.fsPath } },
      {
        documentSelector: [{ scheme: "file" }],
        workspaceFolder: this.folder,
        initializationOptions: member ? { identity: member } : {},
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        middleware: {
          // A card's lens says what its hint would. Only seats have no lens.
          provideInlayHints: (document, range, token, next) =>
            document.uri.path.endsWith("/team.yaml") ||
            !vscode.workspace.getConfiguration("editor", document).get("codeLens")
              ? next(document, range, token)
              : [],
          didOpen: async (document, next) =>
            document.getText().length < LARGEST_DOCUMENT ? next(document) : undefined,
        },
      },
    );
    client.registerFeature(takesNotifications);
    client.onNotification("team/changed", () => this.refreshSoon());
    client.onNotification("team/mail", ({ mail }: { mail: Mail }) => this.mailed.fire(mail));
    this.client = client;
    await client.start();
  }

  async stop(): Promise<void> {
    const client = this.client;
    clearTimeout(this.timer);
    this.client = this.board = undefined;
    this.refreshDue = false;
    this.changed.fire();
    if (client?.isRunning()) {
      await client.stop();
    }
  }

  private request<T>(method: string, params: Params): Promise<T> {
    if (!this.client?.isRunning()) {
      throw new Error("the server is not running; check teamrpc.server, then run Team: Restart the Server");
    }
    return this.client.sendRequest<T>(method, params);
  }

  call<T = Result>(name: string, params: Params = {}): Promise<T> {
    return this.request<T>(`team/${name}`, params);
  }

  async methods(): Promise<Method[]> {
    const { methods } = await this.request<{ methods: Method[] }>("rpc.discover", {});
    return methods
      .map((method) => ({ ...method, name: method.name.replace("team/", "") }))
      .filter(
        (method) => !NOT_FOR_PEOPLE.includes(method.name) && !method.tags?.some((tag) => tag.name === "plumbing"),
      );
  }

  refreshSoon(): void {
    if (!this.refreshDue) {
      this.refreshDue = true;
      this.refreshIn(DEBOUNCE);
    }
  }

  private refreshIn(delay: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.refresh().catch((error) => this.log.warn(String(error))), delay);
  }

  private async refresh(): Promise<void> {
    this.refreshDue = false;
    this.refreshIn(REFRESH_EVERY);
    const [round, inbox, holds] = await Promise.all([
      this.call<Round>("round", { limit: ROWS }),
      this.call<Inbox>("inbox", { limit: ROWS }),
      this.call("holds"),
    ]);
    this.board = { round, inbox, holds: holds.paths ?? [] };
    this.changed.fire();
  }
}
