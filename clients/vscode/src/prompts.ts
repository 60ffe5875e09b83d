// Asking the user for one field of a method.
import * as vscode from "vscode";
import type { Board, Connection } from "./connection";
import type { BriefCard, Inbox, Param, Round } from "./shapes";
import { cardState, mailHeading, plain } from "./wording";

type Choice = vscode.QuickPickItem & { value: unknown };

const MOST_CARDS = 200;

/** The cards to choose from for a method: for a move, only those that it can be made with. */
async function cards(connection: Connection, move: string | undefined, text: string) {
  const lanes = move === "reopen" ? ["done", "dropped"] : [undefined];
  const pages = await Promise.all(
    lanes.map((lane) => connection.call("list", { limit: MOST_CARDS, lane, text: text || undefined })),
  );
  const found = pages.flatMap((page) => page.cards ?? []);
  const { moves } = await connection.call<Pick<Board, "moves">>("moves", { cards: found.map((card) => card.id) });
  const items = found
    .filter((card) => !move || moves[card.id]?.includes(move))
    .map((card) => ({ label: plain(`#${card.id} ${card.title}`), description: cardState(card), card }));
  return { items, isWhole: pages.every((page) => !page.cursor) };
}

/** The board may be far longer than a list, so the server does the searching. */
export async function pickCard(connection: Connection, title: string, move?: string): Promise<BriefCard | undefined> {
  const { items, isWhole } = await cards(connection, move, "");
  const picker = vscode.window.createQuickPick<(typeof items)[number]>();
  const all = items.length ? "a card" : `there is no card that you can ${move ?? "choose"} now`;
  Object.assign(picker, { title, items, placeholder: isWhole ? all : "not all cards are listed; type to search" });
  picker.onDidChangeValue(async (text) => {
    const found = isWhole ? undefined : await cards(connection, move, text);
    if (found && picker.value === text) {
      picker.items = found.items;
    }
  });
  return new Promise<BriefCard | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]?.card));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}

async function choices(connection: Connection, param: Param): Promise<Choice[] | undefined> {
  if (param.name === "to") {
    const { agents } = await connection.call<Round>("glance");
    return agents.map((agent) => ({ label: agent.name, description: agent.state, value: agent.name }));
  }
  if (param.name === "re") {
    const { needs_you } = await connection.call<Round>("glance");
    const { mail } = await connection.call<Inbox>("inbox");
    const unread = mail.filter((each) => each.kind === "ask" && !needs_you.some((need) => need.mail === each.id));
    return [
      ...needs_you.flatMap((need) =>
        need.mail ? { label: plain(need.text ?? ""), description: `ask from ${need.member}`, value: need.mail } : [],
      ),
      ...unread.map((each) => ({ label: plain(each.text), description: mailHeading(each), value: each.id })),
    ];
  }
  if (param.name === "ids") {
    const { mail } = await connection.call<Inbox>("inbox");
    return mail.map((each) => ({ label: plain(each.text), description: mailHeading(each), value: each.id }));
  }
  return param.schema.enum?.map((word) => ({ label: word, value: word }));
}

/** A list is typed as in the shell: spaces part its items, and quotes keep one whole. */
function converted(param: Param, typed: string): unknown {
  if (param.schema.type === "array") {
    return [...typed.matchAll(/(["'])(.*?)\1(?=\s|$)|\S+/g)].map(([word, , quoted]) => quoted ?? word);
  }
  return param.schema.type === "integer" ? Number(typed) : typed;
}

export interface Question {
  title: string;
  param: Param;
  /** What the user is answering, to be read above the field's own description. */
  about?: string;
  /** The text to start with. */
  text?: string;
  /** Gets the text at each keystroke, so that none is lost to Escape. */
  keep(text: string): void;
}

/** The field's value, or undefined if the user backs out. */
export async function askFor(connection: Connection, { title, param, about, text = "", keep }: Question) {
  if (param.name === "parent" || param.name === "on") {
    return (await pickCard(connection, title))?.id;
  }
  const items = await choices(connection, param);
  if (items?.length) {
    return (await vscode.window.showQuickPick(items, { title, placeHolder: param.description, ignoreFocusOut: true }))
      ?.value;
  }
  const hint = param.schema.type === "array" ? ", with spaces between them" : "";
  const typed = await vscode.window.showInputBox({
    title,
    prompt: `${about ? `${about} — ` : ""}${param.name}: ${param.description}${hint}`,
    value: text,
    ignoreFocusOut: true,
    validateInput: (value) => void keep(value),
  });
  if (typed !== undefined) {
    keep(typed);
  }
  return typed === undefined || (!typed && param.required) ? undefined : converted(param, typed);
}
