// The side view: warnings, agents, NEEDS YOU, your mail, the lanes and what waits to land.
import * as vscode from "vscode";
import type { Connection } from "./connection";
import { isMove } from "./remedies";
import type { Agent, BriefCard, Lane, Mail, Need, Params, Queue, Remedy, Round } from "./shapes";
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
const WITHOUT_WORK = ["approval", "no-contract", "offered", "unheld", "unknown-blocker", "cycle"];

export interface Row extends vscode.TreeItem {
  /** The fields that an action on this row starts with. */
  known?: Params;
  /** What its button does. */
  remedy?: Remedy;
  /** The text that a click opens, if the row is about no card or message. */
  details?: string;
  children?: Row[];
}

function icon([name, colour]: readonly [string, string]): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, new vscode.ThemeColor(colour));
}

/** The manifest's menus match `:NAME:` in a row's context, and its buttons `:button-NAME:`. */
function row(id: string, label: string, description: string, own: Row = {}, menu: string[] = []): Row {
  const { known = {}, remedy, details = `${label}\n${description}` } = own;
  const button = remedy && `button-${remedy.method ?? "terminal"}`;
  const click = known.card ? "show" : "read";
  return {
    id,
    label: plain(label),
    description: plain(description),
    tooltip: `${plain(label, 2000)}\n${plain(description, 2000)}`,
    contextValue: `:${[button, click, ...menu].join(":")}:`,
    command: { title: "Show", command: `teamrpc.${click}`, arguments: [{ known, details }] },
    ...own,
  };
}

/** The first of the remedies that this user can carry out. */
function usual(remedies: Remedy[], moves: string[]): Remedy | undefined {
  return remedies.find(
    ({ by, method, params, command }) => !by && (method ? !isMove(method, params) || moves.includes(method) : command),
  );
}

function warningRows({ warnings = [], advice = [] }: Round): Row[] {
  return warnings.map((warning, index) => {
    const commands = advice.find((each) => each.warning === warning)?.remedies.filter((each) => !each.method);
    const remedy = usual(commands ?? [], []);
    return row(`warning ${index}`, warning, "", { remedy, iconPath: icon(["warning", "list.warningForeground"]) });
  });
}

function troubleRow(trouble: string): Row {
  const command = { title: "Restart", command: "teamrpc.restart" };
  return row("trouble", trouble, "click to restart", { command, iconPath: icon(["error", "charts.red"]) });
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
  const own = { known: { to: agent.name }, remedy: { method: "send" }, iconPath: icon(STATES[agent.state]) };
  return row(`agent ${agent.name}`, agent.name, about, { ...own, command: undefined });
}

function needRow(need: Need, moves: string[] = []): Row {
  const [label, description] = need.card
    ? [`#${need.card} ${need.title}`, need.reason]
    : need.text === null
      ? [need.reason, ""]
      : [need.title ?? `${need.member} asks`, need.text];
  // Cards and questions are numbered apart, and one member or base can have several rows.
  const id = JSON.stringify([need.cause, need.card, need.mail, need.card ? "" : label]);
  const own = {
    known: need.card ? { card: need.card, rev: need.rev } : { re: need.mail ?? undefined },
    remedy: usual(need.remedies, moves),
    iconPath: icon(BANDS[need.band]),
  };
  const hasWork = need.card && !WITHOUT_WORK.includes(need.cause);
  const steps = own.remedy ? [] : need.remedies.flatMap((remedy) => remedy.text ?? []);
  return row(id, label, [description, ...steps].filter(Boolean).join(" → "), own, hasWork ? ["diff", ...moves] : moves);
}

function mailRow(mail: Mail): Row {
  const own = {
    known: { re: mail.id, ids: [mail.id] },
    remedy: { method: "ack" },
    iconPath: new vscode.ThemeIcon("mail"),
  };
  return row(`mail ${mail.id}`, mail.text, mailHeading(mail), own, mail.kind === "ask" ? ["button-answer"] : []);
}

function cardRow(card: BriefCard, moves: string[] = []): Row {
  const method = ["unblock", "reclaim"].find((each) => moves.includes(each));
  const own = { known: { card: card.id, rev: card.rev }, remedy: method ? { method } : undefined };
  return row(`card ${card.id}`, `#${card.id} ${card.title}`, card.holder ?? "nobody", own, ["diff", ...moves]);
}

function doneRow({ card, title, author }: Queue["cards"][number]): Row {
  return row(`done ${card}`, `#${card} ${title}`, author ?? "", { known: { card } }, ["diff"]);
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

function sections({ board, trouble }: Connection): Row[] {
  if (!board) {
    return trouble ? [troubleRow(trouble)] : [];
  }
  const { round, inbox, queue, moves } = board;
  const needs = round.needs_you.map((need) => needRow(need, moves[need.card ?? ""]));
  const inLane = (lane: Lane) => round.lanes[lane].map((card) => cardRow(card, moves[card.id]));
  const landed = round.counts.done - round.counts.unlanded;
  const lanes = (["blocked", "execute", "plan"] as const).filter((lane) => round.counts[lane]);
  return [
    ...warningRows(round),
    section("AGENTS", round.counts.agents, round.agents.map(agentRow)),
    section("NEEDS YOU", round.counts.needs_you, needs),
    ...(inbox.total ? [section("YOUR MAIL", inbox.total, inbox.mail.map(mailRow))] : []),
    ...lanes.map((lane) => section(lane.toUpperCase(), round.counts[lane], inLane(lane))),
    ...(queue.total ? [section("DONE, NOT LANDED", queue.total, queue.cards.map(doneRow))] : []),
    ...(landed ? [{ id: "landed", label: "LANDED", description: `${landed}` }] : []),
  ];
}

export function roundView(connection: Connection): vscode.Disposable {
  // A click during a redraw loses its row, so the tree is redrawn only when a row has changed.
  const redraw = new vscode.EventEmitter<void>();
  let drawn = "";
  const view = vscode.window.createTreeView<Row>("teamrpc.round", {
    treeDataProvider: {
      onDidChangeTreeData: redraw.event,
      getTreeItem: (item) => item,
      getChildren: (parent) => (parent ? parent.children : sections(connection)),
    },
  });
  connection.onChange(() => {
    const rows = JSON.stringify(sections(connection));
    if (rows !== drawn) {
      drawn = rows;
      redraw.fire();
    }
    const value = connection.board?.round.counts.needs_you ?? 0;
    view.badge = value ? { value, tooltip: `NEEDS YOU: ${value}` } : undefined;
    view.description = connection.board?.round.project;
  });
  return view;
}
