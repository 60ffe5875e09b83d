// A card's changes in VS Code's own diff view, and rejecting them from there.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import type { Actions } from "./actions";
import type { Connection } from "./connection";
import { pickCard } from "./prompts";
import type { Card, ChangedFile, Changes, Shown } from "./shapes";
import { jsonOf } from "./shell";
import { fileName, plain, summaryOfChanges } from "./wording";

export const DIFF_SCHEME = "teamrpc-diff";
const MOST_FILES = 200;
const MOST_QUOTED = 100;

/** A document of the view: the card as it was when the view opened, and one side of a file, or else the summary. */
interface Side {
  card: Card;
  summary?: string;
  file?: ChangedFile;
  side?: "old" | "new";
}

function quoteOf({ file, side }: Side, { document, selection }: vscode.TextEditor): string | undefined {
  if (!file || selection.isEmpty) {
    return undefined;
  }
  const first = selection.start.line;
  const last = selection.end.line - (selection.end.character ? 0 : 1);
  const lines = document.getText(new vscode.Range(first, 0, last, Number.MAX_SAFE_INTEGER)).split(/\r?\n/);
  const place = `${fileName(file.path)}:${first + 1}${last > first ? `-${last + 1}` : ""}`;
  return [
    side === "old" ? `${place}, before the change` : place,
    ...lines.slice(0, MOST_QUOTED).map((line) => `> ${line.replace(/[^\P{Cc}\t]/gu, "\ufffd").slice(0, 500)}`),
    ...(lines.length > MOST_QUOTED ? [`and ${lines.length - MOST_QUOTED} more lines`] : []),
  ].join("\n");
}

export class ChangesView implements vscode.TextDocumentContentProvider {
  private readonly sides = new Map<string, Side>();
  private opened = 0;

  constructor(
    private readonly connection: Connection,
    private readonly actions: Actions,
  ) {}

  /** `cat-file blob` gives the bytes as they are stored, so no configured filter or textconv runs. */
  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const { summary = "", file, side } = this.sides.get(uri.query) ?? {};
    const blob = side && file?.[side];
    const options = { cwd: this.connection.folder.uri.fsPath, maxBuffer: Number.POSITIVE_INFINITY };
    return blob ? (await promisify(execFile)("git", ["cat-file", "blob", blob], options)).stdout : summary;
  }

  private document(name: string, side: Side): vscode.Uri {
    const query = `${Date.now()}-${this.opened++}`; // A tab that an earlier window left must not match.
    this.sides.set(query, side);
    return vscode.Uri.from({ scheme: DIFF_SCHEME, path: `/${fileName(name)}`, query });
  }

  async show(id: unknown): Promise<void> {
    const chosen = id ?? (await pickCard(this.connection, "team diff"))?.id;
    if (!chosen) {
      return;
    }
    // The card is read first, so that its rev is never newer than the work that is shown.
    const { card } = await this.connection.call<Shown>("card", { card: chosen });
    const changes = await jsonOf<Changes>(this.connection, ["diff", `--card=${card.id}`, "--stat"]);
    if (changes.error) {
      throw new Error(`${changes.error.message} (${changes.error.repair})`);
    }
    if (!changes.files.length) {
      return void vscode.window.showInformationMessage(plain(`team: ${changes.note}`));
    }
    const texts = changes.files.filter((file) => file.old || file.new);
    const summary = summaryOfChanges(card, changes, Math.max(0, texts.length - MOST_FILES));

    const pairs = [
      [undefined, this.document("Summary.team", { card, summary })],
      ...texts
        .slice(0, MOST_FILES)
        .map((file) =>
          (["old", "new"] as const).map((side) =>
            file[side] ? this.document(file.path, { card, file, side }) : undefined,
          ),
        ),
    ];
    const resources = pairs.map(([old, now]) => [now ?? old, old, now]);
    await vscode.commands.executeCommand("vscode.changes", plain(`#${card.id} ${card.title}`, 60), resources);
  }

  /** Before the work is submitted, a rejection would be of the contract, so the holder is mailed instead. */
  async reject(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const side = editor?.document.uri.scheme === DIFF_SCHEME && this.sides.get(editor.document.uri.query);
    if (!editor || !side) {
      throw new Error("select lines in a card's changes first (Team: Show a Card's Changes)");
    }
    const { id, rev, lane, holder } = side.card;
    const method = lane === "review" || lane === "done" ? "reject" : "send";
    await this.actions.run(method, { card: id, rev, to: holder }, { quote: quoteOf(side, editor) });
  }
}
