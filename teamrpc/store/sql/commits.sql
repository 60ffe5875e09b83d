-- name: by_id
SELECT * FROM commits WHERE id = :id;

-- name: by_mark
SELECT * FROM commits WHERE mark = :mark AND state <> 'landed';

-- name: of_card
SELECT * FROM commits WHERE card = :card;

-- name: change_state
UPDATE commits SET state = :new WHERE card = :card AND state = :old;
