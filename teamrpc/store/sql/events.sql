-- name: at
SELECT at FROM events WHERE id >= :id ORDER BY id LIMIT 1;

-- name: latest
SELECT * FROM events WHERE id >= :first AND id < :before ORDER BY id DESC LIMIT :limit;

-- name: latest_of_card
SELECT * FROM events WHERE card = :card AND id >= :first AND id < :before ORDER BY id DESC LIMIT :limit;

-- name: outcomes
SELECT events.*, cards.title FROM events JOIN cards ON cards.id = events.card
WHERE kind IN ('done', 'verified', 'landed', 'returned', 'rejected', 'retaken') AND kind = :kind AND at >= :since
ORDER BY at DESC LIMIT :limit;

-- name: count_outcomes
SELECT count(*) FROM events
WHERE kind IN ('done', 'verified', 'landed', 'returned', 'rejected', 'retaken') AND kind = :kind AND at >= :since;
