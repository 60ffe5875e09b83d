// The parts of the protocol's results that the extension reads; protocol.md has them whole.

export interface BriefCard {
  id: string;
  title: string;
  lane: string;
  holder: string | null;
  rev: number;
  landed: boolean;
}

export interface Card extends BriefCard {
  /** Its plain fields, such as `priority`. */
  [field: string]: unknown;
  found_in: string | null;
  children: { total: number; landed: number } | null;
  block: { kind: string; note: string } | null;
  contract: Record<string, string | null> | null;
  work: { branch: string | null; base: string | null; returned: { cause: string; text: string } | null } | null;
  notes: { by: string | null; at: string; text: string }[];
}

export interface Shown {
  card: Card;
  /** The actions that this user may take on it now. */
  moves: string[];
}

export interface Mail {
  id: number;
  kind: string;
  from: string | null;
  to: string;
  text: string;
  card: string | null;
}

export interface Agent {
  name: string;
  state: "live" | "quiet" | "gone" | "absent";
  listening: string;
  lead: boolean;
  you: boolean;
  unread: number;
  paused_until: string | null;
  cards: BriefCard[];
}

export interface Remedy {
  method?: string;
  params?: Params;
  fill?: string[];
  command?: string;
  by?: "owner" | "lead";
  text?: string;
}

/** The `data` of an error. */
export interface Refusal {
  id?: string;
  remedies?: Remedy[];
  /** The remedies, spelled for a shell. */
  repair?: string;
  /** The action has to run a verify command first. */
  run?: unknown;
}

export interface Need {
  band: "signature" | "unclaimed" | "stalled";
  cause: string;
  card: string | null;
  title: string | null;
  member: string | null;
  mail: number | null;
  rev: number | null;
  reason: string;
  /** The question, or the output, that the reason quotes. */
  text: string | null;
  remedies: Remedy[];
}

export type Lane = "blocked" | "execute" | "plan";

export interface Warned {
  warnings?: string[];
  advice?: { warning: string; message: string; remedies: Remedy[] }[];
}

export interface Round extends Warned {
  project: string;
  agents: Agent[];
  needs_you: Need[];
  lanes: Record<Lane, BriefCard[]>;
  counts: Record<Lane | "needs_you" | "agents" | "done" | "unlanded", number>;
}

export interface Inbox {
  mail: Mail[];
  total: number;
}

export interface Hold {
  path: string;
  holder: string;
  blocks: boolean;
}

export interface Param {
  name: string;
  description: string;
  required: boolean;
  schema: { type?: string | string[]; enum?: string[]; items?: { type?: string | string[] } };
}

export interface Method {
  name: string;
  summary: string;
  tags?: { name: string }[];
  params: Param[];
}

export type Params = Record<string, unknown>;

export interface Result extends Warned {
  card?: Card | null;
  ancestors?: { id: string; title: string; description: string | null }[];
  tree?: (BriefCard & { depth: number })[];
  cards?: BriefCard[];
  mail?: Mail | Mail[];
  paths?: Hold[];
  events?: { at: string; by: string | null; kind: string; card: string | null; detail: string }[];
  summary?: string;
  total?: number;
  cursor?: string | null;
  former_holder?: string | null;
  paths_held?: string[];
}

export interface Queue {
  cards: { card: string; title: string; author: string | null }[];
  total: number;
  lander: string | null;
}

export interface ChangedFile {
  path: string;
  added: number | null;
  removed: number | null;
  /** The blobs to compare. With neither, `note` stands for the change. */
  old: string | null;
  new: string | null;
  note: string | null;
}

/** What `team diff --json` prints. */
export interface Changes extends Warned {
  to: string | null;
  files: ChangedFile[];
  note: string | null;
  error?: { message: string; repair: string };
}
