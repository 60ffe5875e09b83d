// Filling in one call of a method. The server's own description says what it needs.
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Connection } from "./connection";
import type { Pages } from "./pages";
import { askFor, pickCard } from "./prompts";
import { isMove } from "./remedies";
import type { Card, Mail, Method, Param, Params, Shown } from "./shapes";
import { cardState, contract, mailHeading, plain } from "./wording";

const LONGEST_PROMPT = 1000;
/** The extension supplies these, and the user never does. */
const SUPPLIED = ["rev", "key"];
/** Methods that do nothing without one of their optional fields. */
const EDITS = ["edit", "contract"];

/** Optional fields that are asked for all the same, unless the user is choosing among all fields. */
const ALSO_ASKED: Record<string, string[]> = { block: ["kind", "note"], unblock: ["note"], landed: ["reason"] };

/** What outlasts Escape, a refusal and a lost answer, until the action is carried out. */
export interface Draft {
  /** Sent with every try of the texts, so that the action is carried out only once. */
  key: string;
  texts: Record<string, string>;
  /** The rev of the card for which the texts were written. */
  rev?: unknown;
}

const drafts = new Map<string, Draft>();

export class Form {
  readonly params: Params;
  private card?: Card;
  private about?: string;

  constructor(
    private readonly connection: Connection,
    private readonly pages: Pages,
    readonly method: Method,
    known: Params,
  ) {
    this.params = Object.fromEntries(method.params.map(({ name }) => [name, known[name] ?? undefined]));
  }

  /** One draft for each action and the card, question or member that it is aimed at. */
  private get aim(): string {
    return JSON.stringify([this.method.name, this.params.card ?? this.params.re ?? this.params.to]);
  }

  get draft(): Draft {
    const draft = drafts.get(this.aim) ?? { key: randomUUID(), texts: {} };
    drafts.set(this.aim, draft);
    return draft;
  }

  get typed(): string {
    return Object.values(this.draft.texts).filter(Boolean).join("\n");
  }

  discardDraft(): void {
    drafts.delete(this.aim);
  }

  private get title(): string {
    const card = this.card && ` #${this.card.id} ${this.card.title} (${cardState(this.card)})`;
    return plain(`team ${this.method.name}${card ?? ""}`);
  }

  private takes(name: string): boolean {
    return name in this.params;
  }

  /** Asks for what is required or named in `fill`, and offers the rest if told to. False if the user backs out. */
  async complete(fill: string[], withOptions: boolean): Promise<boolean> {
    const { name, params: all } = this.method;
    const wanted = [...fill, ...((!withOptions && !this.params.on && ALSO_ASKED[name]) || [])];
    const missing = all.filter(
      (param) =>
        (param.required || wanted.includes(param.name)) &&
        this.params[param.name] === undefined &&
        !SUPPLIED.includes(param.name),
    );
    const hasOptions = withOptions || (EDITS.includes(name) && !fill.length);
    if (missing[0]?.name === "card") {
      const card = await pickCard(this.connection, this.title, isMove(name, { card: true }) ? name : undefined);
      Object.assign(this.params, { card: card?.id }, this.takes("rev") && { rev: card?.rev });
      return card ? this.complete(fill, withOptions) : false;
    }
    if (isMove(name, this.params)) {
      await this.readCard(missing.length > 0 || hasOptions);
    }
    for (const param of missing) {
      if (!(await this.ask(param))) {
        return false;
      }
    }
    if (hasOptions && !(await this.offerOptions())) {
      return false;
    }
    if (this.takes("key")) {
      this.params.key = this.typed ? this.draft.key : randomUUID();
    }
    return this.confirm();
  }

