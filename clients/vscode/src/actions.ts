// Carrying out an action, and saying what came of it.
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import type { Connection } from "./connection";
import { Form } from "./form";
import type { Pages } from "./pages";
import { type Button, buttonsFor, buttonsSuffice } from "./remedies";
import type { Params, Refusal, Result } from "./shapes";
import { actInTerminal, openCommand } from "./shell";
import { outcome, plain } from "./wording";

/** Longer than the gap between the two clicks of a double click, in milliseconds. */
const DOUBLE_CLICK = 700;

interface Extras {
  /** The params to ask for, even if the method does not require them. */
  fill?: string[];
  /** Lines of a diff, which follow the reason or the text. */
  quote?: string;
}

function refusalOf(error: unknown): Refusal {
  return (error instanceof ResponseError && error.data) || {};
}

export class Actions {
  private clickedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly connection: Connection,
    private readonly pages: Pages,
  ) {}

  /**
   * Whether a click on a row or a notice counts. An action takes its row away, so the second click of a double click
   * lands on whatever has moved up into its place.
   */
  countsClick(): boolean {
    const isNew = performance.now() - this.clickedAt > DOUBLE_CLICK;
    this.clickedAt = isNew ? performance.now() : this.clickedAt;
    return isNew;
  }

  /** The button of a notice, if one was clicked; true if its action was carried out. */
  async press(button: Button | undefined): Promise<boolean> {
    if (!button || !this.countsClick()) {
      return false;
    }
    if (button.command) {
      openCommand(this.connection, button.command);
      return true;
    }
    return this.run(button.method, button.params, button);
  }

  /** Calls a method, or with no name, one that the user picks; true if it was carried out. */
  async run(name: string | undefined, known: Params = {}, { fill = [], quote }: Extras = {}): Promise<boolean> {
    let form: Form | undefined;
    try {
      const methods = await this.connection.methods();
      const items = methods.map((method) => ({ label: method.name, description: method.summary, method }));
      const chosen = name ? items.find((item) => item.label === name) : await vscode.window.showQuickPick(items);
      form = chosen && new Form(this.connection, this.pages, chosen.method, known);
      if (form && (await form.complete(fill, !name))) {
        await this.carryOut(form, quote);
        return true;
      }
    } catch (error) {
      void this.showRefusal(error as Error, form);
    }
    return false;
  }

  private async carryOut(form: Form, quote?: string): Promise<void> {
    const { name, tags } = form.method;
    const field = "reason" in form.params ? "reason" : "text";
    const params = quote ? { ...form.params, [field]: `${form.params[field]}\n\n${quote}` } : form.params;
    if (tags?.[0]?.name === "reads") {
      await this.pages.showResult(name, params);
    } else {
      await this.connection.call(name, params).then(
        (result) => void this.showOutcome(name, result),
        (error) => (refusalOf(error).run ? actInTerminal(this.connection, name, params) : Promise.reject(error)),
      );
      this.connection.refreshSoon();
    }
    form.discardDraft();
  }

  private async showOutcome(name: string, result: Result): Promise<void> {
    const { warnings = [], advice = [], paths_held: paths = [] } = result;
    if (!warnings.length && !paths.length) {
      return void vscode.window.setStatusBarMessage(plain(outcome(name, result), 120), 5000);
    }
    const phrases = [outcome(name, result)];
    const buttons: Button[] = paths.length ? [{ title: "Let Go of Them", method: "unhold", params: { paths } }] : [];
    for (const warning of warnings) {
      const parts = advice.find((each) => each.warning === warning);
      const own = await buttonsFor(this.connection, parts?.remedies ?? []);
      phrases.push(parts && buttonsSuffice(own, parts.remedies) ? parts.message : warning);
      buttons.push(...own);
    }
    await this.press(await vscode.window.showWarningMessage(plain(phrases.join("; "), 1000), ...buttons));
  }

  async showRefusal(error: Error, form?: Form): Promise<void> {
    const { id, remedies = [], repair } = refusalOf(error);
    const buttons = await buttonsFor(this.connection, remedies);
    let text = `${error.message}${buttonsSuffice(buttons, remedies) ? "" : ` (${repair})`}`;
    if (form && id === "key.reused") {
      text = `your earlier ${form.method.name} did go through; send this one again if you want both`;
      form.draft.key = randomUUID();
    } else if (form && id) {
      form.draft.rev = undefined; // The user has now been told what changed, and starts again from what is shown.
    }
    const typed = form?.typed;
    const copy: Button = { title: "Copy My Text" };
    const said = `team: ${plain(text, 1000)}${typed ? ". Your text is kept for the next try." : ""}`;
    const pressed = await vscode.window.showErrorMessage(said, ...buttons, ...(typed ? [copy] : []));
    await (typed && pressed === copy ? vscode.env.clipboard.writeText(typed) : this.press(pressed));
  }
}
