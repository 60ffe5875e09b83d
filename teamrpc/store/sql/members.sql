-- name: by_id
SELECT * FROM members WHERE id = :id;

-- name: by_name
SELECT * FROM members WHERE name_key = :name_key;

-- name: by_identity
SELECT members.* FROM identities JOIN members ON members.id = identities.member WHERE identities.id = :identity;

-- name: all
SELECT * FROM members ORDER BY id;

-- name: idle
SELECT * FROM members WHERE idle IS NOT NULL;

-- name: forget_identities
DELETE FROM identities WHERE member = :member;

-- name: pass_received_mail
UPDATE mail SET recipient = :heir WHERE recipient = :member;

-- name: pass_sent_mail
UPDATE mail SET sender = :heir WHERE sender = :member;

-- name: pass_holds
UPDATE holds SET member = :heir WHERE member = :member;
