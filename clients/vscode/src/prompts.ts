// Asking the user for one field of a method.
import * as vscode from "vscode";
import type { Connection } from "./connection";
import type { Inbox, Param, Round } from "./shapes";
import { cardState, mailHeading, plain } from "./wording";

type Choice = vscode.QuickPickItem & { value: unknown };

const MOST_CARDS = 200;

async function cards(connection: Connection, text: string): Promise<Choice[]> {
  const found = await connection.call("list", { limit: MOST_CARDS, text: text || undefined });
  return (found.cards ?? []).map((card) => ({
    label: plain(`#${card.id} ${card.title}`),
    description: cardState(card),
    value: card.id,
  }));
}

/** The board may be far longer than a list, so the server does the searching. */
async function pickCard(connection: Connection, title: string): Promise<unknown> {
  const items = await cards(connection, "");
  const picker = Object.assign(vscode.window.createQuickPick<Choice>(), { title, items, placeholder: "a card" });
  picker.onDidChangeValue(async (text) => {
    const found = items.length < MOST_CARDS ? undefined : await cards(connection, text);
    if (found && picker.value === text) {
      picker.items = found;
    }
  });
  return new Promise((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]?.value));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}

async function choices(connection: Connection, param: Param): Promise<Choice[] | undefined> {
  if (param.name === "to") {
    const { agents } = await connection.call<Round>("glance");
    return agents.map((agent) => ({ label: agent.name, description: agent.state, value: agent.name }));
  }
  if (param.name === "re" || param.name === "ids") {
    const { mail } = await connection.call<Inbox>("inbox");
    return mail
      .filter((each) => param.name === "ids" || each.kind === "ask")
      .map((each) => ({ label: plain(each.text), description: mailHeading(each), value: each.id }));
  }
  return param.schema.enum?.map((word) => ({ label: word, value: word }));
}

/** The field's value, or undefined if the user backs out. */
export async function askFor(connection: Connection, title: string, param: Param): Promise<unknown> {
  if (["card", "parent", "on"].includes(param.name)) {
    return pickCard(connection, title);
  }
  const items = await choices(connection, param);
  if (items?.length) {
    return (await vscode.window.showQuickPick(items, { title, placeHolder: param.description }))?.value;
  }
  const prompt = `${param.name}: ${param.description}`;
  const typed = await vscode.window.showInputBox({ title, prompt, ignoreFocusOut: true });
  return (param.schema.items ?? param.schema).type === "integer" && typed ? Number(typed) : typed || undefined;
}
