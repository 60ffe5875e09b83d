ALTER TABLE cards RENAME COLUMN place TO sort_key;

ALTER TABLE members ADD COLUMN nudged_at DOUBLE PRECISION;
ALTER TABLE members ADD COLUMN trouble TEXT;
ALTER TABLE members ADD COLUMN trouble_text TEXT;
ALTER TABLE members ADD COLUMN trouble_at DOUBLE PRECISION;
ALTER TABLE members ADD COLUMN tmux_pane INTEGER;
ALTER TABLE members ADD COLUMN reminded INTEGER;
ALTER TABLE members ADD COLUMN end_known INTEGER;
ALTER TABLE links ADD COLUMN busy INTEGER NOT NULL DEFAULT 0;
ALTER TABLE mail ADD COLUMN in_context INTEGER NOT NULL DEFAULT 0;
ALTER TABLE mail ADD COLUMN withdrawn INTEGER;
CREATE INDEX mail_in_context ON mail (recipient) WHERE in_context = 1 AND read_at IS NULL;
CREATE INDEX mail_read ON mail (recipient, id) WHERE read_at IS NOT NULL;

-- Format 1 kept the board's notices for ever, and could delete a member without its count of wakes.
UPDATE mail SET expires_at = at + 604800 WHERE kind = 'event' AND expires_at IS NULL;
UPDATE mail SET passing = 1 WHERE kind = 'event' AND card IS NOT NULL AND read_at IS NULL;
DELETE FROM chatter WHERE sender NOT IN (SELECT id FROM members) OR recipient NOT IN (SELECT id FROM members);
-- The source is read anew, which records the branch whose task file counts.
DELETE FROM facts WHERE id = 'source';
ALTER TABLE holds ADD COLUMN path_key TEXT;
ALTER TABLE holds ADD COLUMN any_case INTEGER;
CREATE INDEX holds_by_key ON holds (path_key);

-- The commits of cards, to tell a card's own from those that it carries for another.
CREATE TABLE commits (id TEXT PRIMARY KEY, card TEXT NOT NULL, mark TEXT NOT NULL, state TEXT NOT NULL);
CREATE INDEX commits_by_card ON commits (card);
CREATE INDEX commits_by_mark ON commits (mark) WHERE state <> 'landed';
-- What in git bears on each unlanded card; see landing_signs.py.
CREATE TABLE signs (sign TEXT NOT NULL, card TEXT NOT NULL, PRIMARY KEY (sign, card));
CREATE INDEX signs_by_card ON signs (card);
ALTER TABLE cards ADD COLUMN unrecorded INTEGER;
ALTER TABLE cards ADD COLUMN returned INTEGER;
UPDATE cards SET unrecorded = 1 WHERE work IS NOT NULL AND landed_at IS NULL;
CREATE INDEX cards_unrecorded ON cards (unrecorded) WHERE unrecorded = 1;
CREATE INDEX cards_returned ON cards (holder) WHERE returned = 1;
ALTER TABLE holds ADD COLUMN card TEXT;
CREATE INDEX holds_by_card ON holds (card) WHERE card IS NOT NULL;
DELETE FROM facts WHERE id = 'landing';
DROP INDEX events_outcomes;
CREATE INDEX events_outcomes ON events (kind, at)
WHERE kind IN ('done', 'verified', 'landed', 'returned', 'rejected', 'retaken');
ALTER TABLE cards ADD COLUMN part_revs TEXT;

-- Plans. The first three columns are a card's own, and the rest follow from its fields and its relatives.
ALTER TABLE cards ADD COLUMN blocked_on TEXT; -- JSON
ALTER TABLE cards ADD COLUMN came_back INTEGER;
ALTER TABLE cards ADD COLUMN found_in TEXT;
ALTER TABLE cards ADD COLUMN parent TEXT;
ALTER TABLE cards ADD COLUMN inherited TEXT; -- JSON
ALTER TABLE cards ADD COLUMN orphan INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cards ADD COLUMN open_children INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cards ADD COLUMN landed_children INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cards ADD COLUMN hurried TEXT;
CREATE INDEX cards_by_parent ON cards (parent, sort_key) WHERE parent IS NOT NULL;
ALTER TABLE cards DROP COLUMN search;
-- Each time that `team run` has given a card to an agent. Unknown tokens and costs are NULL.
CREATE TABLE attempts (
  id INTEGER PRIMARY KEY,
  card TEXT NOT NULL,
  seat TEXT NOT NULL,
  agent TEXT NOT NULL,
  began_at DOUBLE PRECISION NOT NULL,
  ended_at DOUBLE PRECISION,
  outcome TEXT,
  reason TEXT NOT NULL,
  retry_at DOUBLE PRECISION, -- The end of the card's back-off. Only a card's last attempt has one.
  gave_up INTEGER NOT NULL,
  tokens BIGINT,
  cost DOUBLE PRECISION,
  currency TEXT
);
CREATE INDEX attempts_by_card ON attempts (card, id);
CREATE INDEX attempts_by_age ON attempts (began_at);
CREATE INDEX attempts_open ON attempts (seat) WHERE ended_at IS NULL;
CREATE INDEX attempts_retried ON attempts (retry_at) WHERE retry_at IS NOT NULL;

-- Each time that a member was paused. One that is lifted early ends then.
CREATE TABLE pauses (
  id INTEGER PRIMARY KEY,
  member TEXT NOT NULL,
  began_at DOUBLE PRECISION NOT NULL,
  ends_at DOUBLE PRECISION NOT NULL,
  reason TEXT NOT NULL
);
CREATE INDEX pauses_by_end ON pauses (ends_at);

-- What only a seat of `team run` has. The id is its member's.
CREATE TABLE run_seats (
  id INTEGER PRIMARY KEY,
  agent TEXT NOT NULL,
  outages INTEGER NOT NULL,
  outage TEXT, -- JSON, as are the rest
  stopped TEXT,
  refused TEXT NOT NULL,
  activity TEXT NOT NULL
);

-- For each card from `adopt`: its backlog, and what tells a change there from an edit here. The id is the card's.
CREATE TABLE adoptions (
  id TEXT PRIMARY KEY,
  kind TEXT NOT NULL,
  path TEXT NOT NULL,
  part TEXT NOT NULL,
  seen TEXT NOT NULL -- JSON
);

UPDATE facts SET value = '2' WHERE id = 'format';
