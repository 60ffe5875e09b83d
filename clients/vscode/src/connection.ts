// The server for the workspace, and the board as it last stood.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { LanguageClient, RevealOutputChannelOn, State, type StaticFeature } from "vscode-languageclient/node";
import type { Hold, Inbox, Mail, Method, Params, Queue, Result, Round } from "./shapes";

const DEBOUNCE = 100;
/** A round also changes with time alone: a lease runs out, a hold's holder stops. */
const REFRESH_EVERY = 15_000;
const PATIENCE = 30_000;
const STOPPED = "the server has stopped";
const ROWS = 50;
/** The server takes no frame over 4 MiB, and JSON makes text longer. */
const LARGEST_DOCUMENT = 3 * 1024 * 1024;
/** The side view shows the round. The others are for agent hosts, and would block or silence the extension. */
const NOT_FOR_PEOPLE = ["listen", "mode", "wait", "round"];

export interface Board {
  round: Round;
  inbox: Inbox;
  holds: Hold[];
  queue: Queue;
  /** By card, the actions that this user may take now. */
  moves: Record<string, string[]>;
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
  /** Why there is no board to show. With neither, the folder has no team. */
  trouble?: string;
  /** The settings with which the server was started. */
  started = settings();
  private client?: LanguageClient;
  private starting = Promise.resolve();
  private timer?: NodeJS.Timeout;
  private refreshDue = false;
  /** How many refreshes have begun, and the last whose board counts: a slow one may end after a newer one. */
  private refreshes = 0;
  private shown = 0;
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly mailed = new vscode.EventEmitter<Mail>();
  private readonly log = vscode.window.createOutputChannel("teamrpc", { log: true });
  readonly onChange = this.changed.event;
  readonly onMail = this.mailed.event;

  constructor(readonly folder: vscode.WorkspaceFolder) {}

  /** Each restart waits for the one before, since two clients cannot register the same commands. */
  restart(): Promise<void> {
    this.starting = this.starting
      .then(() => this.start())
      .catch(() => this.show(`${this.started.server} did not start; put it on your PATH, or set teamrpc.server`));
    return this.starting;
  }

  private async start(): Promise<void> {
    await this.stop();
    this.started = settings();
    const { server, member } = this.started;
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
    client.onDidChangeState(({ newState }) => {
      if (newState !== State.Starting && client === this.client) {
        this.show(newState === State.Running ? undefined : STOPPED);
      }
    });
    this.client = client;
    await client.start();
    // A board announces itself with `team/changed`, unless its store cannot be read.
    this.call("overview").catch((error) => error.data?.id?.startsWith("store.") && this.refreshSoon());
  }

  async stop(): Promise<void> {
    const client = this.client;
    clearTimeout(this.timer);
    this.client = undefined;
    this.refreshDue = false;
    this.shown = this.refreshes;
    this.show(undefined);
    if (client?.state === State.Starting) {
      await client.start().catch(() => {}); // It restarts a crashed server itself, and cannot be stopped halfway.
    }
    if (client?.isRunning()) {
      await client.stop().catch((error) => this.log.warn(String(error)));
    }
  }

  /** A board that could not be read again is not left on show, where it would pass for the present one. */
  private show(state: Board | string | undefined): void {
    this.board = typeof state === "string" ? undefined : state;
    this.trouble = typeof state === "string" ? state : undefined;
    this.changed.fire();
  }

  private async request<T>(method: string, params: Params): Promise<T> {
    if (!this.client?.isRunning()) {
      throw new Error(`${STOPPED}; run Team: Restart the Server`);
    }
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error("the server does not answer")), PATIENCE);
    });
    const answer = this.client.sendRequest<T>(method, params);
    return (params.wait ? answer : Promise.race([answer, late])).finally(() => clearTimeout(timer));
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
    this.timer = setTimeout(() => this.refresh(), delay);
  }

  private async refresh(): Promise<void> {
    this.refreshDue = false;
    this.refreshIn(REFRESH_EVERY);
    const number = ++this.refreshes;
    const state = await this.readBoard().catch((error: Error) => error.message);
    // If the server has stopped meanwhile, that is on show already.
    if (number > this.shown && this.client?.isRunning()) {
      this.shown = number;
      this.show(state);
    }
  }

  private async readBoard(): Promise<Board> {
    const [round, inbox, holds, queue] = await Promise.all([
      this.call<Round>("round", { limit: ROWS }),
      this.call<Inbox>("inbox", { limit: ROWS }),
      this.call("holds"),
      this.call<Queue>("queue", { limit: ROWS }),
    ]);
    const inLanes = Object.values(round.lanes).flatMap((lane) => lane.map((card) => card.id));
    const cards = new Set([...round.needs_you.flatMap((need) => need.card ?? []), ...inLanes]);
    const { moves } = await this.call<Pick<Board, "moves">>("moves", { cards: [...cards] });
    return { round, inbox, holds: holds.paths ?? [], queue, moves };
  }
}
