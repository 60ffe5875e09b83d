import * as vscode from "vscode";
import { Actions, PAGE_SCHEME } from "./actions";
import { holdBadges } from "./badges";
import { Connection, settings } from "./connection";
import { mailNotices } from "./notices";
import { type Row, roundView } from "./round_view";
import type { Params } from "./shapes";
import { statusItem } from "./status";
import { plain } from "./wording";

let running: Connection | undefined;

/** A command comes from a row of the view, from a file's menu, or from the palette. */
function known(from?: Row | vscode.Uri): Params {
  const file = from instanceof vscode.Uri ? from : vscode.window.activeTextEditor?.document.uri;
  return { paths: file?.scheme === "file" ? [file.fsPath] : undefined, ...(from && "known" in from ? from.known : {}) };
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const folder = vscode.workspace.workspaceFolders?.[0];
  if (!folder) {
    return;
  }
  const connection = new Connection(folder);
  const actions = new Actions(connection);
  running = connection;

  function start(): Promise<void> {
    return connection.start().catch(() => {
      const advice = "put it on your PATH, or set teamrpc.server";
      void vscode.window.showErrorMessage(plain(`team: ${settings().server} did not start; ${advice}`));
    });
  }

  const commands: { command: string }[] = context.extension.packageJSON.contributes.commands;
  for (const { command } of commands) {
    const name = command.replace("teamrpc.", "");
    const act = (from?: Row | vscode.Uri) => (name === "run" ? actions.run(undefined) : actions.run(name, known(from)));
    context.subscriptions.push(vscode.commands.registerCommand(command, name === "restart" ? start : act));
  }
  context.subscriptions.push(
    roundView(connection),
    statusItem(connection),
    holdBadges(connection),
    mailNotices(connection, actions),
    vscode.workspace.registerTextDocumentContentProvider(PAGE_SCHEME, actions),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("teamrpc.server") || change.affectsConfiguration("teamrpc.member")) {
        void start();
      }
    }),
  );
  await start();
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}
