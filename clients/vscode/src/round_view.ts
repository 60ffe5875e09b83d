// The side view: agents, NEEDS YOU, your mail and the lanes.
import * as vscode from "vscode";
import type { Board, Connection } from "./connection";
import { paramsOf } from "./remedies";
import type { Agent, BriefCard, Mail, Need, Params } from "./shapes";
import { mailHeading, plain } from "./wording";

const STATES = {
  live: ["circle-filled", "charts.green"],
  quiet: ["circle-filled", "charts.yellow"],
  gone: ["circle-outline", "charts.red"],
  absent: ["circle-outline", "disabledForeground"],
} as const;
const BANDS = {
  signature: ["edit", "charts.purple"],
  unclaimed: ["circle-large-outline", "charts.yellow"],
  stalled: ["warning", "charts.red"],
} as const;

export interface Row extends vscode.TreeItem {
  /** The fields that an action on this row starts with. */
  known?: Params;
  children?: Row[];
}

function icon([name, colour]: readonly [string, string]): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, new vscode.ThemeColor(colour));
}

/** The manifest's menus match `:action:` in a row's context, and `:card:` for a card's whole menu. */
function row(id: string, label: string, description: string, known: Params, actions: string[]): Row {
  const show = { title: "Show", command: "teamrpc.show", arguments: [{ known }] };
  return {
    id,
    label: plain(label),
    description: plain(description),
    tooltip: `${plain(label, 2000)}\n${plain(description, 2000)}`,
    known,
    contextValue: `:${[...actions, known.card ? "card" : ""].join(":")}:`,
    command: known.card ? show : undefined,
  };
}

function agentRow(agent: Agent): Row {
  const facts = [
    agent.state === "absent" ? "not on the bus" : agent.state,
    agent.lead && "lead",
    agent.you && "you",
    agent.paused_until && "paused",
    agent.cards.map((card) => `#${card.id}`).join(" "),
    agent.listening === "off" && agent.state === "live" && "not listening",
    agent.unread && `${agent.unread} unread`,
  ];
  const about = facts.filter(Boolean).join(" · ");
  return {
    ...row(`agent ${agent.name}`, agent.name, about, { to: agent.name }, ["send"]),
    iconPath: icon(STATES[agent.state]),
  };
}

function needRow(need: Need): Row {
  const label = need.card ? `#${need.card} ${need.title}` : need.reason;
  const [usual] = need.remedies;
  const known = { card: need.card, ...paramsOf(usual) };
  const action = usual?.method ?? "";
  return {
    ...row(`need ${need.card ?? need.mail ?? need.reason}`, label, need.card ? need.reason : "", known, [action]),
    iconPath: icon(BANDS[need.band]),
  };
}

function mailRow(mail: Mail): Row {
  const known = { re: mail.id, ids: [mail.id], to: mail.from };
  return {
    ...row(`mail ${mail.id}`, mail.text, mailHeading(mail), known, [mail.kind === "ask" ? "answer" : "", "ack"]),
    iconPath: new vscode.ThemeIcon("mail"),
    command: { title: "Read", command: "teamrpc.inbox" },
  };
}

function cardRow(card: BriefCard): Row {
  const actions = [card.lane === "blocked" ? "unblock" : "reclaim"];
  return row(`card ${card.id}`, `#${card.id} ${card.title}`, card.holder ?? "nobody", { card: card.id }, actions);
}

function section(label: string, total: number, rows: Row[]): Row {
  const more = total > rows.length ? [{ description: `and ${total - rows.length} more`, label: "" }] : [];
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  return {
    id: `${label} ${total > 0}`,
    label,
    description: total ? `${total}` : "none",
    children: [...rows, ...more],
    collapsibleState: total ? Expanded : None,
  };
}

function sections({ round, inbox }: Board): Row[] {
  const lanes = (["blocked", "execute", "plan"] as const).filter((lane) => round.counts[lane]);
  return [
    section("AGENTS", round.counts.agents, round.agents.map(agentRow)),
    section("NEEDS YOU", round.counts.needs_you, round.needs_you.map(needRow)),
    ...(inbox.total ? [section("YOUR MAIL", inbox.total, inbox.mail.map(mailRow))] : []),
    ...lanes.map((lane) => section(lane.toUpperCase(), round.counts[lane], round.lanes[lane].map(cardRow))),
  ];
}

export function roundView(connection: Connection): vscode.Disposable {
  const view = vscode.window.createTreeView<Row>("teamrpc.round", {
    treeDataProvider: {
      onDidChangeTreeData: connection.onChange,
      getTreeItem: (item) => item,
      getChildren: (parent) => parent?.children ?? (connection.board && !parent ? sections(connection.board) : []),
    },
  });
  connection.onChange(() => {
    const value = connection.board?.round.counts.needs_you ?? 0;
    view.badge = value ? { value, tooltip: `NEEDS YOU: ${value}` } : undefined;
    view.description = connection.board?.round.project;
  });
  return view;
}
