/** A teamrpc server process, spoken to over its stdio. */

import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { forModel } from "./quoting.ts";
import { type Remedy, spell } from "./remedies.ts";

export type Params = Record<string, unknown>;

interface Message {
  id?: number;
  method?: string;
  params?: Params;
  result?: unknown;
  error?: { message: string; data?: { remedies?: Remedy[] } };
}

export class Server {
  private readonly process: ChildProcessByStdio<Writable, Readable, null>;
  private readonly pending = new Map<number, (response: Message) => void>();
  private readonly closed: Promise<void>;
  private unread = Buffer.alloc(0);
  private lastId = 0;
  ended = false;

  constructor(
    command: string[],
    cwd: string,
    private readonly onNotification: (method: string, params: Params) => void,
  ) {
    // In a session of its own, Ctrl-C does not reach it. It ends when its input does.
    this.process = spawn(command[0], command.slice(1), { cwd, stdio: ["pipe", "pipe", "ignore"], detached: true });
    this.process.stdout.on("data", (data: Buffer) => this.read(data));
    this.process.stdin.on("error", () => {}); // "close" follows, and answers what is pending
    this.closed = new Promise((resolve) => {
      const end = () => {
        this.ended = true;
        for (const settle of this.pending.values()) settle({ error: { message: "the team server has ended" } });
        resolve();
      };
      this.process.on("error", end).on("close", end);
    });
  }

  request<Result>(method: string, params: Params, signal?: AbortSignal): Promise<Result> {
    if (this.ended) return Promise.reject(new Error("the team server has ended"));
    const id = ++this.lastId;
    const cancel = () => this.notify("$/cancelRequest", { id });
    signal?.addEventListener("abort", cancel);
    return new Promise((resolve, reject) => {
      this.pending.set(id, ({ result, error }) => {
        this.pending.delete(id);
        signal?.removeEventListener("abort", cancel);
        if (error)
          reject(new Error(forModel([error.message, spell(error.data?.remedies ?? [])].filter(Boolean).join("\n→ "))));
        else resolve(result as Result);
      });
      this.write({ id, method, params });
    });
  }

  notify(method: string, params: Params): void {
    this.write({ method, params });
  }

  close(): Promise<void> {
    this.process.stdin.end();
    return this.closed;
  }

  private write(message: Message): void {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    this.process.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }

  private read(data: Buffer): void {
    this.unread = Buffer.concat([this.unread, data]);
    for (;;) {
      const start = this.unread.indexOf("\r\n\r\n") + 4;
      const length = /content-length: *(\d+)/i.exec(this.unread.toString("latin1", 0, start));
      if (!length || this.unread.length < start + Number(length[1])) return;
      const message: Message = JSON.parse(this.unread.toString("utf8", start, start + Number(length[1])));
      this.unread = this.unread.subarray(start + Number(length[1]));
      if (message.method) this.onNotification(message.method, message.params ?? {});
      else if (message.id !== undefined) this.pending.get(message.id)?.(message);
    }
  }
}
