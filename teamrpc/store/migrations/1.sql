-- Times are seconds since 1970 by the store's clock. Columns marked JSON hold it as text.

-- Small values that every transaction reads: counters, settings and the stamps of files.
CREATE TABLE facts (id TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE members (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  name_key TEXT NOT NULL UNIQUE,
  joined INTEGER NOT NULL,
  pane TEXT,
  called_at DOUBLE PRECISION NOT NULL,
  seen_at DOUBLE PRECISION NOT NULL,
  gone_at DOUBLE PRECISION,
  paused_until DOUBLE PRECISION,
  busy INTEGER NOT NULL,
  planning_until DOUBLE PRECISION, -- its agent host is in plan mode
  unread INTEGER NOT NULL,
  idle TEXT,
  nudged TEXT,
  released TEXT
);
CREATE INDEX members_idle ON members (idle) WHERE idle IS NOT NULL;

CREATE TABLE identities (id TEXT PRIMARY KEY, member INTEGER NOT NULL);

-- Open connections. The id is also the name of the connection's bell.
CREATE TABLE links (
  id TEXT PRIMARY KEY,
  member INTEGER NOT NULL,
  transient INTEGER NOT NULL,
  listening TEXT NOT NULL,
  wake_rank INTEGER NOT NULL,
  rings INTEGER NOT NULL,
  changes INTEGER NOT NULL,
  beat_at DOUBLE PRECISION NOT NULL
);

CREATE TABLE cards (
  id TEXT PRIMARY KEY,
  title TEXT NOT NULL,
  fields TEXT NOT NULL, -- JSON
  source TEXT NOT NULL,
  position BIGINT NOT NULL,
  missing INTEGER NOT NULL,
  digest TEXT, -- of the record's text in the task file
  lane TEXT NOT NULL,
  holder INTEGER,
  leased INTEGER NOT NULL,
  rev INTEGER NOT NULL,
  created_at DOUBLE PRECISION NOT NULL,
  moved_at DOUBLE PRECISION NOT NULL,
  written_at DOUBLE PRECISION NOT NULL,
  offered_at DOUBLE PRECISION,
  landed_at DOUBLE PRECISION,
  done_by TEXT,
  note_count INTEGER NOT NULL,
  lost_leases INTEGER NOT NULL,
  ousted TEXT, -- JSON
  contract TEXT, -- JSON
  contract_rev INTEGER NOT NULL,
  approval TEXT, -- JSON
  review TEXT, -- JSON
  block TEXT, -- JSON
  work TEXT, -- JSON
  -- The rest follows from the columns above, and is stored so that indexes can answer.
  waits_on TEXT, -- JSON
  unknown_blockers TEXT, -- JSON
  cycle TEXT, -- JSON
  stage TEXT NOT NULL,
  place TEXT NOT NULL,
  pool TEXT,
  watched INTEGER NOT NULL,
  search TEXT NOT NULL,
  description TEXT -- last, so that reading the others never crosses a long one
);
CREATE INDEX cards_by_stage ON cards (stage, place);
CREATE INDEX cards_by_pool ON cards (pool, place) WHERE pool IS NOT NULL;
CREATE INDEX cards_by_holder ON cards (holder, place) WHERE holder IS NOT NULL;
CREATE INDEX cards_leased ON cards (holder) WHERE leased = 1;
CREATE INDEX cards_watched ON cards (watched) WHERE watched = 1;

-- The blocked-by edges of unfinished cards.
CREATE TABLE blockers (blocker TEXT NOT NULL, card TEXT NOT NULL, PRIMARY KEY (blocker, card));
CREATE INDEX blockers_by_card ON blockers (card);

CREATE TABLE notes (
  id INTEGER PRIMARY KEY,
  card TEXT NOT NULL,
  author TEXT,
  at DOUBLE PRECISION NOT NULL,
  text TEXT NOT NULL
);
CREATE INDEX notes_by_card ON notes (card, id);

CREATE TABLE events (
  id INTEGER PRIMARY KEY,
  at DOUBLE PRECISION NOT NULL,
  actor TEXT,
  kind TEXT NOT NULL,
  card TEXT,
  detail TEXT NOT NULL
);
CREATE INDEX events_by_card ON events (card, id) WHERE card IS NOT NULL;
CREATE INDEX events_outcomes ON events (kind, at) WHERE kind IN ('done', 'verified', 'landed', 'rejected', 'retaken');

CREATE TABLE mail (
  id INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,
  sender INTEGER,
  recipient INTEGER NOT NULL,
  card TEXT,
  re INTEGER,
  at DOUBLE PRECISION NOT NULL,
  shown_at DOUBLE PRECISION,
  read_at DOUBLE PRECISION,
  open INTEGER NOT NULL, -- an ask with no answer yet
  passing INTEGER NOT NULL, -- it means nothing once its card has changed hands
  wakes INTEGER NOT NULL, -- how many more wakes it may cause
  wake_at DOUBLE PRECISION, -- when the next of them is owed
  expires_at DOUBLE PRECISION,
  text TEXT NOT NULL
);
CREATE INDEX mail_unread ON mail (recipient, id) WHERE read_at IS NULL;
CREATE INDEX mail_unread_by_age ON mail (id) WHERE read_at IS NULL;
CREATE INDEX mail_waking ON mail (recipient, wake_at, sender) WHERE wake_at IS NOT NULL;
CREATE INDEX mail_sent ON mail (sender, id);
CREATE INDEX mail_open ON mail (recipient, id) WHERE open = 1;
CREATE INDEX mail_answers ON mail (re) WHERE re IS NOT NULL;
CREATE INDEX mail_passing ON mail (card) WHERE passing = 1 AND read_at IS NULL;
CREATE INDEX mail_expiring ON mail (expires_at) WHERE expires_at IS NOT NULL;

-- Wakes from one member to another since either last got something done.
CREATE TABLE chatter (
  sender INTEGER NOT NULL,
  recipient INTEGER NOT NULL,
  wakes INTEGER NOT NULL,
  at DOUBLE PRECISION NOT NULL,
  PRIMARY KEY (sender, recipient)
);

-- The id is the path.
CREATE TABLE holds (id TEXT PRIMARY KEY, member INTEGER NOT NULL, at DOUBLE PRECISION NOT NULL);
CREATE INDEX holds_by_member ON holds (member, id);

-- Results of calls that carried a key.
CREATE TABLE replies (id TEXT PRIMARY KEY, at DOUBLE PRECISION NOT NULL, request TEXT NOT NULL, result TEXT NOT NULL);
CREATE INDEX replies_by_age ON replies (at);

INSERT INTO members (id, name, name_key, joined, called_at, seen_at, busy, unread)
VALUES (0, 'owner', 'owner', 1, 0, 0, 0, 0);
INSERT INTO identities VALUES ('owner', 0);
INSERT INTO facts VALUES ('format', '1');
