// Results in plain words. Whatever members wrote stays text.
import type { BriefCard, Card, Changes, Mail, Method, Result } from "./shapes";

/** One line, in which a notice or a list finds no `[link](command:…)` and no `$(icon)`. */
export function plain(text: string, length = 400): string {
  const line = text.slice(0, length).replace(/[\s\p{Cc}]+/gu, " ");
  return line.replaceAll("](", "] (").replaceAll("$(", "$\u200b(") + (text.length > length ? "…" : "");
}

export function cardState(card: BriefCard): string {
  const lane = card.lane !== "done" ? card.lane : card.landed ? "landed" : "done, not landed";
  return card.holder ? `${lane} · ${card.holder}` : lane;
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
    ...field("branch", card.work?.branch),
    ...field(`returned (${card.work?.returned?.cause})`, card.work?.returned?.text),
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
    ...(result.cursor ? [`There are more${result.total ? `, ${result.total} in all` : ""}; narrow the search.`] : []),
    ...(result.warnings ?? []).map((warning) => `warning: ${warning}`),
  ];
  return `${lines.join("\n") || "nothing"}\n`;
}

/** The one line for an action's result. */
export function outcome(name: string, result: Result): string {
  const sent = [result.mail ?? []].flat()[0];
  const paths = result.paths?.map((hold) => hold.path).join(", ");
  const said = result.card ? cardLine(result.card) : result.summary || paths || (sent ? `to ${sent.to}` : "done");
  const kept = result.paths_held?.length ? `; ${result.former_holder} still holds ${result.paths_held.join(", ")}` : "";
  return `${name}: ${said}${kept}`;
}

/** A file's name on one line, with whatever would not show as an escape. */
export function fileName(path: string): string {
  return path.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (each) => `\\u{${each.codePointAt(0)?.toString(16)}}`);
}

/** The first page of a card's changes, which also has the files that cannot be compared line by line. */
export function summaryOfChanges(card: BriefCard, changes: Changes, unopened: number): string {
  const lines = [
    `${cardLine(card)}, at ${changes.to?.slice(0, 12)}`,
    ...(changes.warnings ?? []).map((warning) => `warning: ${warning}`),
    ...(unopened ? [`warning: the last ${unopened} files are only listed; \`team diff ${card.id}\` has them all`] : []),
    ...changes.files.map((file) =>
      [fileName(file.path), file.added !== null && `+${file.added} -${file.removed}`, file.note]
        .filter(Boolean)
        .join("  "),
    ),
  ];
  return lines.join("\n");
}
