-- name: cards
SELECT cards.* FROM signs JOIN cards ON cards.id = signs.card WHERE signs.sign = :sign;

-- name: has
SELECT card FROM signs WHERE sign = :sign AND card = :card;

-- name: forget
DELETE FROM signs WHERE card = :card;
