// What only the `team` command does: landing, running a verify command, and finding a card's changes.
import { execFile } from "node:child_process";
import * as path from "node:path";
import * as vscode from "vscode";
import type { Connection } from "./connection";
import type { Params } from "./shapes";

/** A `team` command with nothing to fill in, and no option. */
const WHOLE_COMMAND = /^team( \w[\w.-]*)+$/;

function team(connection: Connection) {
  const { server, member } = connection.started;
  const env: Record<string, string> = member ? { TEAM_ID: member } : {};
  return { program: path.join(path.dirname(server), "team"), cwd: connection.folder.uri.fsPath, env };
}

/** A task would expand `${…}` in its arguments, so this is a plain terminal. */
function runInTerminal(connection: Connection, words: string[]): void {
  const { program, cwd, env } = team(connection);
  const shellArgs = ["-c", '"$@"; printf "\\nPress Enter to close. "; read _', "sh", program, ...words];
  vscode.window.createTerminal({ name: `team ${words[0]}`, cwd, env, shellPath: "/bin/sh", shellArgs }).show();
}

export function actInTerminal(connection: Connection, name: string, params: Params): void {
  const given = Object.entries(params).filter(([, value]) => value !== undefined);
  runInTerminal(connection, [name, ...given.map(([field, value]) => `--${field}${value === true ? "" : `=${value}`}`)]);
}

/** Any other command is only typed, for the user to read, complete and enter. */
export function openCommand(connection: Connection, command: string): void {
  if (WHOLE_COMMAND.test(command)) {
    runInTerminal(connection, command.split(" ").slice(1));
  } else {
    const { cwd, env } = team(connection);
    const terminal = vscode.window.createTerminal({ name: "team", cwd, env });
    terminal.sendText(command.replace(/\p{Cc}/gu, " "), false);
    terminal.show();
  }
}

/** The document that `team … --json` prints, which it does for a refusal too. */
export function jsonOf<T>(connection: Connection, words: string[]): Promise<T> {
  const { program, cwd, env } = team(connection);
  const options = { cwd, env: { ...process.env, ...env }, maxBuffer: Number.POSITIVE_INFINITY };
  return new Promise<string>((resolve, reject) => {
    execFile(program, [...words, "--json"], options, (error, output) => (output ? resolve(output) : reject(error)));
  }).then(JSON.parse);
}
