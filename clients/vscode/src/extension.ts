import * as vscode from "vscode";
import { Actions } from "./actions";
import { holdBadges } from "./badges";
import { ChangesView, DIFF_SCHEME } from "./changes";
import { Connection } from "./connection";
import { mailNotices } from "./notices";
import { PAGE_SCHEME, Pages } from "./pages";
import { type Row, roundView } from "./round_view";
import type { Params } from "./shapes";
import { openCommand } from "./shell";
import { statusItem } from "./status";

let running: Connection | undefined;

/** The files that a command is for: those selected in the explorer, or else the one being edited. */
function files(from: unknown, selected: unknown): Params {
  const one = from instanceof vscode.Uri ? from : vscode.window.activeTextEditor?.document.uri;
  const all: unknown[] = from instanceof vscode.Uri && Array.isArray(selected) && selected.length ? selected : [one];
  const paths = all.flatMap((uri) => (uri instanceof vscode.Uri && uri.scheme === "file" ? uri.fsPath : []));
  return paths.length ? { paths } : {};
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const folder = vscode.workspace.workspaceFolders?.[0];
  if (!folder) {
    return;
  }
  const connection = new Connection(folder);
  const pages = new Pages(connection);
  const actions = new Actions(connection, pages);
  const changes = new ChangesView(connection, actions);
  running = connection;

  /** The commands that are not a method of the same name. */
  const own: Record<string, (row?: Row) => unknown> = {
    run: () => actions.run(undefined),
    restart: () => connection.restart(),
    diff: (row) => changes.show(row?.known?.card),
    rejectLines: () => changes.reject(),
    terminal: (row) => openCommand(connection, row?.remedy?.command ?? ""),
    read: (row) =>
      row?.known?.re
        ? pages.showResult("message", { id: row.known.re })
        : pages.show("details", async () => row?.details ?? ""),
  };

  async function act(name: string, from?: Row | vscode.Uri, selected?: unknown): Promise<void> {
    const row = from instanceof vscode.Uri ? undefined : from;
    if (row && name !== "show" && name !== "read" && !actions.countsClick()) {
      return;
    }
    const remedy = row?.remedy?.method === name ? row.remedy : undefined;
    const known = { ...files(from, selected), ...remedy?.params, ...row?.known };
    await (own[name] ? own[name](row) : actions.run(name, known, { fill: remedy?.fill }));
  }

  /** Settings are saved as they are typed, and each half-typed name would join the team. So the user says when. */
  async function offerRestart(change: vscode.ConfigurationChangeEvent): Promise<void> {
    const matters = change.affectsConfiguration("teamrpc.server") || change.affectsConfiguration("teamrpc.member");
    if (matters && (await vscode.window.showInformationMessage("team: the new setting needs a restart", "Restart"))) {
      await connection.restart();
    }
  }

  const commands: { command: string }[] = context.extension.packageJSON.contributes.commands;
  for (const { command } of commands) {
    const run = (from?: Row | vscode.Uri, selected?: unknown) =>
      act(command.replace("teamrpc.", ""), from, selected).catch((error) => void actions.showRefusal(error));
    context.subscriptions.push(vscode.commands.registerCommand(command, run));
  }
  context.subscriptions.push(
    roundView(connection),
    statusItem(connection),
    holdBadges(connection),
    mailNotices(connection, actions),
    vscode.workspace.registerTextDocumentContentProvider(PAGE_SCHEME, pages),
    vscode.workspace.registerTextDocumentContentProvider(DIFF_SCHEME, changes),
    vscode.workspace.onDidChangeConfiguration(offerRestart),
  );
  await connection.restart();
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}
