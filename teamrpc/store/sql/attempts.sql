-- name: of_card
SELECT * FROM attempts WHERE card = :card ORDER BY id;

-- name: since
SELECT * FROM attempts WHERE began_at >= :since ORDER BY began_at, id;

-- name: open
SELECT * FROM attempts WHERE ended_at IS NULL;

-- name: open_of_seat
SELECT * FROM attempts WHERE ended_at IS NULL AND seat = :seat;

-- name: retried
-- The last attempt of each card that is yet to be tried again.
SELECT attempts.* FROM attempts JOIN cards ON cards.id = attempts.card
WHERE retry_at IS NOT NULL AND stage IN ('ready', 'plan', 'execute') ORDER BY retry_at;

-- name: end_back_off
UPDATE attempts SET retry_at = NULL WHERE card = :card AND retry_at IS NOT NULL;

-- name: seats
SELECT * FROM run_seats ORDER BY id;

-- name: questions
SELECT * FROM mail WHERE open = 1 AND card IS NOT NULL;

-- name: forget_identities
DELETE FROM identities WHERE member = :member AND id <> :pane;

-- name: landed
SELECT id FROM cards WHERE stage = 'done' AND landed_at >= :since ORDER BY landed_at, position;

-- name: left
SELECT * FROM cards WHERE stage IN ('ready', 'waiting', 'plan', 'execute', 'blocked', 'review', 'unlanded')
ORDER BY sort_key;

-- name: not_begun
SELECT id, stage, waits_on, parent FROM cards WHERE stage IN ('ready', 'waiting') ORDER BY sort_key;
