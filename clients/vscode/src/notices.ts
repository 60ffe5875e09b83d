// Arriving mail, with the buttons that deal with it.
import * as vscode from "vscode";
import type { Actions } from "./actions";
import { type Connection, settings } from "./connection";
import type { Mail, Round } from "./shapes";
import { mailHeading, plain } from "./wording";

const BURST = 150;
const MOST_AT_ONCE = 3;
const BUTTONS: Record<string, string> = {
  Answer: "answer",
  Approve: "approve",
  Review: "review",
  Reject: "reject",
  Claim: "claim",
  Reply: "send",
  "Mark Read": "ack",
};
const SIGNATURES: Record<string, string[]> = { approval: ["Approve", "Reject"], review: ["Review", "Reject"] };

async function buttons(connection: Connection, mail: Mail): Promise<string[]> {
  if (mail.kind === "ask" || mail.kind === "offer") {
    return [mail.kind === "ask" ? "Answer" : "Claim"];
  }
  const needs = mail.card ? (await connection.call<Round>("round")).needs_you : [];
  const cause = needs.find((need) => need.card === mail.card)?.cause ?? "";
  return SIGNATURES[cause] ?? (mail.from ? ["Reply"] : []);
}

async function announce(connection: Connection, actions: Actions, mail: Mail): Promise<void> {
  const offered = [...(await buttons(connection, mail)), "Mark Read"];
  const pressed = await vscode.window.showInformationMessage(plain(`${mailHeading(mail)}: ${mail.text}`), ...offered);
  const known = { card: mail.card, re: mail.id, ids: [mail.id], to: mail.from };
  if (pressed && (await actions.run(BUTTONS[pressed], known)) && pressed !== "Mark Read") {
    await actions.run("ack", known);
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
