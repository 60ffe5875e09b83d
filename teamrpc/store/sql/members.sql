-- name: by_id
SELECT * FROM members WHERE id = :id;

-- name: by_name
SELECT * FROM members WHERE name_key = :name_key;

-- name: by_identity
SELECT members.* FROM identities JOIN members ON members.id = identities.member WHERE identities.id = :identity;

-- name: all
SELECT * FROM members ORDER BY id;

-- name: idle
-- Most sessions end idle, so those that cannot be live are left out, unless a card is still promised to them.
SELECT * FROM members WHERE idle IS NOT NULL AND (nudged IS NOT NULL OR (gone_at IS NULL AND (
  called_at >= :quiet_start OR seen_at >= :quiet_start OR id IN (SELECT member FROM links)
)));

-- name: identities
SELECT id FROM identities WHERE member = :member;

-- name: session_identities
SELECT * FROM identities WHERE substr(id, 1, 5) = 'host:';

-- name: pass_identities
UPDATE identities SET member = :heir WHERE member = :member;

-- name: forget_identities
DELETE FROM identities WHERE member = :member;

-- name: pass_received_mail
UPDATE mail SET recipient = :heir WHERE recipient = :member;

-- name: pass_sent_mail
UPDATE mail SET sender = :heir WHERE sender = :member;

-- name: pass_holds
UPDATE holds SET member = :heir WHERE member = :member;

-- name: forgettable
SELECT * FROM members WHERE name_key LIKE :spare AND called_at < :before AND seen_at < :before AND unread = 0
  AND NOT EXISTS (SELECT 1 FROM links WHERE member = members.id)
  AND NOT EXISTS (SELECT 1 FROM cards WHERE holder = members.id)
  AND NOT EXISTS (SELECT 1 FROM holds WHERE member = members.id)
  AND NOT EXISTS (SELECT 1 FROM mail WHERE sender = members.id)
  AND NOT EXISTS (SELECT 1 FROM mail WHERE recipient = members.id AND read_at IS NOT NULL)
LIMIT :limit;
