// The remedies of a refusal, a warning or a row of NEEDS YOU, as buttons.
import type { Method, Params, Remedy } from "./shapes";

export interface Button {
  title: string;
  method: string;
  params: Params;
  /** The params to ask for, even if the method does not require them. */
  fill?: string[];
}

/** A remedy's params, without the rev: approving must show the contract first, and sign the rev that it showed. */
export function paramsOf(remedy: Remedy | undefined): Params {
  return { ...remedy?.params, rev: undefined };
}

/** A button for each remedy that this user can carry out with one of the extension's actions. */
export function buttonsFor(remedies: Remedy[], methods: Method[]): Button[] {
  return remedies.flatMap((remedy) => {
    const method = remedy.by ? undefined : methods.find(({ name }) => name === remedy.method)?.name;
    const title = method?.replace(/^./, (first) => first.toUpperCase());
    return method && title ? [{ title, method, params: paramsOf(remedy), fill: remedy.fill }] : [];
  });
}

/** Whether buttons say all that the remedies do, so that the message need not spell them as commands. */
export function buttonsSuffice(remedies: Remedy[], methods: Method[]): boolean {
  return buttonsFor(remedies, methods).length === remedies.length && !remedies.some((remedy) => remedy.text);
}
