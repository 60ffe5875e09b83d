// The parts of the protocol's results that the extension reads; protocol.md has them whole.

export interface BriefCard {
  id: string;
  title: string;
  lane: string;
  holder: string | null;
}

export interface Card extends BriefCard {
  rev: number;
  /** Its plain fields, such as `priority`. */
  [field: string]: unknown;
  found_in: string | null;
  children: { total: number; landed: number } | null;
  block: { kind: string; note: string } | null;
  contract: Record<string, string | null> | null;
  notes: { by: string | null; at: string; text: string }[];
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
  by?: "owner" | "lead";
  text?: string;
}

/** The `data` of an error. */
export interface Refusal {
  remedies?: Remedy[];
  /** The remedies, spelled for a shell. */
  repair?: string;
}

export interface Need {
  band: "signature" | "unclaimed" | "stalled";
  card: string | null;
  title: string | null;
  member: string | null;
  mail: number | null;
  reason: string;
  remedies: Remedy[];
}

export type Lane = "blocked" | "execute" | "plan";

export interface Round {
  project: string;
  agents: Agent[];
  needs_you: Need[];
  lanes: Record<Lane, BriefCard[]>;
  counts: Record<Lane | "needs_you" | "agents", number>;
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

export interface Result {
  card?: Card | null;
  ancestors?: { id: string; title: string; description: string | null }[];
  tree?: (BriefCard & { depth: number })[];
  cards?: BriefCard[];
  mail?: Mail | Mail[];
  paths?: Hold[];
  events?: { at: string; by: string | null; kind: string; card: string | null; detail: string }[];
  summary?: string;
  warnings?: string[];
  advice?: { warning: string; message: string; remedies: Remedy[] }[];
}
