// Read-only pages. One that shows the board is read again whenever the board changes.
import * as vscode from "vscode";
import type { Connection } from "./connection";
import type { Params } from "./shapes";
import { page } from "./wording";

export const PAGE_SCHEME = "teamrpc";
const LONGEST_LIST = 1000;

export class Pages implements vscode.TextDocumentContentProvider {
  private readonly sources = new Map<string, () => Promise<string>>();
  private readonly rewritten = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.rewritten.event;

  constructor(private readonly connection: Connection) {
    connection.onChange(() => this.renewVisible());
    vscode.window.onDidChangeVisibleTextEditors(() => this.renewVisible());
  }

  private renewVisible(): void {
    for (const { document } of vscode.window.visibleTextEditors) {
      if (document.uri.scheme === PAGE_SCHEME) {
        this.rewritten.fire(document.uri);
      }
    }
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const read = this.sources.get(uri.path);
    return read ? read().catch((error: Error) => `This cannot be read now: ${error.message}\n`) : "";
  }

  /** Shows what a reading method gives. */
  async showResult(name: string, params: Params): Promise<void> {
    const methods = await this.connection.methods();
    const isPaged = methods.some((each) => each.name === name && each.params.some((param) => param.name === "limit"));
    const asked = isPaged ? { ...params, limit: params.limit ?? LONGEST_LIST } : params;
    const read = async () => page(await this.connection.call(name === "show" ? "card" : name, asked), methods);
    await read(); // A refusal is for the caller to show, with its remedies.
    await this.show(`${name} ${params.card ?? params.id ?? ""}`.trim(), read);
  }

  async show(title: string, read: () => Promise<string>): Promise<void> {
    const uri = vscode.Uri.from({ scheme: PAGE_SCHEME, path: `${title}.team` });
    this.sources.set(uri.path, read);
    this.rewritten.fire(uri);
    await vscode.window.showTextDocument(uri, { preview: true });
  }
}
