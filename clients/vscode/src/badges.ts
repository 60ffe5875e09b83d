// A badge on each file and folder that a peer holds.
import * as vscode from "vscode";
import type { Connection } from "./connection";

export function holdBadges(connection: Connection): vscode.Disposable {
  const changed = new vscode.EventEmitter<undefined>();
  let held = "[]";
  connection.onChange(() => {
    const before = held;
    held = JSON.stringify(connection.board?.holds.filter((hold) => hold.blocks) ?? []);
    if (held !== before) {
      changed.fire(undefined);
    }
  });
  return vscode.window.registerFileDecorationProvider({
    onDidChangeFileDecorations: changed.event,
    // The server says which holds touch a path, since the workspace may be a worktree, a link or a subfolder.
    async provideFileDecoration(uri) {
      if (held === "[]" || uri.scheme !== "file") {
        return undefined;
      }
      const { paths } = await connection.call("holds", { paths: [uri.fsPath] }).catch(() => ({ paths: [] }));
      const holds = paths?.filter((hold) => hold.blocks).slice(0, 5) ?? [];
      const tooltip = holds.map((hold) => `${hold.holder} holds ${hold.path}`).join(", ");
      return tooltip ? { badge: "H", tooltip, color: new vscode.ThemeColor("list.warningForeground") } : undefined;
    },
  });
}
