// Calling any method, after asking for what it still needs. The server's own description says what that is.
import * as path from "node:path";
import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import { type Connection, settings } from "./connection";
import { askFor } from "./prompts";
import type { Card, Method, Params } from "./shapes";
import { contract, outcome, page, plain } from "./wording";

export const PAGE_SCHEME = "teamrpc";

export class Actions implements vscode.TextDocumentContentProvider {
  private readonly pages = new Map<string, string>();
  private readonly rewritten = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.rewritten.event;

  constructor(private readonly connection: Connection) {}

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.pages.get(uri.path) ?? "";
  }

  /** True if it was carried out. With no name, the person picks one. It takes what it can of `known`. */
  async run(name: string | undefined, known: Params = {}): Promise<boolean> {
    try {
      const methods = await this.connection.methods();
      const items = methods.map((method) => ({ label: method.name, description: method.summary, method }));
      const chosen = name ? items.find((item) => item.label === name) : await vscode.window.showQuickPick(items);
      const params = chosen && (await this.complete(chosen.method, known, !name));
      if (chosen && params) {
        await this.carryOut(chosen.method, params);
        return true;
      }
    } catch (error) {
      const repair = error instanceof ResponseError && error.data?.repair ? ` (${error.data.repair})` : "";
      void vscode.window.showErrorMessage(plain(`team: ${(error as Error).message}${repair}`));
    }
    return false;
  }

  private async complete(method: Method, known: Params, withOptions: boolean): Promise<Params | undefined> {
    const params: Params = {};
    for (const param of method.params) {
      params[param.name] = known[param.name] ?? undefined;
      if (param.required && params[param.name] === undefined) {
        const title = `team ${method.name}${params.card ? ` #${params.card}` : ""}`;
        params[param.name] = await (param.name === "rev"
          ? this.readContract(params.card)
          : askFor(this.connection, title, param));
        if (params[param.name] === undefined) {
          return undefined;
        }
      }
    }
    return withOptions ? this.withOptions(method, params) : params;
  }

  private async withOptions(method: Method, params: Params): Promise<Params | undefined> {
    const title = `team ${method.name}`;
    const open = method.params.filter((param) => params[param.name] === undefined);
    const items = [{ label: "Run" }, ...open.map((param) => ({ label: param.name, ...param }))];
    const picked = open.length ? await vscode.window.showQuickPick(items, { title }) : items[0];
    const param = open.find((each) => each.name === picked?.label);
    if (!param) {
      return picked && params;
    }
    const value = param.schema.type === "boolean" || (await askFor(this.connection, title, param));
    return this.withOptions(method, { ...params, [param.name]: value });
  }

  /** The rev at which the person read the contract and agreed to it. */
  private async readContract(id: unknown): Promise<number | undefined> {
    const { card } = await this.connection.call<{ card: Card }>("show", { card: id });
    const question = plain(`Approve the contract of #${card.id} ${card.title}?`);
    const options = { modal: true, detail: contract(card).join("\n") };
    const agreed = !card.contract || (await vscode.window.showInformationMessage(question, options, "Approve"));
    return agreed ? card.rev : undefined;
  }

  private async carryOut({ name, tags }: Method, params: Params): Promise<void> {
    try {
      const result = await this.connection.call(name, params);
      if (tags?.[0]?.name === "reads") {
        return await this.showPage(`team ${name} ${params.card ?? ""}`.trim(), page(result));
      }
      if (result.warnings) {
        void vscode.window.showWarningMessage(plain([outcome(name, result), ...result.warnings].join("; "), 1000));
      } else {
        vscode.window.setStatusBarMessage(plain(outcome(name, result), 120), 5000);
      }
      this.connection.refreshSoon();
    } catch (error) {
      if (!(error instanceof ResponseError && error.data?.run)) {
        throw error;
      }
      await this.runInTerminal(name, params);
    }
  }

  private async showPage(title: string, text: string): Promise<void> {
    const uri = vscode.Uri.from({ scheme: PAGE_SCHEME, path: `${title}.txt` });
    this.pages.set(uri.path, text);
    this.rewritten.fire(uri);
    await vscode.window.showTextDocument(uri, { preview: true });
  }

  /** Only the shell runs a verify command. A task would expand `${…}` in its arguments, so this is a plain terminal. */
  private async runInTerminal(name: string, params: Params): Promise<void> {
    const { server, member } = settings();
    const given = Object.entries(params).filter(([, value]) => value !== undefined);
    const command = [path.join(path.dirname(server), "team"), name, ...given.map((pair) => `--${pair.join("=")}`)];
    const terminal = vscode.window.createTerminal({
      name: `team ${name}`,
      cwd: this.connection.folder.uri,
      env: member ? { TEAM_ID: member } : {},
      shellPath: "/bin/sh",
      shellArgs: ["-c", '"$@"; printf "\\nPress Enter to close. "; read _', "sh", ...command],
    });
    terminal.show();
  }
}
