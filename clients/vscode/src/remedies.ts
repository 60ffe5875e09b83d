// The remedies of a refusal, a warning or a row of NEEDS YOU, as buttons.
import type { Connection } from "./connection";
import type { Params, Remedy, Shown } from "./shapes";

/** A method to call, or a command for the terminal. */
export interface Button {
  title: string;
  method?: string;
  params?: Params;
  /** The params to ask for, even if the method does not require them. */
  fill?: string[];
  command?: string;
}

/** The methods that name a card without being moves of it. */
const NOT_MOVES = ["show", "log", "send"];

export function isMove(method: string, params: Params = {}): boolean {
  return Boolean(params.card) && !NOT_MOVES.includes(method);
}

/** A button for each remedy that this user can carry out now. It acts on its card as that is now, and not later. */
export async function buttonsFor(connection: Connection, remedies: Remedy[]): Promise<Button[]> {
  const methods = await connection.methods().catch(() => []);

  async function button({ method, params, fill, command, by }: Remedy): Promise<Button[]> {
    if (by || !method) {
      return command && !by ? [{ title: command, command }] : [];
    }
    const found = { title: method.replace(/^./, (first) => first.toUpperCase()), method, params, fill };
    if (!isMove(method, params)) {
      return methods.some(({ name }) => name === method) ? [found] : [];
    }
    const shown = await connection.call<Shown>("card", { card: params?.card }).catch(() => undefined);
    return shown?.moves.includes(method) ? [{ ...found, params: { ...params, rev: shown.card.rev } }] : [];
  }

  return (await Promise.all(remedies.map(button))).flat();
}

/** Whether the buttons say all that the remedies do, so that the message need not spell them as commands. */
export function buttonsSuffice(buttons: Button[], remedies: Remedy[]): boolean {
  return buttons.length === remedies.length && !remedies.some((remedy) => remedy.text);
}
