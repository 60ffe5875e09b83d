/** Remedies as calls of the `team` tool. The server sends each as data, and also as a shell command. */

export interface Remedy {
  method?: string;
  params?: Record<string, unknown>;
  fill?: string[];
  command?: string;
  shell_only?: boolean;
  by?: "owner" | "lead";
  text?: string;
}

/** The fields in which a result, or a row of the round, carries remedies. */
interface Advised {
  warnings?: string[];
  advice?: { warning: string; message: string; remedies: Remedy[] }[];
  next_step?: Remedy;
  remedies?: Remedy[];
}

/** The remedies as one phrase. */
export function spell(remedies: Remedy[]): string {
  const phrase = (remedy: Remedy) => {
    const line = lineOf(remedy);
    const step = line && remedy.by ? `the ${remedy.by === "lead" ? "lead or " : ""}owner does this: ${line}` : line;
    return step && remedy.text ? `${step} (${remedy.text})` : (step ?? remedy.text);
  };
  return remedies.map(phrase).join(", or ");
}

/** The object with its shell commands replaced by tool calls, and without the data that they were made from. */
export function withToolCalls({ advice, next_step, remedies, ...rest }: Advised): object {
  const respell = (warning: string) => {
    const parts = advice?.find((each) => each.warning === warning);
    return parts ? `${parts.message}: ${spell(parts.remedies)}` : warning;
  };
  return {
    ...rest,
    ...(advice && { warnings: rest.warnings?.map(respell) }),
    ...(next_step && { next: spell([next_step]) }),
    ...(remedies && { command: spell(remedies.slice(0, 1)) }),
  };
}

function lineOf({ method, params = {}, fill = [], command, shell_only }: Remedy): string | undefined {
  if (!method) return command && `in your shell: ${command}`;
  if (shell_only) return `in your shell: ${["team", method, ...Object.values(params)].join(" ")}`;
  const line = toolCall(method, { ...params, ...Object.fromEntries(fill.map((name) => [name, "…"])) });
  // Only the shell reads and acks in one step, as `team inbox --ack`.
  return method === "inbox" && command ? `${line}, then ${toolCall("ack", { ids: "…" })}` : line;
}

function toolCall(action: string, params: Record<string, unknown>): string {
  return `team ${JSON.stringify({ action, ...params })}`;
}
