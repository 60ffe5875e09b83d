import * as vscode from "vscode";
import type { Connection } from "./connection";

/** It shows only where there is a team, or trouble. */
export function statusItem(connection: Connection): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "Team";
  item.tooltip = "Show the team's round";
  item.command = "teamrpc.round.focus";
  connection.onChange(() => {
    const board = connection.board;
    void vscode.commands.executeCommand("setContext", "teamrpc.hasTeam", Boolean(board));
    item.backgroundColor = connection.trouble ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
    if (connection.trouble) {
      item.text = "$(organization) no board";
      return item.show();
    }
    if (!board) {
      return item.hide();
    }
    const { needs_you: needs, execute } = board.round.counts;
    const parts = [
      needs && `${needs} ${needs === 1 ? "needs" : "need"} you`,
      board.inbox.total && `${board.inbox.total} unread`,
      board.round.warnings && "$(warning)",
    ];
    item.text = `$(organization) ${parts.filter(Boolean).join(" · ") || `${execute} in execute`}`;
    item.show();
  });
  return item;
}
