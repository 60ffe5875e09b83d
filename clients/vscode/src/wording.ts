// Results in plain words. Whatever members wrote stays text.
import type { BriefCard, Card, Mail, Method, Result } from "./shapes";

/** One line, in which a notice or a list finds no `[link](command:…)` and no `$(icon)`. */
export function plain(text: string, length = 400): string {
  const line = text.slice(0, length).replace(/[\s\p{Cc}]+/gu, " ");
  return line.replaceAll("](", "] (").replaceAll("$(", "$\u200b(") + (text.length > length ? "…" : "");
}

export function cardState(card: BriefCard): string {
  return card.holder ? `${card.lane} · ${card.holder}` : card.lane;
}

function cardLine(card: BriefCard): string {
  return `#${card.id} ${card.title} (${cardState(card)})`;
}

export function mailHeading(mail: Mail): string {
  return `${mail.kind} from ${mail.from ?? "the board"}${mail.card ? ` on #${mail.card}` : ""}`;
}

function field(name: string, text: string | null | undefined): string[] {
  return text ? [`${name}: ${text.replace(/\r?\n/g, "\n    ")}`] : [];
}

export function contract(card: Card): string[] {
  return Object.entries(card.contract ?? {}).flatMap(([term, text]) => field(term.replace("_", "-"), text));
}

/** A card's first line shows these. */
const IN_CARD_LINE = ["id", "title", "status"];

/** A card's plain fields: those that `add` takes, and `url`, which only a tracker gives. */
function plainFields(card: Card, methods: Method[]): string[] {
  const names = methods.find(({ name }) => name === "add")?.params.map(({ name }) => name) ?? [];
  return [...names, "url"]
    .filter((name) => !IN_CARD_LINE.includes(name))
    .flatMap((name) => field(name.replaceAll("_", "-"), [card[name] ?? []].flat().join(", ")));
}

function wholeCard(card: Card, methods: Method[]): string[] {
  return [
    cardLine(card),
    "",
    ...plainFields(card, methods),
    ...field("found in", card.found_in && `#${card.found_in}`),
    ...field("children", card.children && `${card.children.landed} of ${card.children.total} landed`),
    ...field(`blocked (${card.block?.kind})`, card.block?.note),
    ...contract(card),
    ...card.notes.flatMap((note) => field(`note by ${note.by ?? "nobody"}, ${note.at}`, note.text)),
  ];
}

/** The text of a reading method's result. */
export function page(result: Result, methods: Method[]): string {
  const lines = [
    ...(result.card ? wholeCard(result.card, methods) : []),
    ...(result.ancestors ?? []).flatMap((each) =>
      field("part of", `#${each.id} ${each.title}\n${each.description ?? ""}`.trim()),
    ),
    ...(result.tree ?? []).map((each) => "  ".repeat(each.depth) + cardLine(each)),
    ...(result.cards ?? []).map(cardLine),
    ...(result.paths ?? []).map((hold) => `${hold.path}  held by ${hold.holder}`),
    ...(result.events ?? []).map((each) =>
      [each.at, each.by, each.kind, each.card && `#${each.card}`, each.detail].filter(Boolean).join("  "),
    ),
    ...[result.mail ?? []].flat().flatMap((mail) => field(`[${mail.id}] ${mailHeading(mail)}`, mail.text || " ")),
  ];
  return `${lines.join("\n") || "nothing"}\n`;
}

/** The one line for an action's result. */
export function outcome(name: string, result: Result): string {
  const sent = [result.mail ?? []].flat()[0];
  const paths = result.paths?.map((hold) => hold.path).join(", ");
  return `${name}: ${result.card ? cardLine(result.card) : result.summary || paths || (sent ? `to ${sent.to}` : "done")}`;
}
