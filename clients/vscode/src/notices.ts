// Arriving mail, with the buttons that deal with it.
import * as vscode from "vscode";
import type { Actions } from "./actions";
import { type Connection, settings } from "./connection";
import { type Button, buttonsFor } from "./remedies";
import type { Mail, Round } from "./shapes";
import { mailHeading, plain } from "./wording";

const BURST = 150;
const MOST_AT_ONCE = 3;

/** If the mail's card awaits a signature or landing, the buttons are those of its row in NEEDS YOU. */
async function responses(connection: Connection, mail: Mail): Promise<Button[]> {
  if (mail.kind === "ask") {
    return [{ title: "Answer", method: "answer", params: { re: mail.id } }];
  }
  if (mail.kind === "offer") {
    return buttonsFor(connection, [{ method: "claim", params: { card: mail.card } }]);
  }
  const needs = mail.card ? (await connection.call<Round>("glance")).needs_you : [];
  const need = needs.find((each) => each.card === mail.card && each.band === "signature");
  if (need) {
    return buttonsFor(connection, need.remedies);
  }
  return mail.from ? [{ title: "Reply", method: "send", params: { to: mail.from, card: mail.card } }] : [];
}

async function announce(connection: Connection, actions: Actions, mail: Mail): Promise<void> {
  const markRead: Button = { title: "Mark Read", method: "ack", params: { ids: [mail.id] } };
  const buttons = [...(await responses(connection, mail)), markRead];
  const pressed = await vscode.window.showInformationMessage(plain(`${mailHeading(mail)}: ${mail.text}`), ...buttons);
  if ((await actions.press(pressed)) && pressed !== markRead) {
    await actions.run("ack", markRead.params);
  }
}

export function mailNotices(connection: Connection, actions: Actions): vscode.Disposable {
  const arrived: Mail[] = [];

  async function announceBurst(): Promise<void> {
    const burst = arrived.splice(0);
    if (burst.length <= MOST_AT_ONCE) {
      await Promise.all(burst.map((mail) => announce(connection, actions, mail)));
    } else if (await vscode.window.showInformationMessage(`team: ${burst.length} unread messages`, "Show")) {
      await vscode.commands.executeCommand("teamrpc.round.focus");
    }
  }

  return connection.onMail((mail) => {
    if (settings().notices && arrived.push(mail) === 1) {
      setTimeout(announceBurst, BURST);
    }
  });
}
