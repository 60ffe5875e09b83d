ALTER TABLE cards RENAME COLUMN place TO sort_key;

ALTER TABLE members ADD COLUMN nudged_at DOUBLE PRECISION;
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

UPDATE facts SET value = '2' WHERE id = 'format';