  /** Nobody should type for an action that will be refused. With nothing to type, the server says why. */
  private async readCard(willAsk: boolean): Promise<void> {
    const { card, moves } = await this.connection.call<Shown>("card", { card: this.params.card });
    if (willAsk && !moves.includes(this.method.name)) {
      const instead = moves.length ? `; you can ${moves.join(", ")}` : "";
      throw new Error(`you cannot ${this.method.name} #${card.id} now (${cardState(card)})${instead}`);
    }
    this.card = card;
    this.params.rev = Math.min(...[this.draft.rev, this.params.rev].map((rev) => Number(rev ?? card.rev)));
    this.about = card.block ? plain(`It is blocked on: ${card.block.note}`, LONGEST_PROMPT) : undefined;
  }

  /** A question stays in sight while it is answered: in the prompt if it fits, and else as a page behind it. */
  private async showQuestion(): Promise<void> {
    const { mail } = await this.connection.call<{ mail: Mail }>("message", { id: this.params.re });
    const fits = mail.text.length <= LONGEST_PROMPT && !mail.text.includes("\n");
    this.about = `${mailHeading(mail)}${fits ? `: ${plain(mail.text, LONGEST_PROMPT)}` : ", shown below"}`;
    if (!fits) {
      await this.pages.show("question", async () => `\n\n\n\n${mail.text}`); // The prompt covers the first lines.
    }
  }

  /** What an edit starts from. The box has one line, so a longer text has to be written anew. */
  private present(name: string): string | undefined {
    const value = EDITS.includes(this.method.name) ? (this.card?.contract?.[name] ?? this.card?.[name]) : undefined;
    const words = Array.isArray(value) ? value.map((word) => (/\s/.test(word) ? `"${word}"` : word)) : [value];
    return words.join(" ").includes("\n") ? undefined : words.join(" ");
  }

  private async ask(param: Param): Promise<boolean> {
    if (this.params.re) {
      await this.showQuestion();
    }
    const draft = this.draft;
    const present = this.present(param.name) ?? "";
    const keep = (text: string) => {
      draft.texts[param.name] = text === present ? "" : text;
      draft.rev = this.typed ? this.params.rev : undefined;
    };
    const question = { title: this.title, param, about: this.about, text: draft.texts[param.name] || present, keep };
    const value = await askFor(this.connection, question);
    // An empty text clears a field of a card, and says nothing anywhere else.
    this.params[param.name] = value === "" && !EDITS.includes(this.method.name) ? undefined : value;
    return value !== undefined;
  }

  private async offerOptions(): Promise<boolean> {
    const open = this.method.params.filter(({ name }) => this.params[name] === undefined && !SUPPLIED.includes(name));
    const items = [{ label: "Run" }, ...open.map(({ name, description }) => ({ label: name, description }))];
    const options = { title: this.title, ignoreFocusOut: true };
    const picked = open.length ? await vscode.window.showQuickPick(items, options) : items[0];
    const param = open.find((each) => each.name === picked?.label);
    if (!param) {
      return Boolean(picked);
    }
    if (param.schema.type === "boolean") {
      this.params[param.name] = true;
    } else {
      await this.ask(param);
    }
    return this.offerOptions();
  }

  /** A signature, and letting go of a peer's paths, are shown first. */
  private async confirm(): Promise<boolean> {
    const agrees = async (question: string, lines: string[], yes: string) =>
      Boolean(
        await vscode.window.showInformationMessage(plain(question), { modal: true, detail: lines.join("\n") }, yes),
      );
    if (this.method.name === "approve" && this.card?.contract) {
      this.params.rev = this.card.rev;
      return agrees(`Approve the contract of #${this.card.id} ${this.card.title}?`, contract(this.card), "Approve");
    }
    if (this.method.name === "unhold" && this.params.paths) {
      const { paths = [] } = await this.connection.call("holds", { paths: this.params.paths });
      const { name } = await this.connection.call<{ name: string | null }>("me");
      const theirs = paths.filter((hold) => hold.holder !== name).map((hold) => `${hold.holder} holds ${hold.path}`);
      return !theirs.length || agrees("Others hold paths here. Let go of those too?", theirs, "Let Go");
    }
    return true;
  }
}
