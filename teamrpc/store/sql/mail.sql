-- name: by_id
SELECT * FROM mail WHERE id = :id;

-- name: unread
SELECT * FROM mail WHERE recipient = :member AND read_at IS NULL AND id > :after ORDER BY id LIMIT :limit;

-- name: read
SELECT * FROM mail WHERE recipient = :member AND read_at IS NOT NULL AND id < :before ORDER BY id DESC LIMIT :limit;

-- name: count_read
SELECT count(*) FROM mail WHERE recipient = :member AND read_at IS NOT NULL;

-- name: sent
SELECT * FROM mail WHERE sender = :member AND id > :after ORDER BY id LIMIT :limit;

-- name: count_sent
SELECT count(*) FROM mail WHERE sender = :member;

-- name: newest_unread
SELECT id, kind, sender, recipient, card, re, at, shown_at, read_at, withdrawn, substr(text, 1, :length) AS text
FROM mail WHERE read_at IS NULL AND id <= :last ORDER BY id DESC LIMIT :limit;

-- name: open_asks
SELECT * FROM mail WHERE recipient = :member AND open = 1 ORDER BY id LIMIT :limit;

-- name: open_ask_of
SELECT id FROM mail WHERE sender = :member AND open = 1 AND at >= :since LIMIT 1;

-- name: count_open_asks
SELECT count(*) FROM mail WHERE recipient = :member AND open = 1;

-- name: unshown_ask
SELECT * FROM mail WHERE recipient = :member AND open = 1 AND in_context = 0 AND read_at IS NULL ORDER BY id LIMIT 1;

-- name: answer_to
SELECT * FROM mail WHERE re = :id;

-- name: passing
SELECT * FROM mail WHERE card = :card AND passing = 1 AND read_at IS NULL;

-- name: passing_cards
SELECT DISTINCT card FROM mail WHERE passing = 1 AND read_at IS NULL AND card > '';

-- name: unread_handoffs
-- The range on card leads the planner to the small index of passing mail, not that of all unread mail.
SELECT card, at FROM mail WHERE passing = 1 AND read_at IS NULL AND kind = 'handoff' AND card > '';

-- name: owed
SELECT * FROM mail WHERE recipient = :member AND wake_at <= :now ORDER BY wake_at LIMIT :limit;

-- name: count_owed
SELECT count(*) FROM mail WHERE recipient = :member AND wake_at <= :now;

-- name: owed_from
SELECT id FROM mail WHERE recipient = :recipient AND wake_at = 0 AND sender = :sender LIMIT 1;

-- name: postpone_owed
-- Each reminder waits longer than the last: 2, 4, then 8 minutes. The last wake stays owed to a new connection.
UPDATE mail SET
  wake_at = CASE WHEN wakes > 1 THEN :now + 120.0 * (1 << CAST(:most - wakes AS INTEGER)) ELSE :never END,
  wakes = CASE WHEN wakes > 1 THEN wakes - 1 ELSE 1 END
WHERE recipient = :member AND wake_at <= :now AND id >= :first AND id <= :last;

-- name: mark_shown
UPDATE mail SET shown_at = coalesce(shown_at, :now), in_context = 1 WHERE id = :id;

-- name: owe_again
UPDATE mail SET wake_at = 0 WHERE recipient = :member AND wake_at > 0;

-- name: expired
SELECT id, recipient, read_at FROM mail WHERE expires_at <= :now LIMIT :limit;

-- name: chatter
SELECT wakes FROM chatter WHERE sender = :sender AND recipient = :recipient;

-- name: count_chatter
INSERT INTO chatter (sender, recipient, wakes, at) VALUES (:sender, :recipient, 1, :now)
ON CONFLICT (sender, recipient) DO UPDATE SET wakes = chatter.wakes + 1, at = excluded.at;

-- name: forget_chatter
DELETE FROM chatter WHERE sender = :member OR recipient = :member;

-- name: chatter_at_limit
SELECT * FROM chatter WHERE wakes >= :limit;

-- name: to_show
SELECT * FROM mail WHERE recipient = :member AND read_at IS NULL AND (in_context = 0 OR wake_at <= :now)
ORDER BY id LIMIT :limit;

-- name: shown_unread
SELECT * FROM mail WHERE recipient = :member AND read_at IS NULL AND in_context = 1;

-- name: in_context_ids
SELECT id FROM mail WHERE recipient = :member AND read_at IS NULL AND in_context = 1;

-- name: unshow
UPDATE mail SET in_context = 0 WHERE recipient = :member AND read_at IS NULL AND in_context = 1;

-- name: any_of_member
SELECT id FROM mail WHERE sender = :member OR recipient = :member LIMIT 1;
