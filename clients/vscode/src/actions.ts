// Calling any method, after asking for what it still needs. The server's own description says what that is.
import * as path from "node:path";
import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import { type Connection, settings } from "./connection";
import { askFor } from "./prompts";
import { type Button, buttonsFor, buttonsSuffice } from "./remedies";
import type { Card, Method, Params, Refusal, Result } from "./shapes";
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

  /**
   * Calls a method, or with no name, one that the user picks; true if it was carried out.
   * It takes its params from `known`, and asks for the rest of those that are required or named in `fill`.
   */
  async run(name: string | undefined, known: Params = {}, fill: string[] = []): Promise<boolean> {
    let methods: Method[] = [];
    try {
      methods = await this.connection.methods();
      const items = methods.map((method) => ({ label: method.name, description: method.summary, method }));
      const chosen = name ? items.find((item) => item.label === name) : await vscode.window.showQuickPick(items);
      const params = chosen && (await this.complete(chosen.method, known, fill, !name));
      if (chosen && params) {
        await this.carryOut(chosen.method, params, methods);
        return true;
      }
    } catch (error) {
      void this.showRefusal(error as Error, methods);
    }
    return false;
  }

  async press(button: Button | undefined): Promise<boolean> {
    return button ? this.run(button.method, button.params, button.fill) : false;
  }

  private async showRefusal(error: Error, methods: Method[]): Promise<void> {
    const { remedies = [], repair }: Refusal = (error instanceof ResponseError && error.data) || {};
    const text = `team: ${error.message}${buttonsSuffice(remedies, methods) ? "" : ` (${repair})`}`;
    await this.press(await vscode.window.showErrorMessage(plain(text), ...buttonsFor(remedies, methods)));
  }

  private async showWarnings(name: string, result: Result, methods: Method[]): Promise<void> {
    const { warnings = [], advice = [] } = result;
    const phrases = warnings.map((warning) => {
      const parts = advice.find((each) => each.warning === warning);
      return parts && buttonsSuffice(parts.remedies, methods) ? parts.message : warning;
    });
    const text = plain([outcome(name, result), ...phrases].join("; "), 1000);
    const buttons = advice.flatMap((each) => buttonsFor(each.remedies, methods));
    await this.press(await vscode.window.showWarningMessage(text, ...buttons));
  }

  private async complete(
    method: Method,
    known: Params,
    fill: string[],
    withOptions: boolean,
  ): Promise<Params | undefined> {
    const params: Params = {};
    // With no list of options to offer `on`, a block is one for the lead.
    const asked = method.name === "block" && !withOptions && !known.on ? [...fill, "kind", "note"] : fill;
    for (const param of method.params) {
      params[param.name] = known[param.name] ?? undefined;
      if ((param.required || asked.includes(param.name)) && params[param.name] === undefined) {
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

  /** The rev at which the user read the contract and agreed to it. */
  private async readContract(id: unknown): Promise<number | undefined> {
    const { card } = await this.connection.call<{ card: Card }>("show", { card: id });
    const question = plain(`Approve the contract of #${card.id} ${card.title}?`);
    const options = { modal: true, detail: contract(card).join("\n") };
    const agreed = !card.contract || (await vscode.window.showInformationMessage(question, options, "Approve"));
    return agreed ? card.rev : undefined;
  }

  private async carryOut({ name, tags }: Method, params: Params, methods: Method[]): Promise<void> {
    try {
      const result = await this.connection.call(name, params);
      if (tags?.[0]?.name === "reads") {
        return await this.showPage(`team ${name} ${params.card ?? ""}`.trim(), page(result, methods));
      }
      if (result.warnings) {
        void this.showWarnings(name, result, methods);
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
